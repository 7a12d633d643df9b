"""Checking a bundle before its release, on this machine and on an emulated Raspberry Pi."""
