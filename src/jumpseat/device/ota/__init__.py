"""Over-the-air updates.

`updater` runs one pass: it takes the fleet's next job (`job_requests`) for the `installer`. That
verifies the release's TUF `metadata`, fills a slot (`staging`, with `downloads`), unpacks any
`application` and checks its `integrity`, runs the `preflight` checks, and switches the active
release. A pass may be interrupted anywhere, and the next one carries on.
"""
