"""Reading an HTML table into rows of cells, and telling one that only lays out a page."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from jumpseat.manual.html.styles import read_attribute
from jumpseat.manual.html.text import BREAK, InlineReader, split_pictures
from jumpseat.manual.table import MAX_COLUMNS, TableCell, TableRow, table_to_blocks

_MAX_REPEATED = 200_000  # characters, since each row repeats a cell that is merged over it
_MAX_NESTED = 1000  # characters in a cell of data that holds a table


class TableReader:
    """Reads the tables of one page."""

    def __init__(self, inline: InlineReader) -> None:
        self.inline = inline
        self.source = inline.source

    def find_rows(self, node: LexborNode, depth: int) -> list[LexborNode]:
        """Returns a table's own rows, in the order in which they are shown."""
        self.source.check_nesting(depth)
        rows: list[LexborNode] = []
        for part in sorted(
            node.iter(), key=lambda part: (part.tag == "tfoot") - (part.tag == "thead")
        ):
            tag = self.inline.find_tag(part)
            if tag not in ("table", "caption"):
                rows += [part] if tag == "tr" else self.find_rows(part, depth + 1)
        return rows

    def find_cells(self, row: LexborNode) -> list[LexborNode]:
        return [node for node in row.iter() if self.inline.find_tag(node) in ("td", "th")]

    def is_layout(self, node: LexborNode, rows: list[LexborNode]) -> bool:
        """Whether a table arranges the page, and holds no data."""
        grid = [self.find_cells(row) for row in rows]
        cells = [cell for row in grid for cell in row]
        if not cells or read_attribute(node, "role") in ("presentation", "none"):
            return True
        if any(cell.css_first("h1, h2") is not None for cell in cells):
            return True
        outer = [cell for cell in cells if cell.css_first("table") is not None]
        if len(grid) < 2 or max(map(len, grid)) < 2:
            return bool(outer) or any(cell.css_first("ol") is not None for cell in cells)
        return not any(cell.tag == "th" for cell in cells) and any(
            len(cell.text()) > _MAX_NESTED for cell in outer
        )

    def read_rows(self, rows: list[LexborNode], depth: int) -> list[TableRow]:
        grid: list[TableRow] = []
        hanging: dict[int, tuple[TableCell, int]] = {}  # by column: a cell, and its last row
        for y, row in enumerate(rows):
            places = {x: cell for x, (cell, last) in hanging.items() if last >= y}
            x = 0
            for node in self.find_cells(row):
                cell = self.read_cell(node, depth)
                while x in places:
                    x += 1
                self.source.check_columns(x + 1)
                height = min(_read_span(node, "rowspan") or len(rows), len(rows) - y)
                if (height - 1) * len(cell.text) > _MAX_REPEATED:
                    raise self.source.error(
                        f"has a long cell merged over {height} rows. Move its text above the table."
                    )
                span = max(1, min(_read_span(node, "colspan"), MAX_COLUMNS - x))
                for column in range(x, x + span):
                    places[column] = cell
                    hanging[column] = cell, y + height - 1
                x += span
            grid.append([places.get(x) or TableCell() for x in range(max(places, default=-1) + 1)])
        return grid

    def read_cell(self, node: LexborNode, depth: int) -> TableCell:
        parts = [
            split_pictures(line) for line in "".join(self.read_content(node, depth)).split(BREAK)
        ]
        return TableCell(
            tuple(text for text, _ in parts if text),
            self.inline.find_tag(node) == "th"
            or _is_in_head(node)
            or is_all_inside(node, "b, strong"),
            pictures=tuple(self.inline.pictures[at].picture for _, found in parts for at in found),
        )

    def read_content(self, node: LexborNode, depth: int) -> Iterator[str]:
        """Yields a cell's text, in which each fact of an inner table is a line."""
        self.source.check_nesting(depth)
        if not node.is_element_node or node.css_first("table") is None:
            yield self.inline.read(node, depth)
        elif node.tag == "table":
            for block in table_to_blocks(self.read_rows(self.find_rows(node, depth), depth + 1)):
                is_short = len(block.text.split()) < 8
                yield f"{BREAK}{block.text.removesuffix('.' * is_short)}{BREAK}"
        else:
            for child in node.iter(include_text=True):
                yield from self.read_content(child, depth + 1)


def is_all_inside(node: LexborNode, selector: str) -> bool:
    """Whether all of the node's text is inside elements that match the selector."""
    inside = "".join(inner.text() for inner in node.css(selector))
    return bool(inside) and "".join(inside.split()) == "".join(node.text().split())


def read_integer(node: LexborNode, attribute: str, default: int) -> int:
    value = read_attribute(node, attribute)
    return int(value) if value.isdecimal() and len(value) < 10 else default


def _is_in_head(cell: LexborNode) -> bool:
    group = cell.parent.parent if cell.parent is not None else None
    return group is not None and group.tag == "thead"


def _read_span(node: LexborNode, attribute: str) -> int:
    return read_integer(node, attribute, read_integer(node, f"aria-{attribute}", 1))
