"""A bundle's approved answers as the fleet compares them, and the rules for combining them.

A release should say the maker's own answers, except where a live correction says otherwise.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jumpseat.bundle import approved
from jumpseat.bundle.manifest import PartSeries, read_manifest
from jumpseat.bundle.versioned import read_entries
from jumpseat.fleet.review.corrections import Correction
from jumpseat.fleet.review.flagged_questions import hash_question

_SHARD_PREFIX = PartSeries.APPROVED.removesuffix("json")


class AnswerEntry(NamedTuple):
    """One approved question with its answer."""

    question: str
    answer: str
    held: str = ""  # why the bundle holds it for review, and does not say it


Answers = Mapping[str, AnswerEntry]  # by `hash_question`


@dataclass(frozen=True)
class AnswerChange:
    """A question whose approved answer differs between two releases. None is no such answer."""

    key: str
    question: str
    before: str | None
    after: str | None

    @property
    def kind(self) -> str:
        return "added" if self.before is None else "gone" if self.after is None else "changed"


def is_answers_part(part: str) -> bool:
    return part.startswith(_SHARD_PREFIX)


def read_answers(folder: Path) -> Answers:
    """Reads a bundle's approved answers. It needs only the manifest and their own files."""

    def parse(row: dict[str, Any]) -> AnswerEntry:
        return AnswerEntry(row["question"], row["answer"], row["held"])

    files = read_manifest(folder).files
    paths = (folder / entry.path for part, entry in files.items() if is_answers_part(part))
    entries = (entry for path in paths for entry in read_entries(path, approved.VERSION, parse))
    return {hash_question(entry.question): entry for entry in sorted(entries)}


def to_spoken(answers: Answers) -> dict[str, str]:
    """Maps each question's key to what a device says, which leaves out the held answers."""
    return {key: entry.answer for key, entry in answers.items() if not entry.held}


def collect_live(corrections: Iterable[Correction]) -> dict[str, AnswerEntry]:
    texts = filter(None, (correction.live for correction in corrections))
    return {key: AnswerEntry(q, text.answer) for text in texts for key, q in text.questions.items()}


def find_own(answers: Answers, earlier_own: Answers, corrections: Iterable[Correction]) -> Answers:
    """Returns the answers of a maker's bundle that did not come from exported corrections.

    One that was the maker's in the release before stays so, even if a correction says the same.
    """
    corrected = {pair for correction in corrections for pair in correction.releasable}
    corrected -= {(key, entry.answer) for key, entry in earlier_own.items()}
    return {key: entry for key, entry in answers.items() if (key, entry.answer) not in corrected}


def compare(before: Answers, after: Answers) -> list[AnswerChange]:
    """Returns the differences in what is said, sorted by question."""
    old, new, entries = to_spoken(before), to_spoken(after), {**before, **after}
    keys = sorted({key for key, _ in old.items() ^ new.items()}, key=entries.__getitem__)
    return [AnswerChange(key, entries[key].question, old.get(key), new.get(key)) for key in keys]
