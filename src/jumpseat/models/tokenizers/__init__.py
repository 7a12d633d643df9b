"""Converts a checkpoint's tokenizer to GGUF's entries, and builds a tokenizer from those.

`vocabulary` is the entry point. It picks `byte_level` or `sentence_piece` BPE, which share
`token_list`, or else `unigram`. `template` renders chat templates in a sandbox.
"""
