"""Making grids of the tables in a page's structure tags."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from jumpseat.manual.pdf.page import (
    BoundingBox,
    GridCell,
    PdfPage,
    TableGrid,
    TextBox,
    union_bounds,
)
from jumpseat.manual.pdf.structure_tree import TaggedCell, TaggedTable
from jumpseat.manual.pdf.tagged import group_by_tag


@dataclass
class _Column:
    """The horizontal extent of a column's text, and the rows that have some."""

    left: float
    right: float
    rows: set[int]

    def merge(self, other: "_Column") -> "_Column":
        left, right = min(self.left, other.left), max(self.right, other.right)
        return _Column(left, right, self.rows | other.rows)


class TaggedTableReader:
    """Moves the words of tagged tables into grids. It remembers columns from page to page."""

    def __init__(self) -> None:
        self.columns: dict[TaggedTable, list[_Column]] = defaultdict(list)

    def extract(self, page: PdfPage) -> None:
        words: dict[TaggedCell, list[TextBox]] = defaultdict(list)
        for tag, texts in group_by_tag(page.texts):
            if tag.cell:
                words[tag.cell] += (replace(t, bold=t.bold or tag.cell.header) for t in texts)
        page.texts = [word for word in page.texts if not (word.tag and word.tag.cell)]
        for table, group in groupby(words, key=lambda cell: cell.table):
            cells = {cell: GridCell(*union_bounds(words[cell]), words[cell]) for cell in group}
            if table.ragged:
                self._align_cells(table, cells)
            page.grids.append(_make_grid(table, cells, page.rules))

    def _align_cells(self, table: TaggedTable, cells: dict[TaggedCell, GridCell]) -> None:
        """Finds each cell's column by its position, since Chromium leaves empty cells untagged."""
        own = [_Column(b.left, b.right, {c.row}) for c, b in cells.items() if c.columns == 1]
        columns: list[_Column] = []
        for column in sorted(self.columns[table] + own, key=lambda column: column.left):
            if columns and column.left < columns[-1].right:
                column = column.merge(columns.pop())
            columns.append(column)
        while len(columns) > table.width:  # a centred header need not overlap its values
            pairs = enumerate(pairwise(columns))
            gaps = [(b.left - a.right, x) for x, (a, b) in pairs if not a.rows & b.rows]
            if not gaps:
                break
            x = min(gaps)[1]
            columns[x : x + 2] = [columns[x].merge(columns[x + 1])]
        self.columns[table] = columns
        for cell, box in cells.items():
            fits = [
                (
                    max(0.0, first.left - box.left) + max(0.0, box.right - last.right),
                    min(abs(first.left - box.left), abs((first.left + last.right) / 2 - box.x)),
                    x,
                )
                for x, (first, last) in enumerate(
                    zip(columns, columns[cell.columns - 1 :], strict=False)
                )
            ]
            cell.column = min(fits)[2] if fits else cell.column


def _make_grid(
    table: TaggedTable, cells: dict[TaggedCell, GridCell], rules: list[BoundingBox]
) -> TableGrid:
    """Lays out the cells. Each is as wide as the table, so a symbol anywhere in a row is in it."""
    bounds = BoundingBox(*union_bounds(list(cells.values())))
    borders = [r for r in rules if r.width > 20 and r.is_near(bounds, 8)]
    left, _, right, _ = union_bounds([bounds.grow(4), *borders])
    width = max(table.width, *(cell.column + cell.columns for cell in cells))
    rows: dict[int, list[GridCell]] = {
        y: [GridCell(left, 0, left, 0) for _ in range(width)]
        for y in sorted({cell.row for cell in cells})
    }
    for cell, box in cells.items():
        box.left, box.top, box.right, box.bottom = left, box.top - 3, right, box.bottom + 3
        for y in range(cell.row, cell.row + cell.rows):
            if y in rows:
                rows[y][cell.column : cell.column + cell.columns] = [box] * cell.columns
    return TableGrid(left, bounds.top, right, bounds.bottom, list(rows.values()))
