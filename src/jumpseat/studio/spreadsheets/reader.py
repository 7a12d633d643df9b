"""Reads the lines of a CSV file or XLSX workbook, with each cell as a spreadsheet displays it."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import openpyxl

from jumpseat.errors import JumpseatError
from jumpseat.manual.source import MAX_TEXT_BYTES, SourceFile

_MAX_COLUMNS = 256  # of a workbook; those further right are not read
_INVISIBLE = re.compile(r"_x000D_|\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\xad\u200b\ufeff]")
_LITERAL = r'(?:"[^"]*"|\\.|[ %$€£¥])*'
_PLAIN_FORMAT = re.compile(rf"({_LITERAL})(#,##0|0+|General)(?:\.(0{{1,12}}))?({_LITERAL})")


@dataclass(frozen=True)
class SheetLine:
    """One line of a table: its place in the file, for messages, and the text of its cells."""

    place: str
    cells: list[str]
    parse_error: str = ""  # why it could not be split into cells

    @classmethod
    def from_cells(cls, place: str, cells: Iterable[str]) -> "SheetLine":
        """Removes invisible characters from the cells, and collapses their white space."""
        return cls(place, [" ".join(_INVISIBLE.sub("", cell).split()) for cell in cells])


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
            sheets = []
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # writers often state them wrongly
                lines = [
                    SheetLine.from_cells(
                        f'{source.path}, sheet "{sheet.title}", row {number}',
                        (
                            _format_cell(cell.value, cell.number_format)
                            for cell in row[:_MAX_COLUMNS]
                        ),
                    )
                    for number, row in enumerate(sheet.iter_rows(), 1)
                    if any(cell.value is not None for cell in row[:_MAX_COLUMNS])
                ]
                if lines and sheet.sheet_state == "visible":
                    sheets.append((sheet.title, iter(lines)))
            return sheets
    except JumpseatError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise source.error("is not a readable workbook. Save it again as XLSX or CSV.") from error


def _format_cell(value: object, number_format: str | None) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _format_number(Decimal(f"{value:.15g}"), (number_format or "").partition(";")[0])
    if value is None or re.fullmatch(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL)!)", str(value)):
        return ""
    return str(value)


def _format_number(value: Decimal, number_format: str) -> str:
    """Applies a number format, which can hold the unit: 0.8 shows as 80%, and 2.5 as 2.50 bar."""
    parts = _PLAIN_FORMAT.fullmatch(re.sub(r"\[\$([^\]-]*)[^\]]*\]|_.", r"\1", number_format))
    if not parts:
        return f"{value:f}"
    before, whole, decimals, after = parts.groups("")
    if "%" in re.sub(r'"[^"]*"|\\.', "", before + after):
        value = value.scaleb(2)
    if whole != "General":
        steps = int(value.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP))
        value = Decimal(steps).scaleb(-len(decimals))
    digits = f"{value:,f}" if "," in whole else f"{value:f}".zfill(whole.count("0"))
    return re.sub(r'["\\]', "", before + digits + after)
