"""Turning a table of any format into facts, which are rows worded to be read out one at a time.

A reader passes rows of `cell`s to `table_to_blocks`. `structure` finds the header rows and label
columns, with the patterns in `headers`. `verbalize` words each row, and `english` makes it a full
sentence where that is safe. Later, `captions` puts the table's caption in front of each fact.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.prose import apply_label, classify, parse_bare_label
from jumpseat.manual.table.cell import MAX_COLUMNS, TableCell, TableRow, nonempty_cells
from jumpseat.manual.table.structure import (
    count_header_rows,
    find_first_value_column,
    has_key_column,
    is_group_row,
    is_step_row,
    merge_headers,
    split_parallel_lines,
    trim_table,
)
from jumpseat.manual.table.verbalize import MAX_FACT_WORDS, TableFact, verbalize_row

__all__ = ["MAX_COLUMNS", "MAX_FACT_WORDS", "TableCell", "TableFact", "TableRow", "table_to_blocks"]


def table_to_blocks(table: Sequence[TableRow]) -> Iterator[Block]:
    """Yields a table's facts, or its steps or paragraphs if that is what it holds.

    Rows may differ in length. Short ones are taken to end in empty cells. Each block has its row's
    pictures, and the pictures of a row that says nothing come last, as figures.
    """
    pictures: dict[frozenset[TableCell], dict[Picture, TableCell]] = defaultdict(dict)
    for row in table:  # rows are known by their cells with text, since trimming drops the others
        pictures[frozenset(nonempty_cells(row))] |= {p: cell for cell in row for p in cell.pictures}
    used: set[Picture] = set()
    for row, blocks in _read_rows(trim_table(table)):
        own = tuple(pictures[frozenset(nonempty_cells(row))])
        for block in blocks:
            used.update(own)
            yield replace(block, pictures=own)
    for found in pictures.values():
        for picture, cell in found.items():
            if picture not in used:
                yield Block(BlockKind.FIGURE, picture.caption, cell.page, pictures=(picture,))


def _read_rows(rows: Sequence[TableRow]) -> Iterator[tuple[TableRow, Iterable[Block]]]:
    """Yields each row that says something, with its blocks."""
    if not rows:
        return
    if len(rows[0]) == 1:
        for cell, block in _read_boxed_text([row[0] for row in rows]):
            yield [cell], [block]
        return
    title = ""
    if len(rows) > 1 and is_group_row(rows[0]):
        title, rows = nonempty_cells(rows[0])[0].text, rows[1:]
    depth = count_header_rows(rows)
    head, body = rows[:depth], rows[depth:]
    headers = [merge_headers(column) for column in zip(*head, strict=True)] or [""] * len(rows[0])
    repeats = [_cell_texts(row) for row in head]
    body = [row for row in body if _cell_texts(row) not in repeats]
    records = [row for row in body if len(nonempty_cells(row)) > 1]
    start = int(has_key_column(headers, records))
    end = find_first_value_column(headers, records, start)
    title, group = (title, "") if head else ("", title)
    for above, row in pairwise([[], *body]):
        cells = nonempty_cells(row)
        if is_group_row(row):
            group = cells[0].text
        elif (parse_bare_label(cells[0].text) and not head) or len({*row}) == 1:
            yield row, [block for _, block in _read_boxed_text(cells)]
        elif start and is_step_row(headers[0], cells):
            number = cells[0].text.strip(".)")
            yield row, [Block(BlockKind.STEP, f"{number}. {cells[1].text}", cells[1].page)]
        else:
            if (
                row[0].strong
                and above
                and above[0].lines
                and not (above[0].strong or is_group_row(above))
            ):
                group = ""  # a name in bold, as that of the group was, stands outside it
            for part in split_parallel_lines(row[start:], end - start):
                facts = verbalize_row(
                    [title, group], headers[start:], part, end - start, cells[-1].page
                )
                yield row, facts


def _cell_texts(row: TableRow) -> list[str]:
    return [cell.text for cell in row]


def _read_boxed_text(cells: TableRow) -> Iterator[tuple[TableCell, Block]]:
    """Reads cells that are only a frame around ordinary paragraphs, often a notice."""
    label = None
    for cell in dict.fromkeys(cells):
        for line in cell.lines:
            if word := parse_bare_label(line):
                label = word
            else:
                block = classify(line, cell.page)
                yield cell, apply_label(label, block) if label else block
