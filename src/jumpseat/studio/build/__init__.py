"""Builds a bundle from a manual.

`builder` runs the stages. `passages` chunks the manual's sections, keeping each list with the
sentences that `lead_ins` finds. `language_model` quantizes the model, `reranker` adapts the English
reranker, and `indexing` makes the search index. `speech` adds the voice, the recogniser's
vocabulary and prerecorded audio. `settings` reads a build's options from a TOML file.
"""
