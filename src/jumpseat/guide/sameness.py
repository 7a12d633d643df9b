"""Whether two questions ask the same: what rules it out, and what counts against it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from jumpseat.guide.gist import ACTION, NEGATION, NUMBER, THING, UNLISTED, Gist, Term

# "Can I...?" is answered by how, but not the other way round.
_ALSO_ANSWERS = {"may": {"how"}, "what": {"duration", "who"}, "duration": {"what"}}
_NOUNS = (THING, UNLISTED)
_MOST_UNANSWERED = 8

# docs/approved.md says how these were set. All are in cosines.
MOST_DOUBT = 0.32
_ALLOWANCE = 0.14  # for a word that the lexicon lacks, which may be a synonym
_MISSING_WEIGHT = 0.4
_COMPOUND = 0.17
_UNANCHORED = 0.2


@dataclass(frozen=True)
class Difference:
    unanswered: tuple[Term, ...]  # asked, but neither in the approved question nor in its answer
    missing: tuple[Term, ...]  # in the approved question, but not asked
    compound: bool  # an unanswered noun narrows a shared one, as in "gearbox oil"
    anchored: bool  # they name something in common

    @property
    def swaps_a_noun(self) -> bool:
        return all(any(t.axis in _NOUNS for t in side) for side in (self.unanswered, self.missing))


def difference(asked: Gist, approved: Gist, answer: Callable[[], Gist]) -> Difference | None:
    """None if they cannot mean the same."""
    if not _asks_fit(asked.asks, approved.asks):
        return None
    # An aside may tell of any doing, but still not of another part, side or number.
    idle = () if "trouble" in asked.asks else (ACTION, NEGATION)
    extra = [t for t in _lacking(asked.terms, approved.terms) if not (t.aside and t.axis in idle)]
    missing = _lacking(approved.terms, asked.terms)
    shared = {term.axis for term in approved.terms if term not in missing}
    extra_axes = {term.axis for term in extra}
    if NEGATION in extra_axes or extra_axes & {term.axis for term in missing} - {UNLISTED}:
        return None
    if any(term.strict and term.axis not in shared - {NUMBER} for term in missing):
        return None
    unanswered = _lacking(extra, answer().terms) if extra else ()
    if len(unanswered) > _MOST_UNANSWERED or any(term.strict for term in unanswered):
        return None
    known = [term for term in asked.terms if term.axis in _NOUNS and term not in unanswered]
    compound = any(t.axis in _NOUNS and t.touches(other) for t in unanswered for other in known)
    anchored = bool(shared - {ACTION}) or all(term.axis == ACTION for term in missing)
    return Difference(tuple(t for t in unanswered if not t.aside), missing, compound, anchored)


def doubt(difference: Difference, lean: Callable[[str], float]) -> float:
    """`lean` is how much nearer a word is to the asked question than to the approved one.

    A synonym or a filler is about as near to both. A word that changes the subject is not.
    """
    extra = [lean(t.text) - _ALLOWANCE * (t.axis == UNLISTED) for t in difference.unanswered]
    missing = [-lean(term.text) for term in difference.missing]
    return (
        max([0.0, *extra])
        + _MISSING_WEIGHT * max([0.0, *missing])
        + _COMPOUND * difference.compound
        + _UNANCHORED * (not difference.anchored)
    )


def _asks_fit(asked: frozenset[str], approved: frozenset[str]) -> bool:
    also = {kind for ask in asked for kind in _ALSO_ANSWERS.get(ask, ())}
    return (
        not asked
        or not approved
        or bool(approved & (asked if "trouble" in approved else asked | also))
    )


def _lacking(terms: Sequence[Term], others: Sequence[Term]) -> tuple[Term, ...]:
    senses = {sense for other in others for sense in other.senses}
    return tuple(term for term in terms if not term.senses & senses)
