"""The answer to "What's new?": the changes since the previous edition, a short turn at a time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.changes import Change, Kind, spoken_words
from jumpseat.guide.answer import Source

MOST_WORDS = 60
_HEADING_WORDS = 12


@dataclass(frozen=True)
class Turn:
    text: str
    sources: list[Source]


@dataclass(frozen=True)
class _Frames:
    summary: tuple[str, str]  # for one change, and for several
    where: str
    nowhere: str
    quoting: dict[Kind, str]
    too_long: str
    too_long_removed: str
    new_section: str


_FRAMES = {
    "en": _Frames(
        ("This edition has one change.", "This edition has {} changes."),
        "Under {}",
        "In the manual",
        {
            Kind.WARNING: "{where}, a warning now says: {text}",
            Kind.VALUE: "{where}, a value changed. It now says: {text}",
            Kind.NEW_SECTION: "There is a new section, {heading}. It begins: {text}",
            Kind.ADDED: "{where}, this is new: {text}",
            Kind.REWORDED: "{where}, it now says: {text}",
            Kind.REMOVED: "{where}, it no longer says: “{text}” That was removed.",
            Kind.REMOVED_SECTION: "The section {heading} was removed.",
        },
        "{where}, a long passage changed.",
        "{where}, a long passage was removed.",
        "There is a new section, {heading}.",
    ),
}


def whats_new(changes: Sequence[Change], language: str) -> list[Turn]:
    frames = _FRAMES["en"]
    if not changes:
        return []
    turns = [Turn(frames.summary[len(changes) > 1].format(len(changes)), [])]
    for change in changes:
        heading = change.headings[-1] if change.headings else ""
        text = frames.quoting[change.kind].format(
            where=frames.where.format(heading), heading=heading, text=change.text
        )
        source = Source(change.file, change.page, " > ".join(change.headings))
        if spoken_words(joined := f"{turns[-1].text} {text}") <= MOST_WORDS:
            turns[-1] = Turn(joined, [*turns[-1].sources, source])
        else:
            turns.append(Turn(text, [source]))
    return turns
