"""Reads records from a CSV, XLSX or JSON Lines file, finding the columns by their names.

It accepts files as people save them, with titles above the header, other names for a column, and
any common separator.
"""

import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.manual.source import SourceFile
from jumpseat.studio.spreadsheets.reader import SheetLine, read_csv_lines, read_workbook_sheets

log = logging.getLogger(__name__)

MAX_ROWS = 100_000
_MAX_HEADER_LINES = 50  # titles and notes before the header
_SEPARATORS = ",;\t|"
_JSON = re.compile(r"(?:\s*+(?:#|//|```).*+)*+\s*(?:\{|\[\s*[{\]])")  # even under a comment
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class ColumnSpec:
    """A column to read, and the other headers that it may have."""

    name: str
    synonyms: tuple[str, ...] = ()  # where a file has several of them, the earliest is read
    required: bool = True  # in the header, and in every row


QUESTION = ColumnSpec(
    "question",
    ("approved question", "customer question", "driver question", "user question", "question text",
     "q", "query", "prompt", "instruction", "utterance", "input", "faq", "frage", "fragen", "问题"),
)  # fmt: skip
ANSWER = ColumnSpec(
    "answer",
    ("approved answer", "official answer", "answer text", "a", "response", "approved response",
     "reply", "completion", "output", "antwort", "antworten", "答案", "回答"),
)  # fmt: skip


@dataclass(frozen=True)
class Record:
    """One row of a file, with its cells by column name."""

    place: str  # for messages, as in "answers.csv, line 4"
    cells: dict[str, str]  # every wanted column: one line of text, "" if absent; a list as JSON


def read_records(path: Path, columns: Sequence[ColumnSpec]) -> list[Record]:
    """Returns at least one record, or raises.

    The format is detected from the content, since exports often have the wrong extension.
    """
    rows = []
    for row in _read_any_format(SourceFile(path, path.name, lambda share: None), columns):
        if any(row.cells.values()) and _is_complete(row, columns):
            rows.append(row)
        if len(rows) > MAX_ROWS:
            raise JumpseatError(f"{path} has more than {MAX_ROWS:,} rows. Use fewer.")
    if not rows:
        raise JumpseatError(f"{path} has no rows below its header. Add some.")
    return rows


