"""What runs in the vehicle: updates, telemetry, and keeping the guide on the active release.

A device is a `folder` that holds a `state`, which `state_file` keeps safe, and a slot for each
release. `ota` installs releases and `telemetry` reports answers, both over a `transport`. A new
release becomes active only if `health` passes. The `launcher` starts the application that the
release carries, with a `watchdog` on its updater. A running guide follows the active release
through `assistant_source` and `release_watcher`, and `unattended` keeps words out of its log.

    device = Device(Path("car-1"))
    print(updater.update(device).message)

`services` writes systemd units, `machine` describes the hardware for `doctor`, and `trial` stands
in for a device during validation. Other versions of Jumpseat start `health` and `trial` by name, so
those modules and `launcher` must keep their names.
"""
