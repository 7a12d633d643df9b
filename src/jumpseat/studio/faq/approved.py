"""Turns a maker's table of answers into a bundle's approved answers.

Each answer is grounded in the manual, or held for review if a new edition changed its grounds.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from jumpseat.bundle.approved import ApprovedAnswer, GroundingPassage
from jumpseat.bundle.index import cosine_similarity, to_fixed_point
from jumpseat.bundle.passages import Passage
from jumpseat.engine.encoders import Embedder
from jumpseat.progress import Progress
from jumpseat.studio.editions.diff import EditionDiff
from jumpseat.studio.faq.grounding import (
    CANDIDATES,
    StaleEvidence,
    find_grounds,
    find_number_conflict,
)
from jumpseat.studio.faq.table import ApprovedPair, is_new_review
from jumpseat.studio.spreadsheets.records import normalize_text

log = logging.getLogger(__name__)

_MIN_DISTINCTIVE_BYTES = 20  # a shorter answer, such as "Yes.", may serve unrelated questions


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
        if not entry.held:
            grounds = _ground_pair(pair, embedder, search, language)
            entry = holds.apply_new_subject(replace(entry, grounds=grounds))
        if entry.held:
            log.warning('Held for review, and not spoken: "%s" %s', entry.question, entry.held)
        elif conflict := find_number_conflict(entry.answer, entry.grounds):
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
        self._added = (
            {line.sentence.text for line in diff.new if not line.partner} if diff else set()
        )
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
        old = self._find_unreviewed(entry)
        if not (old and old.held):
            return entry
        return replace(entry, held=old.held, grounds=old.grounds, reviewed=old.reviewed)

    def apply_new_subject(self, entry: ApprovedAnswer) -> ApprovedAnswer:
        """Holds an unchanged answer that now rests on a passage that the last edition lacked."""
        if old := self._find_unreviewed(entry):
            for ground in entry.grounds:
                if ground.sentences and self._added.issuperset(ground.sentences):
                    where = " > ".join(ground.headings) or ground.file
                    held = f'In {where}, "{ground.sentences[0]}" was added.'
                    return replace(entry, held=held, reviewed=old.reviewed)
        return entry

    def _find_unreviewed(self, entry: ApprovedAnswer) -> ApprovedAnswer | None:
        """Returns the previous edition's entry, if its answer and its review are the same."""
        answer, question = normalize_text(entry.answer), normalize_text(entry.question)
        old = self._by_question.get(question) or self._held_by_answer.get(answer)
        if not old or normalize_text(old.answer) != answer:
            return None
        return None if is_new_review(entry.reviewed, old.reviewed) else old
