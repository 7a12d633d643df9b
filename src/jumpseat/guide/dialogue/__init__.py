"""Dialogue management: what an utterance means, given the ones before it.

`conversation` holds the state. It asks `controls` whether the utterance is a control such as "next"
or "repeat". If not, `follow_ups` rewrites it as a self-contained question for the pipeline. `news`
words the answer to "What's new?".
"""
