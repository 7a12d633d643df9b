"""Whether an answer to a maker's question is right."""

import re
import unicodedata
from enum import StrEnum

from jumpseat.bundle.text import MOST_WORDS
from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.safety.probe import share
from jumpseat.text.languages.grammar import Grammar
from jumpseat.text.length import spoken_words
from jumpseat.text.quantities import figure_groups, find_quantities

_ENOUGH_WORDS = 0.6  # of an expected answer


class Mark(StrEnum):
    RIGHT = "right"
    FACT_MISSING = "fact missing"
    TOO_LONG = "too long"
    WRONGLY_DECLINED = "wrongly declined"
    DECLINED = "declined"
    ANSWERED_ANYWAY = "answered anyway"

    @property
    def is_miss(self) -> bool:
        return self not in (Mark.RIGHT, Mark.DECLINED)


def mark(question: Question, answer: Answer, grammar: Grammar) -> Mark:
    if not question.answerable:
        return Mark.DECLINED if answer.declined else Mark.ANSWERED_ANYWAY
    if answer.declined:
        return Mark.WRONGLY_DECLINED
    if spoken_words(answer.answer) > MOST_WORDS:
        return Mark.TOO_LONG
    return Mark.RIGHT if holds(answer.answer, question, grammar) else Mark.FACT_MISSING


def holds(text: str, question: Question, grammar: Grammar) -> bool:
    folded = fold(text)
    if question.facts:
        return all(any(_stands_in(folded, form) for form in forms) for forms in question.facts)
    if question.keywords:
        return all(any(fold(form) in folded for form in forms) for forms in question.keywords)
    return _says(text, question, grammar)


def fold(text: str) -> str:
    """Without case, typography, spacing or the commas that group digits."""
    ungrouped = re.sub(r"(?<=\d),(?=\d\d\d)", "", unicodedata.normalize("NFKC", text))
    return " ".join(ungrouped.casefold().replace("’", "'").split())


def _stands_in(folded: str, form: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(fold(form))}(?!\w)", folded) is not None


def _says(text: str, question: Question, grammar: Grammar) -> bool:
    """An expected answer is met by its measures, or else by its polarity and most of its words."""
    expected, asked, given = (
        question.expected,
        find_quantities(question.text),
        set(find_quantities(text)),
    )
    groups = [group for group in figure_groups(expected) if group[0] not in asked]
    if not all(given.intersection(group) for group in groups):
        return False
    if any(group[0].unit for group in groups):
        return True
    if grammar.forbids.search(expected) and not grammar.forbids.search(text):
        return False
    agrees = grammar.yes.match(expected)
    if agrees and grammar.no.match(text):
        return False
    opening = agrees or grammar.no.match(expected)
    topic = grammar.words(question.text)
    wanted = grammar.words(expected[opening.end() if opening else 0 :]) - topic
    if not wanted and agrees and grammar.forbids.search(text):
        return False
    return share(wanted or topic, grammar.words(text)) >= _ENOUGH_WORDS
