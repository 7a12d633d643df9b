"""Scores a guide on a maker's questions, and on a safety suite made from its own manual.

`run` is the entry point. `questions` reads the question set, and `safety` makes the suite.
`results` asks the guide, has `scoring` grade the answers, and computes the metrics. `html_report`
shows each miss beside the passage that `sources` finds for it.
"""
