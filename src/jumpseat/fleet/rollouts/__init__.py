"""Staged rollouts of a release to devices.

As in AWS IoT Jobs, a rollout has one *execution* for each device that it targets. `plans` holds the
rules, free of I/O: which stage a device is in, and when to advance or halt. `control` applies them
to the database as operators act and devices report. `tracking` records what each device runs, and
`auto_halt` stops a release whose answers are flagged more often than before.
"""
