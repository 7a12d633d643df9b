"""Turning table grids into rows of text, and joining a table that spans columns or pages."""

import re
from collections.abc import Sequence
from dataclasses import replace

from jumpseat.manual.pdf.dehyphenation import Dehyphenator
from jumpseat.manual.pdf.page import GridCell, TableGrid, group_rows, merge_texts
from jumpseat.manual.pdf.paragraphs import group_paragraphs
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.pdf.spans import group_spans
from jumpseat.manual.table import TableCell, TableRow

_DIGITS = re.compile(r"\d[\d.,]*")


def read_rows(
    grid: TableGrid, page: int, dehyphenator: Dehyphenator, leading: float
) -> list[TableRow]:
    cells = {
        id(grid_cell): _read_cell(grid_cell, page, dehyphenator, leading)
        for grid_cell in grid.cells
    }
    if grid.ocr:  # which misjudges the weight of a word or two
        head = [cells[id(cell)] for cell in grid.rows[0]]
        names = [cells[id(row[0])].strong for row in grid.rows[1:]]
        if any(cell.strong for cell in head) and 2 * sum(names) < len(names):
            cells |= {id(cell): replace(cells[id(cell)], strong=True) for cell in grid.rows[0]}
    return [[cells[id(grid_cell)] for grid_cell in row] for row in grid.rows]


def _read_cell(
    grid_cell: GridCell, page: int, dehyphenator: Dehyphenator, leading: float
) -> TableCell:
    pictures = tuple(grid_cell.pictures)
    if not grid_cell.texts:
        return TableCell(page=page, pictures=pictures)
    if all(word.height > 1.5 * word.width < 1.6 * word.size for word in grid_cell.texts):
        texts = sorted(grid_cell.texts, key=lambda word: word.order)  # set on its side
        joined = dehyphenator.join(t.text for t in texts)
        return TableCell((joined,), all(t.bold for t in texts), page, pictures)
    texts = [merge_texts(row) for row in group_rows(group_spans(grid_cell.texts))]
    # Measured from the cell's own edges, so that centred text has the same room as flush text.
    padding = min(6.0, min(text.left for text in texts) - grid_cell.left)
    lines = [TextLine(text, text.left + grid_cell.width - 2 * padding, page) for text in texts]
    shapes = {_DIGITS.sub("0", text.text) for text in texts}
    if len(shapes) == 1 and "0" in shapes.pop():  # a stack of like values
        groups = [[line] for line in lines]
    else:
        groups = list(group_paragraphs(lines, leading))
    joins = (dehyphenator.join(line.text.text for line in group) for group in groups)
    return TableCell(tuple(filter(None, joins)), all(text.bold for text in texts), page, pictures)


def is_continuation(
    upper: TableGrid, upper_rows: Sequence[TableRow], lower: TableGrid, rows: Sequence[TableRow]
) -> bool:
    """Whether a table at the top of a column continues the one that ended the previous column."""
    if (before := _get_tagged_table(upper)) and (after := _get_tagged_table(lower)):
        return before is after
    if len(upper.rows[0]) != len(lower.rows[0]):
        return False
    heads = [cell for cell in dict.fromkeys(rows[0]) if cell.lines]
    if len(heads) > 1 and all(cell.strong for cell in heads):
        return [cell.text for cell in rows[0]] == [cell.text for cell in upper_rows[0]]
    return abs(upper.width - lower.width) < 0.2 * upper.width


def _get_tagged_table(grid: TableGrid) -> object:
    tags = (word.tag for cell in grid.cells for word in cell.texts)
    return next((tag.cell.table for tag in tags if tag and tag.cell), None)


def append_continuation(rows: list[TableRow], more: list[TableRow]) -> None:
    """Appends the rest of a table. A first row without a label belongs under the last label."""
    heads = [[cell.text for cell in row] for row in rows[:3]]
    while more and [cell.text for cell in more[0]] in heads:
        more = more[1:]
    if (
        more
        and not (more[0][0].lines or more[0][0].pictures)
        and not any(cell.strong for cell in more[0])
    ):
        blank, label = more[0][0], rows[-1][0]
        more = [[label if cell is blank else cell for cell in row] for row in more]
    rows += more
