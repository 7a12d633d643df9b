"""Recovering a table of names and values whose cells a converter wrote one to a line."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from jumpseat.manual.converted.reflow import Paragraph
from jumpseat.manual.cues import ARROWS
from jumpseat.manual.prose import STEP, ends_sentence, parse_bare_label, parse_notice
from jumpseat.manual.source import SourceFile
from jumpseat.manual.table import TableCell, table_to_blocks
from jumpseat.manual.table.english import head_noun
from jumpseat.manual.table.headers import QUANTITY, UNIT
from jumpseat.text.units import UNITS

_WORD = re.compile(r"[^\W\d]{2,}")
_OPENS_WITH_FIGURE = re.compile(r"(?i:about |approx\w*\.? |ca\. |max\.? |min\.? |up to )?[-+−±]?\d")
_NUMBER = re.compile(r"[-+−]?\d[\d.,]*")
_AFTERTHOUGHT = re.compile(r"– \D")  # the second line of a name
_ASIDE = re.compile(r"\(.*?\)")
_MAX_CELL = 70  # characters
_MIN_LOOSE_VALUES = 3  # for a report; one or two are mostly a picture's callouts


def recover_tables(paragraphs: Sequence[Paragraph], source: SourceFile) -> Iterator[Paragraph]:
    """Replaces each run of cells by facts. Where a value's name is in doubt, it is reported."""
    for are_cells, group in groupby(_lower_labels(paragraphs), _is_cell):
        run = list(group)
        values = [at for at, cell in enumerate(run) if is_value(cell.text)] if are_cells else []
        end = values[-1] + 1 if values else 0
        while 0 < end < len(run) and UNIT.fullmatch(run[end].text):
            end += 1
        if rows := _find_rows(_make_cells(run[:end])):
            facts = [Paragraph(fact.text, element=fact) for fact in table_to_blocks(rows)]
            run[:end] = [*facts, Paragraph("", figures=[f for p in run[:end] for f in p.figures])]
        elif len(values) >= _MIN_LOOSE_VALUES:
            report_lost_table(source, run[0].page)
        yield from run


def report_lost_table(source: SourceFile, page: int | None) -> None:
    place = f"{source.name}, page {page}" if page else source.name
    problem = (
        f"{place}: a table has lost its rows and columns, so "
        "its values have no names. Write it as a table, or build from the PDF."
    )
    if problem not in source.problems[-20:]:
        source.problems.append(problem)


def _lower_labels(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """Moves a notice's label below the last values of a table, where the converter put it above."""
    found = list(paragraphs)
    for at in range(len(found) - 1):
        label, after = found[at : at + 2]
        if parse_bare_label(label.text) and _is_cell(after) and is_value(after.text):
            found[at : at + 2] = after, label
    return found


def _is_cell(paragraph: Paragraph) -> bool:
    text = paragraph.text
    if paragraph.level or paragraph.element or paragraph.wrapped or not 0 < len(text) <= _MAX_CELL:
        return False
    if parse_notice(text) or STEP.match(text) or any(arrow in text for arrow in ARROWS):
        return False
    return not ends_sentence(text) or bool(UNIT.fullmatch(text))


def is_value(text: str) -> bool:
    """Whether a cell holds figures and their units, with at most one other word."""
    figure = _OPENS_WITH_FIGURE.match(text)
    words = _WORD.findall(_ASIDE.sub("", text), figure.end()) if figure else []
    return bool(figure) and sum(not (w in UNITS or UNIT.fullmatch(w)) for w in words) < 2


def names_units(text: str) -> bool:
    """Whether a cell is only a unit, or several such as "psi / kPa"."""
    return all(UNIT.fullmatch(part.strip()) for part in text.split("/"))


def add_units(value: str, units: str) -> str:
    """Turns "30 / 210" under "psi / kPa" into "30 psi (210 kPa)". Other values stay as they are."""
    figures, names = ([part.strip() for part in text.split("/")] for text in (value, units))
    if len(figures) != len(names) or not all(map(_NUMBER.fullmatch, figures)):
        return value
    first, *others = map(" ".join, zip(figures, names, strict=True))
    return f"{first} ({', '.join(others)})" if others else first


def _make_cells(run: Sequence[Paragraph]) -> list[TableCell]:
    cells: list[TableCell] = []
    for paragraph in run:
        above = cells.pop().text + " " if cells and _AFTERTHOUGHT.match(paragraph.text) else ""
        cells.append(TableCell((above + paragraph.text,), page=paragraph.page))
    return cells


def _make_header(cells: Sequence[TableCell]) -> list[TableCell]:
    return [TableCell(cell.lines, strong=True) for cell in cells]


def _find_rows(cells: Sequence[TableCell]) -> list[list[TableCell]]:
    """Returns the rows, if there is no doubt which name each value has."""
    units = [cell for cell in cells if names_units(cell.text)]
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell.text)]
    names = [cell for cell in cells if not (names_units(cell.text) or is_value(cell.text))]
    if units and len(units) == len(numbers) and 0 < len(names) < 3:  # one row, under its units
        return [_make_header([*(names[:-1] or [TableCell()]), *units]), [names[-1], *numbers]]
    if len(units) == 1 and "/" in units[0].text:  # each row ends in a figure for each unit
        rows: list[list[TableCell]] = []
        row: list[str] = []
        for cell in cells[cells.index(units[0]) + 1 :]:
            if row and (measure := add_units(cell.text, units[0].text)) != cell.text:
                rows.append([TableCell(tuple(row)), TableCell((measure,), page=cell.page)])
                row = []
            else:
                row.append(cell.text)
        return [] if row else rows
    kinds = [tuple(_WORD.findall(cell.text.lower())[:1]) for cell in cells]
    if not names and len(cells) > 3 and not len(cells) % 2 and all(kinds):  # "12 V", "120 W", ...
        alternate = len({*kinds[::2]}) == len({*kinds[1::2]}) == 1 and kinds[0] != kinds[1]
        return [list(pair) for pair in zip(cells[::2], cells[1::2], strict=True)] * alternate
    rows = _pair_cells(cells)
    if not rows or rows[0][0].strong:
        return rows
    # Without a header, bare numbers are as likely to be callouts, and one pair to be a title.
    is_table = len(rows) > 1 or QUANTITY.fullmatch(head_noun(rows[0][0].text))
    return rows if is_table and not numbers else []


def _pair_cells(cells: Sequence[TableCell]) -> list[list[TableCell]]:
    """Pairs names with values, where each run of names is followed by as many values."""
    runs = [list(run) for _, run in groupby(cells, lambda cell: is_value(cell.text))]
    if not runs or len(runs) % 2 or is_value(cells[0].text):
        return []
    header = []
    if len(runs) > 2 and len(runs[0]) == len(runs[1]) + 2:
        header = [_make_header(runs[0][:2])]
        del runs[0][:2]
    groups = list(zip(runs[::2], runs[1::2], strict=True))
    if any(len(names) != len(values) for names, values in groups):
        return []
    return header + [
        list(pair) for names, values in groups for pair in zip(names, values, strict=True)
    ]
