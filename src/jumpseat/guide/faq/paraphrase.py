"""Whether two questions ask the same: what rules it out, and how the rest is weighed."""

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
    Gist,
    Term,
)

_ALSO_ANSWERS = {"may": {"how"}, "what": {"duration", "who"}, "duration": {"what"}}
_NOUNS = (THING, UNLISTED)
_MOST_UNANSWERED = 8
_ALLOWANCE = 0.14  # of lean, for a word that the lexicon lacks, which may be a synonym


@dataclass(frozen=True)
class Difference:
    unanswered: tuple[Term, ...]  # asked, but neither in the approved question nor in its answer
    missing: tuple[Term, ...]  # in the approved question, but not asked
    narrows: bool  # an unanswered noun stands before a shared one, as in "gearbox oil"
    anchored: bool  # they name something in common

    @property
    def swaps_a_noun(self) -> bool:
        return _has_noun(self.unanswered) and _has_noun(self.missing)


def difference(asked: Gist, approved: Gist, answer: Callable[[], Gist]) -> Difference | None:
    """None if they cannot mean the same. The answer is read only when it matters."""
    # An aside may tell of any doing, but still not of another part, side or number.
    idle = () if "trouble" in asked.asks else (ACTION, NEGATION)
    extra = [t for t in _lacking(asked.terms, approved.terms) if not (t.aside and t.axis in idle)]
    missing = _lacking(approved.terms, asked.terms)
    shared = {term.axis for term in approved.terms if term not in missing}
    extra_axes, missing_axes = ({term.axis for term in side} for side in (extra, missing))
    if (
        not _asks_fit(asked.asks, approved.asks, loosely=ACTION not in missing_axes)
        or NEGATION in extra_axes
        or (extra_axes & missing_axes) - {UNLISTED}
        or any(term.strict and term.axis not in shared - {NUMBER} for term in missing)
    ):
        return None
    # The answer may speak of more than its question, but cannot make up for a swapped noun.
    said = answer().terms if extra else ()
    unanswered = _lacking(
        extra, [t for t in said if t.axis not in _NOUNS or not _has_noun(missing)]
    )
    if len(unanswered) > _MOST_UNANSWERED or any(term.strict for term in unanswered):
        return None
    unanswered = tuple(term for term in unanswered if not term.aside)
    starts = {t.start for t in asked.terms if t.axis in _NOUNS and t not in unanswered}
    narrows = any(t.axis in _NOUNS and t.start + len(t.text) + 1 in starts for t in unanswered)
    vague = {ACTION, MEASURE} if THING in missing_axes else {ACTION}
    anchored = bool(shared - vague) or missing_axes <= {ACTION}
    return Difference(unanswered, missing, narrows, anchored)


def support(difference: Difference, likeness: float, lean: Callable[[str], float]) -> float:
    """The log odds that they mean the same. docs/approved.md says how the weights were set.

    `likeness` is the cosine between their terms alone. `lean` is how much nearer a word is to the
    asked question than to the approved one: little for a synonym, much for another subject.
    """
    unanswered, missing = difference.unanswered, difference.missing
    strays = [lean(term.text) - _ALLOWANCE * (term.axis == UNLISTED) for term in unanswered]
    return (
        4 * likeness
        + 1.5 * difference.anchored
        - 10 * max([0.0, *strays])
        - 3 * math.fsum(max(0.0, -lean(term.text)) for term in missing)
        - 1.5 * (len(unanswered) == len(missing) == 1)
        - 1.3 * difference.narrows
        - any(term.axis in (THING, MEASURE) for term in unanswered)
    )


def _asks_fit(asked: frozenset[str], approved: frozenset[str], loosely: bool) -> bool:
    """Loosely, "Can I...?" is answered by how, but never the other way round."""
    if loosely and "trouble" not in approved:
        asked = asked.union(*(_ALSO_ANSWERS.get(kind, ()) for kind in asked))
    return not asked or not approved or bool(asked & approved)


def _has_noun(terms: Sequence[Term]) -> bool:
    return any(term.axis in _NOUNS for term in terms)


def _lacking(terms: Sequence[Term], others: Sequence[Term]) -> tuple[Term, ...]:
    senses = {sense for other in others for sense in other.senses}
    return tuple(term for term in terms if not term.senses & senses)
