"""Paraphrase matching: rules veto questions that differ, and a linear score decides the rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jumpseat.guide.faq.question_parser import (
    ACTION,
    MEASURE,
    NEGATION,
    NUMBER,
    THING,
    UNLISTED,
    ParsedQuestion,
    QuestionTerm,
)

_ALSO_ANSWERS = {"may": {"how"}, "what": {"duration", "who"}, "duration": {"what"}}
_NOUNS = (THING, UNLISTED)
_MAX_UNANSWERED = 8
_UNLISTED_ALLOWANCE = 0.14  # of affinity: a word that the lexicon lacks may be a synonym


@dataclass(frozen=True)
class QuestionDifference:
    """The terms in which an asked question differs from an approved one."""

    unanswered: tuple[
        QuestionTerm, ...
    ]  # asked, but neither in the approved question nor in its answer
    missing: tuple[QuestionTerm, ...]  # in the approved question, but not asked
    narrows: bool  # an unanswered noun stands before a shared one, as in "gearbox oil"
    anchored: bool  # they name something in common

    @property
    def swaps_a_noun(self) -> bool:
        return _has_noun(self.unanswered) and _has_noun(self.missing)


def compare_questions(
    asked: ParsedQuestion, approved: ParsedQuestion, answer: Callable[[], ParsedQuestion]
) -> QuestionDifference | None:
    """Returns how two questions differ, or None if they cannot mean the same.

    `answer` parses the approved answer. It is called only if the asked question has extra terms.
    """
    # A preamble may mention any action, but not another part, side or number.
    ignored_axes = () if "trouble" in asked.types else (ACTION, NEGATION)
    extra = [
        t
        for t in _subtract_terms(asked.terms, approved.terms)
        if not (t.in_preamble and t.axis in ignored_axes)
    ]
    missing = _subtract_terms(approved.terms, asked.terms)
    shared = {term.axis for term in approved.terms if term not in missing}
    extra_axes, missing_axes = ({term.axis for term in side} for side in (extra, missing))
    if (
        not _types_agree(asked.types, approved.types, loosely=ACTION not in missing_axes)
        or NEGATION in extra_axes
        or (extra_axes & missing_axes) - {UNLISTED}
        or any(term.required and term.axis not in shared - {NUMBER} for term in missing)
    ):
        return None
    # The answer may cover more than its question, but cannot make up for a swapped noun.
    said = answer().terms if extra else ()
    unanswered = _subtract_terms(
        extra, [t for t in said if t.axis not in _NOUNS or not _has_noun(missing)]
    )
    if len(unanswered) > _MAX_UNANSWERED or any(term.required for term in unanswered):
        return None
    unanswered = tuple(term for term in unanswered if not term.in_preamble)
    starts = {t.start for t in asked.terms if t.axis in _NOUNS and t not in unanswered}
    narrows = any(t.axis in _NOUNS and t.start + len(t.text) + 1 in starts for t in unanswered)
    vague = {ACTION, MEASURE} if THING in missing_axes else {ACTION}
    anchored = bool(shared - vague) or missing_axes <= {ACTION}
    return QuestionDifference(unanswered, missing, narrows, anchored)


def score_paraphrase(
    difference: QuestionDifference, similarity: float, affinity: Callable[[str], float]
) -> float:
    """Returns the log odds that two questions mean the same.

    `similarity` is the cosine between their terms alone. `affinity` is how much closer a word is to
    the asked question than to the approved one: little for a synonym, much for another subject.
    docs/approved.md says how the weights were set.
    """
    unanswered, missing = difference.unanswered, difference.missing
    strays = [
        affinity(term.text) - _UNLISTED_ALLOWANCE * (term.axis == UNLISTED) for term in unanswered
    ]
    return (
        4 * similarity
        + 1.5 * difference.anchored
        - 10 * max([0.0, *strays])
        - 3 * math.fsum(max(0.0, -affinity(term.text)) for term in missing)
        - 1.5 * (len(unanswered) == len(missing) == 1)
        - 1.3 * difference.narrows
        - any(term.axis in (THING, MEASURE) for term in unanswered)
    )


def _types_agree(asked: frozenset[str], approved: frozenset[str], loosely: bool) -> bool:
    """Whether the question types are compatible.

    With `loosely`, the answer to "How do I...?" also answers "Can I...?", but never the reverse.
    """
    if loosely and "trouble" not in approved:
        asked = asked.union(*(_ALSO_ANSWERS.get(kind, ()) for kind in asked))
    return not asked or not approved or bool(asked & approved)


def _has_noun(terms: Sequence[QuestionTerm]) -> bool:
    return any(term.axis in _NOUNS for term in terms)


def _subtract_terms(
    terms: Sequence[QuestionTerm], others: Sequence[QuestionTerm]
) -> tuple[QuestionTerm, ...]:
    """Returns the terms that share no sense with any of `others`."""
    senses = {sense for other in others for sense in other.senses}
    return tuple(term for term in terms if not term.senses & senses)
