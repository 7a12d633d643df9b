"""Load tests of a fleet server. Each starts a real server in a separate process.

`devices` takes simulated devices through rollouts, `ingest` measures how fast events are stored,
and `dashboard` times the pages over millions of `synthetic_events`.
"""
