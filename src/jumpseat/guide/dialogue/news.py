"""The answer to "What's new?": the changes since the previous edition, a short turn at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.changes import Change, Kind
from jumpseat.guide.answer import Source
from jumpseat.text.languages import LANGUAGES
from jumpseat.text.languages.base import NewsTemplates
from jumpseat.text.length import spoken_words

MOST_WORDS = 60


@dataclass(frozen=True)
class Turn:
    text: str
    sources: list[Source]


def whats_new(changes: Sequence[Change], language: str) -> list[Turn]:
    """The first turn says how much changed. Each names its section, so that it stands alone."""
    if not changes:
        return []
    templates = LANGUAGES[language].news
    count = len({change.headings for change in changes})
    turns = [Turn(templates.summaries[count > 1].format(count), [])]
    for change in changes:
        source, last = Source(change.file, change.page, " > ".join(change.headings)), turns[-1]
        again = bool(last.sources) and last.sources[-1].section == source.section
        joined = last.text + templates.space + _told(change, templates, again)
        if spoken_words(joined) <= MOST_WORDS:
            turns[-1] = Turn(joined, last.sources + [source] * (last.sources[-1:] != [source]))
        else:
            turns.append(Turn(_told(change, templates, again=False), [source]))
    return turns


def _told(change: Change, templates: NewsTemplates, again: bool) -> str:
    """A heading is cut short if the turn has no room for it."""
    pointing = templates.pointing.get(change.kind, templates.pointing[Kind.ADDED])
    template = templates.quoting[change.kind] if change.text else pointing
    # A single word, such as "Front", needs the heading above it.
    short = bool(change.headings) and spoken_words(change.headings[-1]) < 2
    heading = ", ".join(change.headings[-1 - short :])
    while True:
        where = templates.under.format(heading) if heading else templates.no_heading
        text = template.format(
            where=templates.same_heading if again else where, heading=heading, text=change.text
        )
        if spoken_words(text) <= MOST_WORDS or not heading:
            return text
        heading = (
            heading[:200].rpartition(" ")[0] if " " in heading else heading[: len(heading) // 2]
        )
