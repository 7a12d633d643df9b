"""Retrieval: from a question to the units that answer it, with the chance that they do.

`search` finds candidates by embedding and by BM25, for the text that `query` makes of a question
and the turns before it. `retriever` has the reranker read them. `ranking` turns all the scores into
probabilities, picks the units to say, and estimates the confidence.
"""
