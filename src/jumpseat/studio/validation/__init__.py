"""Checks a bundle before its release, on this machine and on an emulated Raspberry Pi.

`run` is the entry point, and stores a report of its steps in the bundle. `answer_checks` judges the
guide's answers on the host. `trials` runs the whole guide in a separate process, to measure its
memory and to compare the host with the `emulator`. The emulator installs the aarch64 `wheel`, and
`programs` runs the system programs that these need.
"""
