"""The passages that an approved answer rests on, and whether a new edition shakes them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

from jumpseat.bundle.approved import Ground
from jumpseat.bundle.text import Passage
from jumpseat.guide.retrieval.query_expansion import same_words
from jumpseat.studio.editions.diff import Comparison, Line
from jumpseat.studio.spreadsheets.records import comparable
from jumpseat.text.analyzer import search_words
from jumpseat.text.units import unit_named

CANDIDATES = 16
_MOST_GROUNDS = 3
_SURE_SHARE = 0.5  # of the words of question and answer
_LEAST_COSINE = 0.5
_AGREEING, _RANK = 0.15, 0.02  # the worth, in share, of a common quantity and of a place in search
_BINDING = ("step", "warning", "heading")
_FURTHER_SHARE = 0.2  # of the answer's words, not found in an earlier ground
_QUANTITY = re.compile(r"(-?\d[\d.,/]*) ([^\W\d]+|%)")
_NO_UNIT = frozenset({"and", "or", "to", "the", "for", "in", "of", "if", "und", "oder", "bis"})

_Place = tuple[str, tuple[str, ...], str]  # file, headings, sentence


def find_grounds(
    question: str,
    answer: str,
    candidates: Sequence[Passage],
    cosine: Callable[[Passage], float],
    language: str,
) -> tuple[Ground, ...]:
    """Empty when the manual says nothing on the topic. `candidates` come nearest first."""

    def words(text: str) -> set[str]:
        return set(search_words(same_words(text) if language == "en" else text, language))

    asked, said, stated = words(question), words(answer), _quantities(answer)
    has = [words(passage.titled) for passage in candidates]
    shares = [len(own & (asked | said)) / max(len(asked | said), 1) for own in has]
    agrees = [bool(stated.keys() & _quantities(passage.quote)) for passage in candidates]
    order = sorted(range(len(has)), key=lambda n: -shares[n] - _AGREEING * agrees[n] + _RANK * n)
    if not order:
        return ()
    best = order[0]
    if shares[best] < _SURE_SHARE and cosine(candidates[best]) < _LEAST_COSINE:
        return ()
    chosen, missing = [candidates[best]], said - has[best]
    for n in order[1:]:
        adds = len(has[n] & missing) >= max(3, _FURTHER_SHARE * len(said))
        # A value often stands in a procedure and in a table, and either may be the one mended.
        restates = agrees[n] and all(candidates[n].section is not c.section for c in chosen)
        on_topic = 2 * len(has[n] & asked) >= len(asked)
        if len(chosen) < _MOST_GROUNDS and on_topic and (adds or restates):
            chosen.append(candidates[n])
            missing -= has[n]
    return tuple(_ground(p, lambda text: len(words(text) & (asked | said))) for p in chosen)


def conflict(answer: str, grounds: Sequence[Ground]) -> str:
    """Says so if the answer gives a unit a number that its passages never do."""
    theirs = _quantities(" ".join(text for ground in grounds for text in ground.sentences))
    numbers = {number for number, _ in theirs}
    for (number, unit), word in sorted(_quantities(answer).items()):
        others = sorted(other for other, own in theirs if own == unit)
        if others and number not in numbers:
            return f"says {number} {word}, but the manual says {' or '.join(others)} {word}"
    return ""


@dataclass(frozen=True)
class Shaken:
    """For each sentence of the previous edition that the new one touches, what became of it."""

    reasons: dict[_Place, str]

    @classmethod
    def of(cls, comparison: Comparison) -> "Shaken":
        reasons: dict[_Place, str] = {}
        for line, after in zip(comparison.new, [*comparison.new[1:], None], strict=True):
            for neighbour in (line.before, after):
                if not line.partner and neighbour and neighbour.partner and _bears(line, neighbour):
                    reasons[_place(neighbour.partner)] = f'"{line.sentence.text}" was added'
        for line in comparison.old:
            if not line.same:
                fate = f'is now "{line.partner.sentence.text}"' if line.partner else "was removed"
                reasons[_place(line)] = f'"{line.sentence.text}" {fate}'
        return cls(reasons)

    def reason(self, grounds: Sequence[Ground]) -> str:
        """Why an answer on these grounds needs review, or ""."""
        return " ".join(
            dict.fromkeys(
                f"In {' > '.join(ground.headings) or ground.file}, {reason}."
                for ground in grounds
                for text in ground.sentences
                if (reason := self.reasons.get((ground.file, ground.headings, text)))
            )
        )


def _bears(added: Line, neighbour: Line) -> bool:
    """An addition bears on its paragraph, and on what it follows unless it is on another matter."""
    ours, theirs = added.sentence, neighbour.sentence
    if added.section is not neighbour.section:
        return False
    if ours.block == theirs.block:
        return True
    if added.before is not neighbour or ours.kind in ("fact", "heading"):
        return False
    shared = set(comparable(ours.text).split()) & set(comparable(theirs.text).split())
    return ours.kind != "text" or bool(_quantities(ours.text)) or any(len(w) > 4 for w in shared)


def _place(line: Line) -> _Place:
    return line.section.file, line.section.headings, line.sentence.text


def _ground(passage: Passage, overlap: Callable[[str], int]) -> Ground:
    """Without the paragraphs on other matters that the passage runs into."""
    blocks = [list(own) for _, own in groupby(passage.sentences, lambda sentence: sentence.block)]
    counts = [overlap(" ".join(sentence.text for sentence in block)) for block in blocks]
    kept = [
        sentence
        for block, count in zip(blocks, counts, strict=True)
        if 3 * count >= max(counts) or block[0].kind in _BINDING or block[-1].introduces
        for sentence in block
    ]
    pages = tuple(dict.fromkeys(sentence.page for sentence in kept))
    texts = tuple(sentence.text for sentence in kept)
    return Ground(passage.section.file, passage.section.headings, pages, texts)


def _quantities(text: str) -> dict[tuple[str, str], str]:
    """Each number and unit, with the unit's spelling. Any word may be one, as in "5 seats"."""
    return {
        (re.sub(r",(?=\d{3}\b)|\.0+$", "", number), unit_named(word) or word): word
        for number, word in _QUANTITY.findall(comparable(text))
        if word not in _NO_UNIT
    }
