"""Benchmarks of a guide that is asked aloud.

`latency` times each stage of a turn, and compares with the `baseline` pipeline. `live` measures the
`talk` command from outside, in a simulated `cabin`. `accuracy` measures the word error rate and the
answers that it costs. `chart` shows the reports.
"""
