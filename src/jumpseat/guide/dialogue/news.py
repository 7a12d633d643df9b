"""The answer to "What's new?": the changes since the previous edition, in short turns."""

from collections.abc import Sequence

from jumpseat.bundle.changes import Change, ChangeKind
from jumpseat.guide.answer import Source
from jumpseat.guide.dialogue.script import ScriptTurn
from jumpseat.text.languages import LANGUAGES
from jumpseat.text.languages.base import NewsTemplates
from jumpseat.text.length import spoken_words

MAX_TURN_WORDS = 60


def summarize_changes(changes: Sequence[Change], language: str) -> tuple[ScriptTurn, ...]:
    """Splits the changes into turns, of which the first also says how many sections changed.

    Each turn names its section, so that it makes sense alone.
    """
    if not changes:
        return ()
    templates = LANGUAGES[language].news
    count = len({change.headings for change in changes})
    turns = [ScriptTurn(templates.summaries[count > 1].format(count))]
    for change in changes:
        source, last = Source(change.file, change.page, " > ".join(change.headings)), turns[-1]
        same_section = bool(last.sources) and last.sources[-1].section == source.section
        joined = last.text + templates.space + _describe_change(change, templates, same_section)
        if spoken_words(joined) <= MAX_TURN_WORDS:
            turns[-1] = ScriptTurn(joined, sources=tuple(dict.fromkeys([*last.sources, source])))
        else:
            turns.append(
                ScriptTurn(
                    _describe_change(change, templates, same_section=False), sources=(source,)
                )
            )
    return tuple(turns)


def _describe_change(change: Change, templates: NewsTemplates, same_section: bool) -> str:
    """Words one change, and shortens its heading if the turn has no room for it."""
    pointing = templates.pointing.get(change.kind, templates.pointing[ChangeKind.ADDED])
    template = templates.quoting[change.kind] if change.text else pointing
    # A single word, such as "Front", needs the heading above it.
    short = bool(change.headings) and spoken_words(change.headings[-1]) < 2
    heading = ", ".join(change.headings[-1 - short :])
    while True:
        where = templates.under.format(heading) if heading else templates.no_heading
        text = template.format(
            where=templates.same_heading if same_section else where,
            heading=heading,
            text=change.text,
        )
        if spoken_words(text) <= MAX_TURN_WORDS or not heading:
            return text
        heading = (
            heading[:200].rpartition(" ")[0] if " " in heading else heading[: len(heading) // 2]
        )
