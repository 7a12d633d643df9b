"""The answer to "What's new?": the changes since the previous edition, a short turn at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.changes import Change, Kind
from jumpseat.bundle.text import spoken_words
from jumpseat.guide.answer import Source

MOST_WORDS = 60


@dataclass(frozen=True)
class Turn:
    text: str
    sources: list[Source]


@dataclass(frozen=True)
class _Frames:
    summaries: tuple[str, str]  # for one section, and for several
    under: str
    no_heading: str
    same_heading: str
    quoting: dict[Kind, str]
    pointing: dict[Kind, str]  # for a change with no text; ADDED serves the kinds not named
    space: str = " "


_FRAMES = {
    "en": _Frames(
        ("This edition changes one section.", "This edition changes {} sections."),
        "Under {}",
        "In the manual",
        "Also",
        {
            Kind.WARNING: "{where}, take note that it now says: {text}",
            Kind.VALUE: "{where}, a value changed. It now says: {text}",
            Kind.NEW_SECTION: "There is a new section, {heading}: {text}",
            Kind.ADDED: "{where}, it now adds: {text}",
            Kind.REWORDED: "{where}, it now says: {text}",
            Kind.REMOVED: "{where}, it no longer says: “{text}” That was removed.",
        },
        {
            Kind.WARNING: "{where}, a long warning changed. Please read it.",
            Kind.NEW_SECTION: "There is a new section, {heading}.",
            Kind.ADDED: "{where}, more changed than I can read out.",
            Kind.REMOVED: "{where}, more text was removed.",
            Kind.REMOVED_SECTION: "The section {heading} was removed.",
        },
    ),
    "de": _Frames(
        ("Diese Ausgabe ändert einen Abschnitt.", "Diese Ausgabe ändert {} Abschnitte."),
        "Unter {}",
        "In der Anleitung",
        "Außerdem",
        {
            Kind.WARNING: "{where} ist jetzt zu beachten: {text}",
            Kind.VALUE: "{where} ist ein Wert neu: {text}",
            Kind.NEW_SECTION: "Neu ist der Abschnitt {heading}: {text}",
            Kind.ADDED: "{where} kam hinzu: {text}",
            Kind.REWORDED: "{where} heißt es jetzt: {text}",
            Kind.REMOVED: "{where} steht nicht mehr: „{text}“ Das wurde gestrichen.",
        },
        {
            Kind.WARNING: "{where} wurde eine lange Warnung geändert. Bitte lesen Sie sie.",
            Kind.NEW_SECTION: "Neu ist der Abschnitt {heading}.",
            Kind.ADDED: "{where} wurde mehr geändert, als ich vorlesen kann.",
            Kind.REMOVED: "{where} wurde weiterer Text gestrichen.",
            Kind.REMOVED_SECTION: "Der Abschnitt {heading} wurde gestrichen.",
        },
    ),
    "zh": _Frames(
        ("新版有一个章节有变化。", "新版有{}个章节有变化。"),
        "在“{}”中",
        "在手册中",
        "另外",
        {
            Kind.WARNING: "{where}，请注意现在的内容是：{text}",
            Kind.VALUE: "{where}，数值有变化，现在是：{text}",
            Kind.NEW_SECTION: "新增了章节“{heading}”：{text}",
            Kind.ADDED: "{where}，新增了：{text}",
            Kind.REWORDED: "{where}，现在的内容是：{text}",
            Kind.REMOVED: "{where}，不再有：“{text}”这句已删除。",
        },
        {
            Kind.WARNING: "{where}，一条较长的警告有变化，请阅读手册。",
            Kind.NEW_SECTION: "新增了章节“{heading}”。",
            Kind.ADDED: "{where}，还有较多变化，无法全部朗读。",
            Kind.REMOVED: "{where}，还删除了其他内容。",
            Kind.REMOVED_SECTION: "章节“{heading}”已删除。",
        },
        space="",
    ),
}


def whats_new(changes: Sequence[Change], language: str) -> list[Turn]:
    """The first turn says how much changed. Each names its section, so that it stands alone."""
    if not changes:
        return []
    frames = _FRAMES[language]
    count = len({change.headings for change in changes})
    turns = [Turn(frames.summaries[count > 1].format(count), [])]
    for change in changes:
        source, last = Source(change.file, change.page, " > ".join(change.headings)), turns[-1]
        again = bool(last.sources) and last.sources[-1].section == source.section
        joined = last.text + frames.space + _told(change, frames, again)
        if spoken_words(joined) <= MOST_WORDS:
            turns[-1] = Turn(joined, last.sources + [source] * (last.sources[-1:] != [source]))
        else:
            turns.append(Turn(_told(change, frames, again=False), [source]))
    return turns


def _told(change: Change, frames: _Frames, again: bool) -> str:
    """A heading is cut short if the turn has no room for it."""
    pointing = frames.pointing.get(change.kind, frames.pointing[Kind.ADDED])
    frame = frames.quoting[change.kind] if change.text else pointing
    # A single word, such as "Front", needs the heading above it.
    short = bool(change.headings) and spoken_words(change.headings[-1]) < 2
    heading = ", ".join(change.headings[-1 - short :])
    while True:
        where = frames.under.format(heading) if heading else frames.no_heading
        text = frame.format(
            where=frames.same_heading if again else where, heading=heading, text=change.text
        )
        if spoken_words(text) <= MOST_WORDS or not heading:
            return text
        heading = (
            heading[:200].rpartition(" ")[0] if " " in heading else heading[: len(heading) // 2]
        )
