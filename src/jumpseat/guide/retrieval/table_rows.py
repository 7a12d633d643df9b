"""Merging the similar rows of a table that a question does not tell apart.

Each row is a passage of its own. But a driver who asks for the tire pressure and names no wheel
must not hear one wheel's pressure as if it were the only one.
"""

from collections.abc import Sequence
from dataclasses import replace

from jumpseat.bundle.passages import APPLICABILITY_WORDS, MAX_ANSWER_WORDS, Passage
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.text.analyzer import search_words
from jumpseat.text.length import spoken_words

_SCORE_MARGIN = 1.5  # how far a row may score below the best one
_MAX_DIFFERING_WORDS = 2  # apart from the figures, such as "petrol" and "diesel"


def merge_similar_rows(candidates: Sequence[Candidate], question: str, language: str) -> Candidate:
    """Returns the best candidate with as many similar rows as fit, in the manual's order."""
    best, *others = candidates
    passage, own = best.passage, set(search_words(best.passage.quote, language))
    named = own.intersection(search_words(question, language))
    for other in others:
        if best.score - other.score > _SCORE_MARGIN or not _is_same_table(
            best.passage, other.passage
        ):
            continue
        words = set(search_words(other.passage.quote, language))
        both = Passage(passage.section, tuple(sorted({*passage.indices, *other.passage.indices})))
        alike = named <= words and sum(map(str.isalpha, own ^ words)) <= _MAX_DIFFERING_WORDS
        if alike and spoken_words(both.quote) <= MAX_ANSWER_WORDS - APPLICABILITY_WORDS:
            passage = both
    return replace(best, passage=passage)


def _is_same_table(one: Passage, other: Passage) -> bool:
    """Whether only facts lie between two rows, and they share their lead-in and their tags."""
    if one.section is not other.section or one.indices[:-1] != other.indices[:-1]:
        return False
    first, last = sorted((one.indices[-1], other.indices[-1]))
    rows = one.section.sentences[first : last + 1]
    same_tags = (rows[0].variants, rows[0].extras) == (rows[-1].variants, rows[-1].extras)
    return same_tags and all(row.kind == "fact" for row in rows)
