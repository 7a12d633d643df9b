"""The maker's side: enrols devices, ships signed releases to them, and collects their events.

A `folder.Fleet` opens one fleet's settings, keys and `storage`, and most functions here take one.
`auth` enrols devices. `releases` signs and stores a validated bundle, and `rollouts` offers it to
devices in stages. Devices fetch jobs and send events through `transport`. `events` stores those as
Parquet, `queries` aggregates them, and in the `dashboard` people `review` flagged answers and
correct them for the next release. Each of the fleet's `products` has its own. `staleness` refuses
what was decided on an outdated page. `server` runs all of this in one process, with its background
loops under a `supervisor`, and `backup` writes and restores a whole fleet.

    fleet = Fleet(Path("fleet"), create=True)
    publishing.publish(fleet, bundle, "1.0", by="ann")
    control.start(fleet, "1.0", RolloutPlan(stages=[1, 10, 100]), by="ann")

Throughout, `by` is the person whom the audit log names for an action.
"""
