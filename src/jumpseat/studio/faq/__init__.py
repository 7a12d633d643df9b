"""Builds a bundle's approved answers: the maker's own, which the guide gives word for word.

`table` reads the maker's table, and `approved` embeds its questions. `grounding` finds the passages
that support each answer, so that the answer is held for review when a new edition changes them.
`conflicts` finds what an answer contradicts, and `amend` replaces answers in a built bundle. At run
time, `jumpseat.guide.faq` matches questions to them.
"""
