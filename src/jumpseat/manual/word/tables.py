"""A Word table as rows of `TableCell`, also one that is nested or is only typed with tabs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.prose import clean, parse_bare_label, starts_block
from jumpseat.manual.table import MAX_COLUMNS, TableCell, TableRow, table_to_blocks
from jumpseat.manual.word.content import (
    Content,
    WordCell,
    WordFigure,
    WordParagraph,
    WordTable,
    WordTextBox,
)
from jumpseat.manual.word.figures import attach_captions
from jumpseat.manual.word.lines import split_lines

_MIN_TYPED_COLUMNS = 3  # a name and one value read well as a line
_MAX_SYMBOL_NAME = 30


def read_table(table: WordTable) -> Iterator[Block]:
    return table_to_blocks(list(_make_rows(table)))


def is_layout(table: WordTable) -> bool:
    """Whether a table only arranges or frames ordinary text and other tables."""
    if all(len({*row}) == 1 for row in table.rows):
        return True
    cells = list_cells(table)
    written = {cell: _list_written(cell.content) for cell in cells}
    for cell, paragraphs in written.items():
        if paragraphs[1:] and paragraphs[0].heading_level is not None and not cell.is_header:
            return True
    holders = {cell for cell in cells if any(isinstance(i, WordTable) for i in cell.content)}
    if len(table.rows) == 1:
        return bool(holders) or any(p.label for each in written.values() for p in each)
    # In a table of data, another cell of the row says what the inner table is about.
    rows = (row for row in table.rows if holders.intersection(row))
    return bool(holders) and not any(written[cell] for row in rows for cell in {*row} - holders)


def _list_written(content: list[Content]) -> list[WordParagraph]:
    return [item for item in content if isinstance(item, WordParagraph) and clean(item.text)]


def list_cells(table: WordTable) -> list[WordCell]:
    return list(dict.fromkeys(cell for row in table.rows for cell in row))


def list_cell_texts(content: list[Content]) -> list[str]:
    """Returns the content as lines, each with any number or bullet of its list."""
    lines: list[str] = []
    for item in content:
        if isinstance(item, WordParagraph):
            own = split_lines(item)
            if item.label and not parse_bare_label(clean(item.label.text)):
                number = item.label.number
                sign = "•" if number is None else f"{number}."
                # A cell may hold nothing but its automatic number, or a bullet as a tick.
                own[:1] = [f"{sign} {own[0]}"] if own else [clean(item.label.text)]
            lines += own
        elif isinstance(item, WordTextBox):
            lines += list_cell_texts(item.content)
        elif isinstance(item, WordTable):
            lines += (b.text for b in read_table(item) if b.kind is not BlockKind.FIGURE)
    return list(filter(None, lines))


def find_typed_tables(content: list[Content]) -> Iterator[Content]:
    """Turns each run of lines that tabs divide into as many columns into a table."""
    for width, run in groupby(content, lambda item: len(_split_at_tabs(item))):
        items = list(run)
        if _MIN_TYPED_COLUMNS <= width <= MAX_COLUMNS and items[1:]:
            yield WordTable([[WordCell([part]) for part in _split_at_tabs(item)] for item in items])
        else:
            yield from items


def _split_at_tabs(item: Content) -> list[WordParagraph]:
    if not isinstance(item, WordParagraph) or item.label or item.heading_level is not None:
        return []
    if item.symbols or "\n" in item.text or starts_block(clean(item.text)):
        return []
    parts = re.split(r"\t[\t ]*", item.text.rstrip())
    return [replace(item, text=part) for part in parts] if parts[1:] else []


def _make_rows(table: WordTable) -> Iterator[TableRow]:
    """Yields the rows. One that holds a table is repeated for each fact of that table."""
    cells = {cell: _make_cell(cell) for cell in list_cells(table)}
    shown = {own.lines for own, _ in cells.values()}
    # Word's check box is ticked with a cross. Beside real ticks, a crossed box means no.
    boxes = {("☑",): "✓", ("☐",): "✗", ("☒",): "✗" if shown & {("☑",), ("✓",)} else "✓"}
    for cell, (own, facts) in cells.items():
        if own.lines in boxes:
            cells[cell] = replace(own, lines=(boxes[own.lines],)), facts
    for row in table.rows:
        outer = [cells[cell][0] for cell in row]
        nested = [cells[cell] for cell in dict.fromkeys(row) if cells[cell][1]]
        if not nested:
            yield outer
        blank = {own: TableCell() for own, _ in nested}
        for own, facts in nested:
            for fact in facts:
                lines = own.lines + (fact.text,) * (fact.kind is not BlockKind.FIGURE)
                filled = TableCell(lines, pictures=own.pictures + fact.pictures)
                yield [filled if cell is own else blank.get(cell, cell) for cell in outer]


def _make_cell(cell: WordCell) -> tuple[TableCell, list[Block]]:
    """Returns the cell without the tables in it, and their facts."""
    content = list(_iter_unframed(cell.content))
    facts = [fact for item in content if isinstance(item, WordTable) for fact in read_table(item)]
    content = [item for item in content if not isinstance(item, WordTable)]
    paragraphs = [item for item in content if isinstance(item, WordParagraph)]
    symbols = [symbol for paragraph in paragraphs for symbol in paragraph.symbols]
    pictures = *symbols, *(item.picture for item in content if isinstance(item, WordFigure))
    lines = list_cell_texts(content) or _list_names(symbols)
    written = _list_written(content)
    bold = bool(written) and all(p.bold_size or p.heading_level is not None for p in written)
    return TableCell(tuple(lines), cell.is_header or bold, pictures=pictures), facts


def _iter_unframed(content: list[Content]) -> Iterator[Content]:
    for item in attach_captions(content):
        if isinstance(item, WordTextBox):
            yield from _iter_unframed(item.content)
        elif isinstance(item, WordTable) and is_layout(item):
            for cell in list_cells(item):
                yield from _iter_unframed(cell.content)
        else:
            yield item


def _list_names(symbols: list[Picture]) -> list[str]:
    """Returns the short alternative texts, which stand for a tick or a lamp that is a picture."""
    return [symbol.caption for symbol in symbols if 0 < len(symbol.caption) <= _MAX_SYMBOL_NAME]
