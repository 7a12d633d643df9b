"""Checks that the manual supports an answer which a writer or a maker worded freely."""

import re
from collections.abc import Sequence

from jumpseat.bundle.passages import Passage, Sentence
from jumpseat.text.analyzer import search_words
from jumpseat.text.quantities import find_quantities
from jumpseat.text.roles import is_prohibition

MIN_SUPPORT = 0.5  # the share of an answer's words that its passage or question has
YES_OR_NO = re.compile(r"^(?:yes|no)[,.] ", re.IGNORECASE)
_NEGATION = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_COPIED = 0.8  # the share at which an answer plainly comes from a passage


def score_support(answer: str, passage: Passage, question: str = "", language: str = "en") -> float:
    """Returns the share of an answer's words that are in the passage or the question.

    It is 0 if the answer has another figure, or drops a prohibition.
    """
    text = f"{passage.section.topic} {passage.quote} {question}"
    if not {f.number for f in find_quantities(answer)} <= {f.number for f in find_quantities(text)}:
        return 0
    forbids = is_prohibition(answer) or _NEGATION.search(answer)
    if find_nearest_sentence(answer, passage, language).forbids and not forbids:
        return 0
    return _measure_overlap(answer, text, language)


def find_nearest_sentence(answer: str, passage: Passage, language: str = "en") -> Sentence:
    return max(
        passage.sentences,
        key=lambda each: (each.kind != "heading", _measure_overlap(answer, each.text, language)),
    )


def is_about_another(answer: str, own: Passage, batch: Sequence[Passage]) -> bool:
    """Whether a writer has mixed up the units of its batch, which would misplace the questions."""
    return _measure_overlap(answer, f"{own.section.topic} {own.quote}") < MIN_SUPPORT and any(
        _measure_overlap(answer, other.quote) >= _COPIED for other in batch
    )


def _measure_overlap(answer: str, text: str, language: str = "en") -> float:
    words = set(search_words(YES_OR_NO.sub("", answer), language))
    return len(words.intersection(search_words(text, language))) / max(1, len(words))
