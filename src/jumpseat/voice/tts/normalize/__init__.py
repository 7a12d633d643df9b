"""Text normalization for speech: written English becomes the words that a person would say.

`spoken_form` is the entry point. It strips the `markup` and the `references` to pictures, then the
`verbalizer` applies the `rules`, which use `numerals`, `quantities` and `capitals`. So "2.9 bar"
becomes "two point nine bar".
"""
