"""From the maker's table of answers to those of a bundle, each with its grounds or its hold."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jumpseat.bundle.approved import Approved, Ground
from jumpseat.bundle.index import cosine_of, fixed_point
from jumpseat.bundle.text import Passage
from jumpseat.engine.encoders import Embedder
from jumpseat.errors import JumpseatError
from jumpseat.progress import Progress
from jumpseat.studio.editions.diff import Comparison
from jumpseat.studio.faq.grounding import CANDIDATES, Shaken, conflict, find_grounds
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    Column,
    comparable,
    distinct,
    read_rows,
)

log = logging.getLogger(__name__)

MAX_ANSWERS = 10_000
_MAX_CHARACTERS = {QUESTION.name: 1000, ANSWER.name: 2000}
_REVIEWED = Column(
    "reviewed", ("reviewed on", "last reviewed", "geprüft", "已审核"), required=False
)
_NO_MARK = frozenset({"", "no", "n", "false", "0", "nein", "否"})
_TELLING_LENGTH = 20  # an answer shorter than this, such as "Yes.", may serve unrelated questions


@dataclass(frozen=True)
class Pair:
    question: str
    answer: str
    reviewed: str = ""


def read_pairs(path: Path) -> list[Pair]:
    rows = distinct(read_rows(path, [QUESTION, ANSWER, _REVIEWED]), QUESTION.name, ANSWER.name)
    if len(rows) > MAX_ANSWERS:
        raise JumpseatError(f"{path} has {len(rows):,} answers; a bundle holds {MAX_ANSWERS:,}.")
    for row in rows:
        for name, limit in _MAX_CHARACTERS.items():
            if len(row.cells[name]) > limit:
                raise JumpseatError(
                    f"{row.place}: the {name} has more than {limit:,} characters. Shorten it."
                )
    return [Pair(**row.cells) for row in rows]


def approve(
    pairs: Sequence[Pair] | None,
    earlier: Sequence[Approved],
    comparison: Comparison | None,
    embedder: Embedder,
    nearest: Callable[[str, int], list[Passage]],
    language: str,
    progress: Progress,
) -> list[Approved]:
    """With no `pairs`, the `earlier` answers carry over. Warns of each hold and conflict."""
    if pairs is None:
        pairs = [Pair(entry.question, entry.answer, entry.reviewed) for entry in earlier]
    holds = _Holds(earlier, comparison)
    entries = []
    for pair in pairs:
        vector = fixed_point(embedder.embed(pair.question)).astype("<i2").tobytes()
        entry = holds.applied(Approved(pair.question, pair.answer, vector, reviewed=pair.reviewed))
        if entry.held:
            log.warning('Held for review, and not spoken: "%s" %s', entry.question, entry.held)
        else:
            entry = replace(entry, grounds=_grounds(pair, embedder, nearest, language))
            if complaint := conflict(entry.answer, entry.grounds):
                log.warning('The approved answer to "%s" %s.', entry.question, complaint)
        entries.append(entry)
        progress(len(entries), len(pairs))
    if any(entry.held for entry in entries):
        log.warning(
            'To release a held answer, change it, or put a new date in its "reviewed" column.'
        )
    return entries


def _grounds(
    pair: Pair, embedder: Embedder, nearest: Callable[[str, int], list[Passage]], language: str
) -> tuple[Ground, ...]:
    text = f"{pair.question} {pair.answer}"

    def cosine(passage: Passage) -> float:
        return cosine_of(*(fixed_point(embedder.embed(t)) for t in (text, passage.titled)))

    return find_grounds(pair.question, pair.answer, nearest(text, CANDIDATES), cosine, language)


class _Holds:
    def __init__(self, earlier: Sequence[Approved], comparison: Comparison | None) -> None:
        shaken = Shaken.of(comparison) if comparison else Shaken({})
        due = [replace(entry, held=entry.held or shaken.reason(entry.grounds)) for entry in earlier]
        self._by_question = {comparable(entry.question): entry for entry in due}
        self._held_by_answer = {
            comparable(entry.answer): entry
            for entry in due
            if entry.held and len(entry.answer.encode()) >= _TELLING_LENGTH
        }

    def applied(self, entry: Approved) -> Approved:
        """A hold is on the answer, so rewording its question does not lift it."""
        answer, mark = comparable(entry.answer), comparable(entry.reviewed)
        old = self._by_question.get(comparable(entry.question)) or self._held_by_answer.get(answer)
        if not old or not old.held or comparable(old.answer) != answer:
            return entry
        if mark not in _NO_MARK and mark != comparable(old.reviewed):
            return entry
        return replace(entry, held=old.held, grounds=old.grounds, reviewed=old.reviewed)
