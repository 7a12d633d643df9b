"""Signed releases.

`publishing` stores a validated bundle's files by their hashes, and records the release. `signing`
keeps the TUF metadata by which devices verify it. `usb_export` copies a release with that metadata
to a USB stick. Over the air, a release goes out through `jumpseat.fleet.rollouts`.

Each release has a signed *order*, a number that rises whenever it is sent out after another.
Devices never install a lower order than they have, which stops rollback attacks.
"""
