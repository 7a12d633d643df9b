"""Every benchmark. docs/benchmarks.md has their results.

`engine` times a language model and `voice` a whole guide, for `jumpseat bench`. `fleet` times a
fleet server, for the `jumpseat fleet bench` commands.
"""
