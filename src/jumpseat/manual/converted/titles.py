"""Finding the headings among plain lines, and telling them from the entries of a bare list."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from jumpseat.manual.converted.margins import count_columns
from jumpseat.manual.converted.reflow import Paragraph, is_cut_off
from jumpseat.manual.cues import ARROWS, is_dangling, looks_like_order
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.figures import parse_caption
from jumpseat.manual.outline import Heading
from jumpseat.manual.prose import ends_sentence, is_cjk, parse_bare_label, starts_block

_CLAUSE = re.compile(f"[。，；{ARROWS}]|: |：")
_SCOPE = re.compile(r"(?:Applicable|Applies|Valid|Gilt) (?:only |nur )?(?:in|to|for|für) ")
_MAX_COLUMNS, _MAX_MISSED_COLUMNS = 60, 85
_CAPITALS_LEVEL, _PLAIN_LEVEL = 3, 4
_MIN_MARKED = 5  # headings in a file, from which it is trusted to mark most of them


def mark_titles(paragraphs: list[Paragraph]) -> None:
    """Gives a level to each paragraph that is a heading, and makes items of bare lists."""
    _move_scopes(paragraphs)
    levels = Counter(paragraph.level for paragraph in paragraphs if paragraph.level)
    listed = {p.text[1:].strip() for p in paragraphs if p.text[:1] in tuple(ARROWS)}
    listed_levels = Counter(p.level for p in paragraphs if p.level and p.text in listed)
    for paragraph in paragraphs:
        if paragraph.level:
            paragraph.text = paragraph.text.lstrip("–-:, ")  # an icon stood before the dash
    is_marked = levels.total() >= _MIN_MARKED
    has_chapters = any(isinstance(paragraph.element, Heading) for paragraph in paragraphs)
    longest = _MAX_MISSED_COLUMNS if is_marked else _MAX_COLUMNS
    for short, group in groupby(
        range(len(paragraphs)), lambda at: _is_title(paragraphs[at], longest)
    ):
        places = list(group)
        if not short:
            continue
        run = [paragraphs[at] for at in places]
        before = paragraphs[max(0, places[0] - 1)]
        after = next(iter(paragraphs[places[-1] + 1 : places[-1] + 2]), Paragraph(""))
        if parse_bare_label(before.text):
            continue  # the notice's topic
        if not is_marked:
            count = _count_titles(run, before, after)
            for title in run[len(run) - count :]:
                title.level = (
                    _CAPITALS_LEVEL
                    if _is_in_capitals(title.text) and not has_chapters
                    else _PLAIN_LEVEL
                )
        else:
            in_list = any(
                p.text.endswith(":") for p in paragraphs[max(0, places[0] - 5) : places[0]]
            )
            count = _count_missed_titles(run, before, after, listed)
            if in_list and run[-1].text not in listed:
                continue
            usual = listed_levels if count and run[-1].text in listed else levels
            for title in run[len(run) - count :]:
                title.level = after.level or max(usual or levels, key=lambda level: usual[level])
    for bare, entries in groupby(paragraphs, _is_bare_entry):
        run = list(entries)
        for entry in run if bare and len(run) > 1 else ():
            entry.element = Block(BlockKind.ITEM, entry.text, entry.page)


def _is_bare_entry(paragraph: Paragraph) -> bool:
    """Whether a paragraph is no whole sentence, as an entry of a list that lost its bullets is."""
    text = paragraph.text
    if (
        paragraph.level
        or paragraph.element
        or not text
        or starts_block(text)
        or parse_caption(text)
    ):
        return False
    return text[0].islower() or not (ends_sentence(text) or paragraph.wrapped)


def _count_titles(run: Sequence[Paragraph], before: Paragraph, after: Paragraph) -> int:
    """Returns how many short lines at the end of a run are headings. More than three are a list."""
    is_cell = count_columns(after.text) < 20 and not (
        ends_sentence(after.text) or starts_block(after.text)
    )
    if is_cell and not (after.element or after.level or parse_caption(after.text)):
        return 0
    if before.text.endswith(":") and not run[-1].apart:
        return 0
    return 1 if len(run) > 3 else len(run)


def _count_missed_titles(
    run: Sequence[Paragraph], before: Paragraph, after: Paragraph, listed: set[str]
) -> int:
    """Like `_count_titles`, but asks for more, since a converter has marked most headings."""
    between_tables = before.element and after.element and len(run) == 1
    heads_prose = after.fill > 0.7 or parse_caption(after.text) or between_tables
    if run[-1].text in listed and heads_prose:
        return 1
    closed = before.level or before.element or before.text[-1:] in ".!"
    if len(run) > 2 or not closed or looks_like_order(run[-1].text):
        return 0
    return len(run) if heads_prose or (after.level and not before.level and len(run) < 2) else 0


def _move_scopes(paragraphs: list[Paragraph]) -> None:
    """Moves a line such as "Applies to Canada" from above a heading to below it."""
    for at in reversed(range(len(paragraphs) - 1)):
        scope, after = paragraphs[at : at + 2]
        if _SCOPE.match(scope.text) and not ends_sentence(scope.text) and not scope.wrapped:
            scope.text += "."
            scope.level, scope.apart = 0, True
            if after.level or _is_title(after):
                paragraphs[at : at + 2] = after, scope


def _is_title(paragraph: Paragraph, longest: int = _MAX_COLUMNS) -> bool:
    text = paragraph.text
    if paragraph.level or paragraph.element or paragraph.wrapped or not text or text[0].islower():
        return False
    if count_columns(text) > longest or 2 * sum(map(str.isalpha, text)) < len(text):
        return False
    if is_cut_off(text) or is_dangling(text) or _CLAUSE.search(text) or text[-1] == ",":
        return False
    has_value = any(word[0].isdigit() for word in text.split()[1:][-2:])
    return not (ends_sentence(text) or starts_block(text) or has_value or parse_caption(text))


def _is_in_capitals(text: str) -> bool:
    has_word = any(word.isalpha() and len(word) > 3 for word in text.split())
    return text.isupper() and has_word and not any(map(is_cjk, text))
