"""Recovering a table of names and values whose cells a converter wrote one to a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from jumpseat.manual.converted.reflow import Paragraph
from jumpseat.manual.cues import ARROWS
from jumpseat.manual.prose import STEP, ends_sentence, parse_notice
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import TableCell, table_to_blocks
from jumpseat.manual.table.headers import UNIT
from jumpseat.text.units import UNITS

_WORD = re.compile(r"[^\W\d]{2,}")
_OPENS_WITH_FIGURE = re.compile(r"(?i:about |approx\w*\.? |ca\. |max\.? |min\.? |up to )?[-+−±]?\d")
_NUMBER = re.compile(r"[-+−]?\d[\d.,]*")
_MAX_CELL = 70  # characters
_MIN_LOOSE_VALUES = 3  # for a report; one or two are mostly a picture's callouts


def recover_tables(paragraphs: Sequence[Paragraph], source: SourceFile) -> Iterator[Paragraph]:
    """Replaces each run of cells by facts. Where a value's name is in doubt, it is reported."""
    for are_cells, group in groupby(paragraphs, _is_cell):
        run = list(group)
        values = [at for at, cell in enumerate(run) if _is_value(cell.text)] if are_cells else []
        end = values[-1] + 1 if values else 0
        while 0 < end < len(run) and UNIT.fullmatch(run[end].text):
            end += 1
        rows = _pair_cells([_make_cell(cell.text, cell.page) for cell in run[:end]])
        if rows:
            facts = [Paragraph(fact.text, element=fact) for fact in table_to_blocks(rows)]
            run[0:end] = [
                *facts,
                *(Paragraph("", figures=p.figures) for p in run[:end] if p.figures),
            ]
        elif len(values) >= _MIN_LOOSE_VALUES and run[0].page:
            source.problems.append(
                f"{source.name}, page {run[0].page}: a table has lost its rows and columns, so "
                "its values have no names. Write it as a table, or build from the PDF."
            )
        yield from run


def _is_cell(paragraph: Paragraph) -> bool:
    text = paragraph.text
    if paragraph.level or paragraph.element or paragraph.wrapped or not 0 < len(text) <= _MAX_CELL:
        return False
    if parse_notice(text) or STEP.match(text) or any(arrow in text for arrow in ARROWS):
        return False
    return not ends_sentence(text) or bool(UNIT.fullmatch(text))


def _is_value(text: str) -> bool:
    """Whether a cell holds figures and their units, with at most one other word."""
    figure = _OPENS_WITH_FIGURE.match(text)
    words = _WORD.findall(text, figure.end()) if figure else []
    return bool(figure) and sum(not (w in UNITS or UNIT.fullmatch(w)) for w in words) < 2


def _make_cell(text: str, page: int | None) -> TableCell:
    return TableCell((text,), page=page)


def _pair_cells(cells: Sequence[TableCell]) -> list[list[TableCell]]:
    """Returns the rows, if every value has one name. Several names may precede their values."""
    units = [cell for cell in cells if UNIT.fullmatch(cell.text)]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell.text)]
    names = [cell for cell in cells if cell not in units and not _is_value(cell.text)]
    if units and len(units) == len(numbers) and 0 < len(names) < 3:  # one row, under its units
        heads = [*(names[:-1] or [TableCell()]), *units]
        return [[TableCell(cell.lines, strong=True) for cell in heads], [names[-1], *numbers]]
    runs = [list(run) for _, run in groupby(cells, lambda cell: _is_value(cell.text))]
    if len(runs) < 2 or _is_value(cells[0].text):
        return []
    header: list[list[TableCell]] = []
    if len(runs) > 2 and len(runs[0]) == len(runs[1]) + 2:
        header = [[TableCell(cell.lines, strong=True) for cell in runs[0][:2]]]
        del runs[0][:2]
    groups = list(zip(runs[::2], runs[1::2], strict=False))
    if len(runs) % 2 or any(len(names) != len(values) for names, values in groups):
        return []
    rows = [list(pair) for names, values in groups for pair in zip(names, values, strict=True)]
    # Without a header or units, bare numbers are as likely to be callouts or page numbers.
    return [*header, *rows] if header or not numbers else []
