"""Turns a maker's table of answers into a bundle's approved answers.

Each answer is grounded in the manual, or held for review if a new edition changed its grounds.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from jumpseat.bundle.approved import ApprovedAnswer, GroundingPassage
from jumpseat.bundle.index import cosine_similarity, to_fixed_point
from jumpseat.bundle.passages import Passage
from jumpseat.engine.encoders import Embedder
from jumpseat.errors import JumpseatError
from jumpseat.progress import Progress
from jumpseat.studio.editions.diff import EditionDiff
from jumpseat.studio.faq.grounding import (
    CANDIDATES,
    StaleEvidence,
    find_grounds,
    find_number_conflict,
)
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    ColumnSpec,
    deduplicate,
    normalize_text,
    read_records,
)

log = logging.getLogger(__name__)

MAX_ANSWERS = 10_000
_MAX_CHARACTERS = {QUESTION.name: 1000, ANSWER.name: 2000}
_REVIEWED = ColumnSpec(
    "reviewed", ("reviewed on", "last reviewed", "geprüft", "已审核"), required=False
)
_NOT_REVIEWED = frozenset({"", "no", "n", "false", "0", "nein", "否"})
_MIN_DISTINCTIVE_BYTES = 20  # a shorter answer, such as "Yes.", may serve unrelated questions


@dataclass(frozen=True)
class ApprovedPair:
    """A row of the maker's table: a question, its answer, and a mark such as a review date."""

    question: str
    answer: str
    reviewed: str = ""


def read_pairs(path: Path) -> list[ApprovedPair]:
    rows = deduplicate(
        read_records(path, [QUESTION, ANSWER, _REVIEWED]), QUESTION.name, ANSWER.name
    )
    if len(rows) > MAX_ANSWERS:
        raise JumpseatError(f"{path} has {len(rows):,} answers; a bundle holds {MAX_ANSWERS:,}.")
    for row in rows:
        for name, limit in _MAX_CHARACTERS.items():
            if len(row.cells[name]) > limit:
                raise JumpseatError(
                    f"{row.place}: the {name} has more than {limit:,} characters. Shorten it."
                )
    return [ApprovedPair(**row.cells) for row in rows]


def build_approved_answers(
    pairs: Sequence[ApprovedPair] | None,
    earlier: Sequence[ApprovedAnswer],
    diff: EditionDiff | None,
    embedder: Embedder,
    search: Callable[[str, int], list[Passage]],
    language: str,
    progress: Progress,
) -> list[ApprovedAnswer]:
    """Embeds each question and grounds its answer. Logs each hold and each conflict.

    `earlier` are the previous edition's answers, which carry over if `pairs` is None.
    """
    if pairs is None:
        pairs = [ApprovedPair(entry.question, entry.answer, entry.reviewed) for entry in earlier]
    holds = _ReviewHolds(earlier, diff)
    entries = []
    for pair in pairs:
        vector = to_fixed_point(embedder.embed(pair.question)).astype("<i2").tobytes()
        entry = holds.apply(
            ApprovedAnswer(pair.question, pair.answer, vector, reviewed=pair.reviewed)
        )
        if entry.held:
            log.warning('Held for review, and not spoken: "%s" %s', entry.question, entry.held)
        else:
            entry = replace(entry, grounds=_ground_pair(pair, embedder, search, language))
            if conflict := find_number_conflict(entry.answer, entry.grounds):
                log.warning('The approved answer to "%s" %s.', entry.question, conflict)
        entries.append(entry)
        progress(len(entries), len(pairs))
    if any(entry.held for entry in entries):
        log.warning(
            'To release a held answer, change it, or put a new date in its "reviewed" column.'
        )
    return entries


def _ground_pair(
    pair: ApprovedPair,
    embedder: Embedder,
    search: Callable[[str, int], list[Passage]],
    language: str,
) -> tuple[GroundingPassage, ...]:
    text = f"{pair.question} {pair.answer}"

    def cosine(passage: Passage) -> float:
        return cosine_similarity(
            *(to_fixed_point(embedder.embed(t)) for t in (text, passage.search_text))
        )

    return find_grounds(pair.question, pair.answer, search(text, CANDIDATES), cosine, language)


class _ReviewHolds:
    """The previous edition's answers, with those marked that must be reviewed before use."""

    def __init__(self, earlier: Sequence[ApprovedAnswer], diff: EditionDiff | None) -> None:
        stale = StaleEvidence.from_diff(diff) if diff else StaleEvidence({})
        due = [replace(entry, held=entry.held or stale.explain(entry.grounds)) for entry in earlier]
        self._by_question = {normalize_text(entry.question): entry for entry in due}
        self._held_by_answer = {
            normalize_text(entry.answer): entry
            for entry in due
            if entry.held and len(entry.answer.encode()) >= _MIN_DISTINCTIVE_BYTES
        }

    def apply(self, entry: ApprovedAnswer) -> ApprovedAnswer:
        """Returns the entry, held unless its answer has changed or it has a new `reviewed` mark.

        The hold is on the answer, so rewording its question does not release it.
        """
        answer, reviewed = normalize_text(entry.answer), normalize_text(entry.reviewed)
        question = normalize_text(entry.question)
        old = self._by_question.get(question) or self._held_by_answer.get(answer)
        if not old or not old.held or normalize_text(old.answer) != answer:
            return entry
        if reviewed not in _NOT_REVIEWED and reviewed != normalize_text(old.reviewed):
            return entry
        return replace(entry, held=old.held, grounds=old.grounds, reviewed=old.reviewed)
