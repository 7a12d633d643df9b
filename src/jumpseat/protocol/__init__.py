"""The messages and files that a device and its fleet share.

`enrolment` is what a device starts with. `jobs` tells it to install a `release`, and `events` are
what it reports. `stored` reads and writes the versioned JSON files of both sides, and `trial` is
the interface between validation and a virtual device.
"""
