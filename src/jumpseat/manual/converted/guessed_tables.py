"""Reading a table that a converter guessed from the gaps between words, and may have got wrong."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from jumpseat.manual.converted.flat_tables import (
    add_units,
    is_value,
    names_units,
    report_lost_table,
)
from jumpseat.manual.converted.reflow import Line
from jumpseat.manual.outline import Element
from jumpseat.manual.prose import clean
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import TableCell, table_to_blocks

_GLUED_MARKS = re.compile(r"(?<=[a-z]{3})(?:[a-z]\))+")  # of footnotes, as in "weighta)b)"


def read_guessed_table(
    grid: Sequence[Sequence[str]], above: str, page: int | None, source: SourceFile
) -> Iterator[Line | Element]:
    """Yields facts, or plain lines if the rows cut through cells. `above` is the line before."""
    source.check_columns(max(map(len, grid), default=0))
    texts = [_remove_marks([clean(text) for text in row]) for row in grid]
    if len(texts) < 2 or any(_is_cut(text) for row in texts for text in row):
        cells = [text for row in texts for text in row if any(map(str.isalnum, text))]
        values = sum(map(is_value, cells))
        if values:
            report_lost_table(source, page)
        if 3 * values <= len(cells):  # it is prose in columns; pieces of figures would mislead
            yield from (Line(text, page) for text in cells)
        return
    has_header = not (texts[0] and is_value(texts[0][-1]))  # or else that was left outside
    for row in texts if not has_header and names_units(above) else ():
        row[-1:] = (add_units(text, above) for text in row[-1:])
    rows = [
        [TableCell((text,) if text else (), strong=has_header and not y, page=page) for text in row]
        for y, row in enumerate(texts)
    ]
    _merge_names(rows[has_header:])
    yield from table_to_blocks(rows)


def _remove_marks(row: list[str]) -> list[str]:
    """Removes footnote marks. What follows them belongs in the next cell, if that is empty."""
    for x, text in enumerate(row):
        if "(" not in text:
            row[x], *rest = _GLUED_MARKS.split(text, maxsplit=1)
            if rest and row[x + 1 : x + 2] == [""]:
                row[x + 1] = rest[0]
            elif rest:
                row[x] = f"{row[x]} {rest[0]}".strip()
    return row


def _is_cut(text: str) -> bool:
    return text.count("(") > text.count(")") or (
        text.endswith(("-", "‐")) and text[-2:-1].isalpha()
    )


def _merge_names(rows: Sequence[list[TableCell]]) -> None:
    """Extends a name in the first column over its rows, where the second column starts again."""
    if any(len(row) < 3 for row in rows):
        return
    starts = [0]
    seen: set[str] = set()
    for y, row in enumerate(rows):
        if row[1].text in seen:
            starts.append(y)
            seen.clear()
        seen.add(row[1].text)
    groups = [rows[start:end] for start, end in pairwise([*starts, len(rows)])]
    names = [[row[0] for row in group if row[0].lines] for group in groups]
    if len(groups) > 1 and all(len(found) == 1 for found in names):
        for group, (name,) in zip(groups, names, strict=True):
            for row in group:
                row[0] = name
