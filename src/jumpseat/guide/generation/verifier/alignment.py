"""Aligning the terms of a rewording with those of its source sentence."""

from collections.abc import Iterator, Sequence

from jumpseat.guide.generation.verifier.terms import SentenceTerm, TermRole


def align_terms(said: Sequence[SentenceTerm], source: Sequence[SentenceTerm]) -> dict[int, int]:
    """Maps indices of `said` to indices of `source`, one to one, where a term has an origin.

    The longest shared runs are aligned first. A tie goes to the run nearest to those already
    aligned.
    """
    places: dict[int, int] = {}

    def worth(run: tuple[int, int, int]) -> tuple[int, int, int]:
        start, origin, length = run
        counted = sum(term.counts for term in source[origin : origin + length])
        beside = min(places, key=lambda at: abs(at - start), default=None)
        drift = 0 if beside is None else abs(origin - start - places[beside] + beside)
        return counted, length, -drift

    while runs := list(_runs(said, source, places)):
        start, origin, length = max(runs, key=worth)
        places |= {start + step: origin + step for step in range(length)}
    return dict(sorted(places.items()))


def _runs(
    said: Sequence[SentenceTerm], source: Sequence[SentenceTerm], places: dict[int, int]
) -> Iterator[tuple[int, int, int]]:
    """The start in each, and the length, of shared runs that are more than glue."""
    taken = set(places.values())
    free = {
        (at, place)
        for at, term in enumerate(said)
        for place, other in enumerate(source)
        if term.key == other.key and at not in places and place not in taken
    }
    for at, place in sorted(free):
        if (at - 1, place - 1) not in free:
            length = 1
            while (at + length, place + length) in free:
                length += 1
            if any(term.role != TermRole.GLUE for term in said[at : at + length]):
                yield at, place, length
