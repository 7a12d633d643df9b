"""Turn a table into facts that can be read out one at a time, whatever format it came from."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from jumpseat.manual.document import Block, Kind
from jumpseat.manual.prose import bare_label, classify, labelled
from jumpseat.manual.table.cell import MAX_COLUMNS, Cell, Row, filled
from jumpseat.manual.table.shape import (
    end_of_label,
    has_keys,
    header_depth,
    is_group,
    is_step,
    parallel,
    stacked,
    trimmed,
)
from jumpseat.manual.table.wording import MOST_WORDS, Fact, worded

__all__ = ["MAX_COLUMNS", "MOST_WORDS", "Cell", "Fact", "Row", "facts"]


def facts(table: Sequence[Row]) -> Iterator[Block]:
    """Rows may differ in length; short ones are taken to end in empty cells."""
    rows = trimmed(table)
    if not rows:
        return
    if len(rows[0]) == 1:
        yield from _boxed_text([row[0] for row in rows])
        return
    title = ""
    if len(rows) > 1 and is_group(rows[0]):
        title, rows = filled(rows[0])[0].text, rows[1:]
    depth = header_depth(rows)
    head, body = rows[:depth], rows[depth:]
    headers = [stacked(column) for column in zip(*head, strict=True)] or [""] * len(rows[0])
    repeats = [_texts(row) for row in head]
    body = [row for row in body if _texts(row) not in repeats]
    records = [row for row in body if len(filled(row)) > 1]
    start = int(has_keys(headers, records))
    end = end_of_label(headers, records, start)
    title, group = (title, "") if head else ("", title)
    for above, row in pairwise([[], *body]):
        cells = filled(row)
        if is_group(row):
            group = cells[0].text
        elif (bare_label(cells[0].text) and not head) or len({*row}) == 1:
            yield from _boxed_text(cells)
        elif start and is_step(headers[0], cells):
            number = cells[0].text.strip(".)")
            yield Block(Kind.STEP, f"{number}. {cells[1].text}", cells[1].page)
        else:
            if (
                row[0].strong
                and above
                and above[0].lines
                and not (above[0].strong or is_group(above))
            ):
                group = ""  # a name in bold, as that of the group was, stands outside it
            for part in parallel(row[start:], end - start):
                yield from worded(
                    [title, group], headers[start:], part, end - start, cells[-1].page
                )


def _texts(row: Row) -> list[str]:
    return [cell.text for cell in row]


def _boxed_text(cells: Row) -> Iterator[Block]:
    """A table of one column is a frame around ordinary paragraphs, often a notice."""
    label = None
    for cell in dict.fromkeys(cells):
        for line in cell.lines:
            if word := bare_label(line):
                label = word
            else:
                block = classify(line, cell.page)
                yield labelled(label, block) if label else block
