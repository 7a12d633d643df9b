"""Text analysis that the readers, the guide, the voice and the safety suite share.

`sentences` splits text into sentences, `analyzer` turns it into search terms, and `quantities`
finds its figures and their `units`. What differs between languages is in `languages`.
"""
