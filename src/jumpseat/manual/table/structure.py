"""Table structure recognition: which rows and columns are headers, labels and values."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from jumpseat.manual.table.cell import TableCell, TableRow, is_measure, nonempty_cells
from jumpseat.manual.table.english import head_noun
from jumpseat.manual.table.headers import (
    FUSE_HEADER,
    GENERIC_HEADER,
    HEADER_WITH_UNIT,
    KEY_HEADER,
    NAMING_HEADER,
    QUANTITY,
)

_MAX_LABEL_CHARACTERS = 120


def trim_table(table: Sequence[TableRow]) -> list[TableRow]:
    """Drops the rows and columns that have no text of their own, such as those of icons."""
    width = max(map(len, table), default=0)
    rows = [
        [*row, *(TableCell() for _ in range(width - len(row)))]
        for row in table
        if nonempty_cells(row)
    ]
    rows = [row for row, _ in groupby(rows)]
    keep = [
        x
        for x in range(width)
        if any(row[x].lines and (x == 0 or row[x] is not row[x - 1]) for row in rows)
    ]
    return [[row[x] for x in keep] for row in rows]


def count_header_rows(rows: Sequence[TableRow]) -> int:
    """Returns how many rows at the top name the columns."""
    if len(rows) < 2 or not _is_header(rows[0], rows[1:]):
        return 0
    depth = 1
    while depth < min(len(rows) - 1, 5) and _is_subheader(
        rows[depth - 1], rows[depth], rows[depth + 1 :]
    ):
        depth += 1
    return depth


def _is_header(row: TableRow, body: Sequence[TableRow]) -> bool:
    words = [cell.text for cell in nonempty_cells(row)]
    if any(len(word) > _MAX_LABEL_CHARACTERS for word in words):
        return False
    if not all(cell.strong for other in body for cell in nonempty_cells(other)):
        marked = [cell.strong for cell in nonempty_cells(row)]
        if any(marked):
            return all(marked)
    if any(word[0].isdigit() or not 1 < len(word) <= 30 or word[-1] == "." for word in words[1:]):
        return False
    if words[0][0].isdigit() or not 1 < len(words[0]) <= 30:
        return False
    over_numbers = len(row) > 2 and any(cell.text[:1].isdigit() for cell in body[0])
    over_ticks = any(cell.text in ("✓", "✔", "✗") for other in body for cell in other)
    over_sentences = all(len(other[-1].text) > 40 for other in body) and len(words[-1]) < 20
    named = words[0].lower() in ("item", "part", "parameter", "component", "step")
    return (
        named
        or over_numbers
        or over_ticks
        or over_sentences
        or any(map(_is_heading_word, words[1:]))
    )


def _is_heading_word(text: str) -> bool:
    return bool(GENERIC_HEADER.fullmatch(text) or HEADER_WITH_UNIT.fullmatch(text))


def _is_subheader(upper: TableRow, lower: TableRow, body: Sequence[TableRow]) -> bool:
    """Whether the second row divides a merged header of the first, or is a header itself."""
    own = [cell for cell in nonempty_cells(lower) if cell not in upper]
    if len(own) < 2:
        return False
    divides = any(
        a is b and a.lines and c is not d
        for (a, b), (c, d) in zip(pairwise(upper), pairwise(lower), strict=True)
    )
    worded = not any(cell.text[0].isdigit() for cell in own)
    over_numbers = 2 * sum(row[-1].text[:1].isdigit() for row in body) > len(body)
    if worded and (lower[0] is upper[0] or (divides and over_numbers and lower[-1] in own)):
        return True
    hangs_down = lower[0] is upper[0] or not lower[0].lines
    return (divides and hangs_down) or (
        all(cell.strong for cell in own) and (divides or hangs_down)
    )


def merge_headers(column: TableRow) -> str:
    """Returns one name for a column's stack of header cells."""
    names = [cell.text.rstrip(": ") for cell in nonempty_cells(column)]
    names = [name for name in names if not GENERIC_HEADER.fullmatch(name)] or names[-1:]
    if len(names) == 2 and QUANTITY.fullmatch(head_noun(names[0])) and names[1][0].isalpha():
        names.reverse()  # "Front Pressure (bar)"
    return (" / " if names and names[-1][:1].isdigit() else " ").join(names)


