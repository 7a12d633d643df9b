"""Grounding: finds the passages that support an approved answer, which are its grounds.

It also finds the grounds that a new edition has made stale.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from jumpseat.bundle.approved import GroundingPassage
from jumpseat.bundle.passages import Passage
from jumpseat.studio.editions.diff import DiffSentence, EditionDiff
from jumpseat.studio.spreadsheets.records import normalize_text
from jumpseat.text.analyzer import search_words
from jumpseat.text.synonyms import normalize_synonyms
from jumpseat.text.units import unit_named

CANDIDATES = 16
_MAX_GROUNDS = 3
_MIN_OVERLAP = 0.5  # of the words of question and answer
_MIN_COSINE = 0.5
_QUANTITY_BONUS, _RANK_PENALTY = 0.15, 0.02  # in units of word overlap
_ALWAYS_KEPT = ("step", "warning", "heading")
_MIN_NEW_SHARE = 0.2  # of the answer's words, not found in an earlier ground
_QUANTITY = re.compile(r"(-?\d[\d.,/]*) ([^\W\d]+|%)")
_NO_UNIT = frozenset({"and", "or", "to", "the", "for", "in", "of", "if", "und", "oder", "bis"})

_SentenceKey = tuple[str, tuple[str, ...], str]  # file, headings, sentence


def find_grounds(
    question: str,
    answer: str,
    candidates: Sequence[Passage],
    cosine: Callable[[Passage], float],
    language: str,
) -> tuple[GroundingPassage, ...]:
    """Returns up to three passages that support an answer, or none if the manual is silent.

    `candidates` are search results, best first.
    """

    def to_words(text: str) -> set[str]:
        return set(search_words(normalize_synonyms(text) if language == "en" else text, language))

    question_words, answer_words, answer_quantities = (
        to_words(question),
        to_words(answer),
        _parse_amounts(answer),
    )
    passage_words = [to_words(passage.search_text) for passage in candidates]
    overlaps = [
        len(own & (question_words | answer_words)) / max(len(question_words | answer_words), 1)
        for own in passage_words
    ]
    agrees = [
        bool(answer_quantities.keys() & _parse_amounts(passage.quote)) for passage in candidates
    ]
    order = sorted(
        range(len(passage_words)),
        key=lambda n: -overlaps[n] - _QUANTITY_BONUS * agrees[n] + _RANK_PENALTY * n,
    )
    if not order:
        return ()
    best = order[0]
    if overlaps[best] < _MIN_OVERLAP and cosine(candidates[best]) < _MIN_COSINE:
        return ()
    chosen, missing = [candidates[best]], answer_words - passage_words[best]
    for n in order[1:]:
        adds = len(passage_words[n] & missing) >= max(3, _MIN_NEW_SHARE * len(answer_words))
        # A value often stands in a procedure and in a table, and an edition may change either.
        restates = agrees[n] and all(candidates[n].section is not c.section for c in chosen)
        on_topic = 2 * len(passage_words[n] & question_words) >= len(question_words)
        if len(chosen) < _MAX_GROUNDS and on_topic and (adds or restates):
            chosen.append(candidates[n])
            missing -= passage_words[n]
    return tuple(
        _make_ground(p, lambda text: len(to_words(text) & (question_words | answer_words)))
        for p in chosen
    )


def find_number_conflict(answer: str, grounds: Sequence[GroundingPassage]) -> str:
    """Describes the first number of an answer that conflicts with its grounds, or returns "".

    A number conflicts if the grounds give only others with the same unit.
    """
    theirs = _parse_amounts(" ".join(text for ground in grounds for text in ground.sentences))
    for (number, unit), word in sorted(_parse_amounts(answer).items()):
        others = sorted(other for other, own in theirs if own == unit)
        if others and number not in others:
            return f"says {number} {word}, but the manual says {' or '.join(others)} {word}"
    return ""


@dataclass(frozen=True)
class StaleEvidence:
    """The sentences of the previous edition that the new one affects, and what became of each."""

    reasons: dict[_SentenceKey, str]

    @classmethod
    def from_diff(cls, diff: EditionDiff) -> "StaleEvidence":
        reasons: dict[_SentenceKey, str] = {}
        for line, after in zip(diff.new, [*diff.new[1:], None], strict=True):
            for neighbour in (line.previous, after):
                if (
                    not line.partner
                    and neighbour
                    and neighbour.partner
                    and _affects(line, neighbour)
                ):
                    reasons[_to_key(neighbour.partner)] = f'"{line.sentence.text}" was added'
        for line in diff.old:
            if not line.unchanged:
                fate = f'is now "{line.partner.sentence.text}"' if line.partner else "was removed"
                reasons[_to_key(line)] = f'"{line.sentence.text}" {fate}'
        return cls(reasons)

    def explain(self, grounds: Sequence[GroundingPassage]) -> str:
        """Returns why an answer with these grounds needs review, or "" if it does not."""
        return " ".join(
            dict.fromkeys(
                f"In {' > '.join(ground.headings) or ground.file}, {reason}."
                for ground in grounds
                for text in ground.sentences
                if (reason := self.reasons.get((ground.file, ground.headings, text)))
            )
        )


def _affects(added: DiffSentence, neighbour: DiffSentence) -> bool:
    """Whether an added sentence affects its neighbour.

    It affects its own paragraph, and the sentence that it follows unless it is on another topic.
    """
    ours, theirs = added.sentence, neighbour.sentence
    if added.section is not neighbour.section:
        return False
    if ours.block == theirs.block:
        return True
    if added.previous is not neighbour or ours.kind in ("fact", "heading"):
        return False
    shared = set(normalize_text(ours.text).split()) & set(normalize_text(theirs.text).split())
    return ours.kind != "text" or bool(_parse_amounts(ours.text)) or any(len(w) > 4 for w in shared)


def _to_key(line: DiffSentence) -> _SentenceKey:
    return line.section.file, line.section.headings, line.sentence.text


def _make_ground(passage: Passage, overlap: Callable[[str], int]) -> GroundingPassage:
    """Makes a ground from a passage, leaving out its paragraphs on other topics."""
    blocks = [list(own) for _, own in groupby(passage.sentences, lambda sentence: sentence.block)]
    counts = [overlap(" ".join(sentence.text for sentence in block)) for block in blocks]
    kept = [
        sentence
        for block, count in zip(blocks, counts, strict=True)
        if 3 * count >= max(counts) or block[0].kind in _ALWAYS_KEPT or block[-1].introduces
        for sentence in block
    ]
    pages = tuple(dict.fromkeys(sentence.page for sentence in kept))
    texts = tuple(sentence.text for sentence in kept)
    return GroundingPassage(passage.section.file, passage.section.headings, pages, texts)


def _parse_amounts(text: str) -> dict[tuple[str, str], str]:
    """Maps each (number, unit) to the unit's spelling. Any word may be a unit: "5 seats"."""
    return {
        (re.sub(r",(?=\d{3}\b)|\.0+$", "", number), unit_named(word) or word): word
        for number, word in _QUANTITY.findall(normalize_text(text))
        if word not in _NO_UNIT
    }
