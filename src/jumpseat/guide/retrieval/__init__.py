"""Retrieval: from a self-contained question to the passages that answer it, or to none.

`retriever` runs the stages. `query_expansion` puts the question in the manual's words, `search`
finds passages by embedding and BM25, and `ranking` orders them with the reranker and a linear
model, whose `weights` also give the confidence. Then `table_rows` adds similar rows of a table,
and `prohibitions` adds a prohibition that the question is about. `question_types` has the patterns
for how-to and yes-or-no questions.
"""