def is_group_row(row: TableRow) -> bool:
    """Whether a row is a subheading for the rows below it."""
    cells = nonempty_cells(row)
    if len(cells) != 1 or len(cells[0].text) > 60 or cells[0].text.endswith("."):
        return False
    return (cells[0].strong or row[0] is row[-1]) and not cells[0].text.isdigit()


def has_key_column(headers: Sequence[str], records: Sequence[TableRow]) -> bool:
    """Whether the first column only counts rows, or points into a picture: 1, 2, 3 or A, B, C."""
    header = headers[0]
    keys = [cell.text.strip(".()") for cell in nonempty_cells([row[0] for row in records])]
    if not keys or not KEY_HEADER.fullmatch(header):
        return False
    if header and any(map(FUSE_HEADER.fullmatch, headers)):
        return False  # a fuse is found by its number
    if all(key.isdecimal() and len(key) < 4 for key in keys):
        order = list(map(int, keys))
    elif all(len(key) == 1 for key in keys):
        order = list(map(ord, keys))
    else:
        return False
    return bool(header) or 2 * sum(b == a + 1 for a, b in pairwise(order)) >= len(order)


def is_step_row(header: str, cells: TableRow) -> bool:
    if len(cells) != 2 or not cells[0].text.strip(".)").isdecimal():
        return False
    return header.lower() == "step" or (
        not header and "." in cells[1].text[20:] + cells[1].text[-1]
    )


def find_first_value_column(headers: Sequence[str], records: Sequence[TableRow], start: int) -> int:
    """Returns the first column that holds values, after those that together name a row."""
    for x in range(start + 1, len(headers) - 1):
        column = nonempty_cells([row[x] for row in records])
        numeric = 2 * sum(cell.text[0].isdigit() for cell in column) > len(column)
        shares_cells = any(row[x] is row[x - 1] and row[x] is not row[-1] for row in records)
        shares_header = headers[x] == headers[x - 1] and any(
            a[x - 1] is b[x - 1] for a, b in pairwise(records)
        )
        names = NAMING_HEADER.fullmatch(headers[x]) or shares_cells or shares_header
        if not names or numeric or any(len(cell.text) > _MAX_LABEL_CHARACTERS for cell in column):
            return x
    return max(start + 1, len(headers) - 1)


def split_parallel_lines(row: TableRow, labels: int) -> list[TableRow]:
    """Splits "Front / Rear | 40 in / 37 in" into a row for the front and a row for the rear."""
    count = max(len(cell.lines) for cell in row)
    names, values = (
        [c for c in cells if len(c.lines) > 1] for cells in (row[:labels], row[labels:])
    )
    if not names or not values:
        return [row]
    if all(len(cell.lines) == len(values[0].lines) for cell in values) and len(names) == 1:
        first, *rest = names[0].lines
        if len(rest) == len(values[0].lines) and first.endswith(":"):
            titled = TableCell(tuple(f"{first[:-1]}, {line}" for line in rest))
            return split_parallel_lines(
                [titled if cell is names[0] else cell for cell in row], labels
            )
    if (
        any(len(cell.lines) != count for cell in names + values)
        or any(line[0] == "(" or line[0].islower() for cell in names for line in cell.lines)
        or not any(all(map(is_measure, cell.lines)) for cell in values)
    ):
        return [row]
    split = {cell: [TableCell((line,)) for line in cell.lines] for cell in names + values}
    return [[split[cell][i] if cell in split else cell for cell in row] for i in range(count)]
