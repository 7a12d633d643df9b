"""The entry point of `python -m jumpseat`."""

from jumpseat.cli import main

main()
