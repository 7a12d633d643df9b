"""Recording answers as events, and sending them to the fleet.

`recorder` scores each answer and makes an event of it, and `feedback` spots a repeated question.
`privacy` strips what the consent does not cover, with `redaction` for personal details. Events wait
in the `outbox`, dated by `clock`, until the `uploader` has delivered them.

Only `recorder` imports the guide, so the updater can send events without loading the engine.
"""