def normalize_text(text: str) -> str:
    """Returns a key for comparing texts, which ignores case, spacing and punctuation."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "").replace("'", "")
    return " ".join(re.findall(r"(?:(?<!\w)[-+−])?\d+(?:[.,/]\d+)*|[^\W\d_]+|[+%]", text))


def deduplicate(rows: Iterable[Record], key: str, value: str) -> list[Record]:
    """Keeps the first row for each `key`. Raises if a later one has a different `value`."""
    first: dict[str, Record] = {}
    for row in rows:
        earlier = first.setdefault(normalize_text(row.cells[key]), row)
        if earlier.cells[value] != row.cells[value]:
            raise JumpseatError(
                f'{row.place} gives another {value} to "{row.cells[key]}" than {earlier.place}. '
                "Keep one of them."
            )
    return list(first.values())


def _read_any_format(source: SourceFile, columns: Sequence[ColumnSpec]) -> Iterator[Record]:
    try:
        with source.path.open("rb") as file:
            magic = file.read(len(_ZIP))
    except OSError as error:
        raise JumpseatError(f"Cannot read {source.path}: {error.strerror}.") from error
    if magic == _OLD_OFFICE:
        raise source.error("is an old or password-protected workbook. Save it as plain XLSX.")
    if magic == _ZIP:
        tables = {name: _find_table(lines, columns) for name, lines in read_workbook_sheets(source)}
        if found := list(filter(None, tables.values())):
            for name in (name for name, table in tables.items() if not table):
                log.warning('Skipped the sheet "%s" of %s: it has no header.', name, source.path)
            return chain(*found)
    elif _JSON.match(text := source.read_text()):
        return _read_json_objects(source.path, text, columns)
    else:
        for separator in _SEPARATORS:
            if table := _find_table(
                read_csv_lines(source.path, text, separator), columns, is_csv=True
            ):
                return table
    names = " and ".join(f'"{column.name}"' for column in columns if column.required)
    raise source.error(f"has no header row that names {names}. Add one above the rows.")


def _find_table(
    lines: Iterator[SheetLine], columns: Sequence[ColumnSpec], is_csv: bool = False
) -> Iterator[Record] | None:
    """Finds the header and returns the records below it, or None if there is no header.

    In a CSV file, a line with more cells than the header is an error.
    """
    for header in islice((line for line in lines if any(line.cells)), _MAX_HEADER_LINES):
        found = _find_columns(header, columns)
        if all(column.name in found for column in columns if column.required):
            return _read_body(header, lines, {c.name: found.get(c.name) for c in columns}, is_csv)
    return None


def _read_body(
    header: SheetLine, lines: Iterator[SheetLine], positions: dict[str, int | None], is_csv: bool
) -> Iterator[Record]:
    for line in lines:
        if line.parse_error or (is_csv and any(line.cells[len(header.cells) :])):
            problem = line.parse_error or "has more cells than the header"
            raise JumpseatError(
                f"{line.place} {problem}. Put a text that holds the separator or a quote in "
                "double quotes, and double the quotes inside it."
            )
        if line.cells != header.cells:
            yield _to_record(line, positions)


def _to_record(line: SheetLine, positions: dict[str, int | None]) -> Record:
    cells: dict[int | None, str] = dict(enumerate(line.cells))
    return Record(line.place, {name: cells.get(at, "") for name, at in positions.items()})


def _find_columns(header: SheetLine, columns: Sequence[ColumnSpec]) -> dict[str, int]:
    labels = [_normalize_header(cell) for cell in header.cells]
    positions = {}
    for column in columns:
        names = map(_normalize_header, (column.name, *column.synonyms))
        if name := next((name for name in names if name in labels), None):
            if labels.count(name) > 1:
                raise JumpseatError(
                    f'{header.place} has several columns for "{column.name}". Keep or name one.'
                )
            positions[column.name] = labels.index(name)
    return positions


def _normalize_header(cell: str) -> str:
    """Reduces a header so that "Approved_Answers (EN):" and "approvedAnswer" are equal."""
    return normalize_text(re.sub(r"[(\[].*", "", cell[:100])).replace(" ", "").removesuffix("s")


def _read_json_objects(path: Path, text: str, columns: Sequence[ColumnSpec]) -> Iterator[Record]:
    """Reads consecutive JSON objects, with any line breaks, or one array of them."""
    decoder = json.JSONDecoder(parse_float=str)  # 2.50 keeps its digits
    between, end, number, counted = re.compile(r"[\s,\[\]\ufeff]*+(?=.)"), 0, 1, 0
    while gap := between.match(text, end):
        number, counted = number + text.count("\n", counted, gap.end()), gap.end()
        place = f"{path}, line {number}"
        try:
            fields, end = decoder.raw_decode(text, gap.end())
            line = SheetLine.from_cells(place, map(_to_cell_text, fields.values()))
            "".join(line.cells).encode()  # rejects an escaped lone surrogate
        except (ValueError, AttributeError, RecursionError) as error:
            raise JumpseatError(f"{place} is not a whole JSON object. Mend it.") from error
        found = _find_columns(SheetLine.from_cells(place, fields), columns)
        if fields and not found:
            raise JumpseatError(f'{place} has no field "{columns[0].name}". Add it.')
        yield _to_record(line, {column.name: found.get(column.name) for column in columns})


def _to_cell_text(value: object) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _is_complete(row: Record, columns: Sequence[ColumnSpec]) -> bool:
    """Whether a row has every required cell.

    A row with only its first column, and no question mark, is a heading or footnote, and is skipped
    with a warning. Any other gap raises.
    """
    missing = [column.name for column in columns if column.required and not row.cells[column.name]]
    if not missing:
        return True
    alone = [name for name, cell in row.cells.items() if cell] == [columns[0].name]
    if not alone or row.cells[columns[0].name].endswith(("?", "？")):
        raise JumpseatError(f"{row.place} has no {missing[0]}. Fill it in, or remove the row.")
    log.warning("Skipped %s: it has no %s.", row.place, missing[0])
    return False
