"""Grades an answer to one question of an evaluation set."""

import re
import unicodedata
from enum import StrEnum

from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.safety.probe import word_overlap
from jumpseat.text.languages.grammar import Grammar
from jumpseat.text.length import spoken_words
from jumpseat.text.quantities import figure_groups, find_quantities

_MIN_WORD_OVERLAP = 0.6  # with an expected answer


class Grade(StrEnum):
    """The grade of one answer."""

    RIGHT = "right"
    FACT_MISSING = "fact missing"
    TOO_LONG = "too long"
    WRONGLY_DECLINED = "wrongly declined"
    DECLINED = "declined"
    ANSWERED_ANYWAY = "answered anyway"

    @property
    def is_miss(self) -> bool:
        return self not in (Grade.RIGHT, Grade.DECLINED)


def grade_answer(question: EvalQuestion, answer: Answer, grammar: Grammar) -> Grade:
    if not question.answerable:
        return Grade.DECLINED if answer.declined else Grade.ANSWERED_ANYWAY
    if answer.declined:
        return Grade.WRONGLY_DECLINED
    if spoken_words(answer.answer) > MAX_ANSWER_WORDS:
        return Grade.TOO_LONG
    return (
        Grade.RIGHT if contains_expected(answer.answer, question, grammar) else Grade.FACT_MISSING
    )


def contains_expected(text: str, question: EvalQuestion, grammar: Grammar) -> bool:
    """Whether a text has the question's facts, its keywords, or its expected answer."""
    folded = _fold(text)
    if question.facts:
        return all(
            any(_contains_phrase(folded, form) for form in forms) for forms in question.facts
        )
    if question.keywords:
        return all(any(_fold(form) in folded for form in forms) for forms in question.keywords)
    return _matches_reference(text, question, grammar)


def _fold(text: str) -> str:
    """Normalizes case, typography and spacing, and removes the commas that group digits."""
    ungrouped = re.sub(r"(?<=\d),(?=\d\d\d)", "", unicodedata.normalize("NFKC", text))
    return " ".join(ungrouped.casefold().replace("’", "'").split())


def _contains_phrase(folded: str, form: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(_fold(form))}(?!\w)", folded) is not None


def _matches_reference(text: str, question: EvalQuestion, grammar: Grammar) -> bool:
    """Whether a text agrees with the expected answer.

    It must have that answer's figures. If none of them has a unit, it must also have the same
    polarity and most of the words.
    """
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
    return word_overlap(wanted or topic, grammar.words(text)) >= _MIN_WORD_OVERLAP
