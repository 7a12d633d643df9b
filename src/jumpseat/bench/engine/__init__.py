"""Benchmarks of the inference engine.

`measure` times each of the `cases` on our engine and on any `peers` (llama-bench programs), and
`chart` shows the report.

Three scripts stand alone, and are run with `python -m`: `clients` measures continuous batching,
`first_sentence` a tuned guide's latency, and `rounding` the error of the quantization codecs.
"""
