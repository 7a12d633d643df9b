"""Reads the lines of a CSV file or XLSX workbook, with each cell as a spreadsheet displays it."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.worksheet._reader import WorkSheetParser

from jumpseat.errors import JumpseatError
from jumpseat.manual.source import MAX_TEXT_BYTES, SourceFile
from jumpseat.studio.spreadsheets.number_formats import format_cell

_MAX_COLUMNS = 256  # of a workbook; those further right are not read
_INVISIBLE = re.compile(r"_x000D_|\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\xad\u200b\ufeff]")


@dataclass(frozen=True)
class SheetLine:
    """One line of a table: its place in the file, for messages, and the text of its cells."""

    place: str
    cells: list[str]
    parse_error: str = ""  # why it could not be split into cells
    is_hidden: bool = False
    struck: frozenset[int] = frozenset()  # the cells that are wholly struck through, and so empty

    @classmethod
    def from_cells(cls, place: str, cells: Iterable[str]) -> "SheetLine":
        """Makes each cell one line of plain text."""
        return cls(place, list(map(clean_cell, cells)))


def clean_cell(text: str) -> str:
    """Removes invisible characters, collapses white space, and joins accents to their letters."""
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def read_csv_lines(path: Path, text: str, separator: str) -> Iterator[SheetLine]:
    text = re.sub(r'" ++(?=[,;\t|]"|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        place = f"{path}, line {reader.line_num + 1}"
        try:
            yield SheetLine.from_cells(place, next(reader))
        except StopIteration:
            return
        except csv.Error:  # harmless in a title, or under the wrong separator
            yield SheetLine(place, [], "has a quote that does not end with its cell")


def read_workbook_sheets(source: SourceFile) -> list[tuple[str, Iterator[SheetLine]]]:
    """Returns each visible sheet that is not empty, by title. A formula gives its saved value."""
    try:
        with zipfile.ZipFile(source.path) as archive:
            sizes = [item.file_size for item in archive.infolist() if ".xml" in item.filename]
        source.check_size(sum(sizes), MAX_TEXT_BYTES)
        with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, rich_text=True)
            visible = (sheet for sheet in book.worksheets if sheet.sheet_state == "visible")
            sheets = [(sheet.title, list(_read_sheet(source.path, sheet))) for sheet in visible]
            return [(title, iter(lines)) for title, lines in sheets if lines]
    except JumpseatError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise source.error("is not a readable workbook. Save it again as XLSX or CSV.") from error


def _read_sheet(path: Path, sheet: Any) -> Iterator[SheetLine]:
    """Yields the rows that are not empty.

    openpyxl's streaming sheets drop hidden rows' marks and inline formatting, and its other sheets
    expand every merged range in memory. So this drives its parser, as they do.
    """
    book = sheet.parent
    formats = book.epoch, book._date_formats, book._timedelta_formats
    with sheet._get_source() as xml:
        parser = WorkSheetParser(xml, sheet._shared_strings, True, *formats, rich_text=True)
        for number, row in parser.parse():
            cells = [ReadOnlyCell(sheet, **cell) for cell in row if cell["column"] <= _MAX_COLUMNS]
            texts = {cell.column - 1: _read_cell(cell) for cell in cells if cell.value is not None}
            if not texts:
                continue
            marks = parser.row_dimensions.get(str(number), {})
            line = SheetLine.from_cells(
                f'{path}, sheet "{sheet.title}", row {number}',
                (texts.get(at) or "" for at in range(max(texts) + 1)),
            )
            yield replace(
                line,
                is_hidden=marks.get("hidden") in ("1", "true") or float(marks.get("ht", 1)) == 0,
                struck=frozenset(at for at, text in texts.items() if text is None),
            )


def _read_cell(cell: Any) -> str | None:
    """Returns a cell's text without its struck parts, or None if all of it is struck."""
    if not isinstance(cell.value, CellRichText):
        return None if cell.font.strike else format_cell(cell.value, cell.number_format)
    kept = "".join(str(run) for run in cell.value if not getattr(run, "font", cell.font).strike)
    return kept if kept.strip() or not str(cell.value).strip() else None
