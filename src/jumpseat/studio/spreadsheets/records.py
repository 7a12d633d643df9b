"""Rows from a CSV, XLSX or JSON Lines file, as people save them, by the names of their columns."""

import json
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.manual.source import Source
from jumpseat.studio.spreadsheets.reader import Line, separated_lines, workbook_sheets

log = logging.getLogger(__name__)

MAX_ROWS = 100_000
_LINES_ABOVE = 50  # titles and notes before the header
_SEPARATORS = ",;\t|"
_JSON = re.compile(r"(?:\s*+(?:#|//|```).*+)*+\s*(?:\{|\[\s*[{\]])")  # even under a comment
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Column:
    name: str
    synonyms: tuple[str, ...] = ()  # where a file has several of them, the earliest is read
    required: bool = True  # in the header, and in every row


QUESTION = Column(
    "question",
    ("approved question", "customer question", "driver question", "user question", "question text",
     "q", "query", "prompt", "instruction", "utterance", "input", "faq", "frage", "fragen", "问题"),
)  # fmt: skip
ANSWER = Column(
    "answer",
    ("approved answer", "official answer", "answer text", "a", "response", "approved response",
     "reply", "completion", "output", "antwort", "antworten", "答案", "回答"),
)  # fmt: skip


@dataclass(frozen=True)
class Row:
    place: str  # for messages, as in "answers.csv, line 4"
    cells: dict[str, str]  # every wanted column: one line of text, "" if absent; a list as JSON


def read_rows(path: Path, columns: Sequence[Column]) -> list[Row]:
    """At least one row. The content decides the format, since exports are often misnamed."""
    rows = []
    for row in _rows(Source(path, path.name, lambda share: None), columns):
        if any(row.cells.values()) and _is_complete(row, columns):
            rows.append(row)
        if len(rows) > MAX_ROWS:
            raise JumpseatError(f"{path} has more than {MAX_ROWS:,} rows. Use fewer.")
    if not rows:
        raise JumpseatError(f"{path} has no rows below its header. Add some.")
    return rows


def comparable(text: str) -> str:
    """Without what differs between two typings of one text: case, spacing and punctuation."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "").replace("'", "")
    return " ".join(re.findall(r"(?:(?<!\w)[-+−])?\d+(?:[.,/]\d+)*|[^\W\d_]+|[+%]", text))


def distinct(rows: Iterable[Row], key: str, value: str) -> list[Row]:
    """The first row for each `key`. A later one may repeat its `value`, but not give another."""
    first: dict[str, Row] = {}
    for row in rows:
        earlier = first.setdefault(comparable(row.cells[key]), row)
        if earlier.cells[value] != row.cells[value]:
            raise JumpseatError(
                f'{row.place} gives another {value} to "{row.cells[key]}" than {earlier.place}. '
                "Keep one of them."
            )
    return list(first.values())


def _rows(source: Source, columns: Sequence[Column]) -> Iterator[Row]:
    try:
        with source.path.open("rb") as file:
            magic = file.read(len(_ZIP))
    except OSError as error:
        raise JumpseatError(f"Cannot read {source.path}: {error.strerror}.") from error
    if magic == _OLD_OFFICE:
        raise source.error("is an old or password-protected workbook. Save it as plain XLSX.")
    if magic == _ZIP:
        tables = {name: _table(lines, columns) for name, lines in workbook_sheets(source)}
        if found := list(filter(None, tables.values())):
            for name in (name for name, table in tables.items() if not table):
                log.warning('Skipped the sheet "%s" of %s: it has no header.', name, source.path)
            return chain(*found)
    elif _JSON.match(text := source.text()):
        return _objects(source.path, text, columns)
    else:
        for separator in _SEPARATORS:
            if table := _table(separated_lines(source.path, text, separator), columns, typed=True):
                return table
    names = " and ".join(f'"{column.name}"' for column in columns if column.required)
    raise source.error(f"has no header row that names {names}. Add one above the rows.")


def _table(
    lines: Iterator[Line], columns: Sequence[Column], typed: bool = False
) -> Iterator[Row] | None:
    """The rows below the header, if there is one. Only `typed` lines can spill past it."""
    for header in islice((line for line in lines if any(line.cells)), _LINES_ABOVE):
        found = _positions(header, columns)
        if all(column.name in found for column in columns if column.required):
            return _below(header, lines, {c.name: found.get(c.name) for c in columns}, typed)
    return None


def _below(
    header: Line, lines: Iterator[Line], positions: dict[str, int | None], typed: bool
) -> Iterator[Row]:
    for line in lines:
        if line.fault or (typed and any(line.cells[len(header.cells) :])):
            raise JumpseatError(
                f"{line.place} {line.fault or 'has more cells than the header'}. Put a text that "
                "holds the separator or a quote in double quotes, and double the quotes inside it."
            )
        if line.cells != header.cells:
            yield _row(line, positions)


def _row(line: Line, positions: dict[str, int | None]) -> Row:
    cells: dict[int | None, str] = dict(enumerate(line.cells))
    return Row(line.place, {name: cells.get(at, "") for name, at in positions.items()})


def _positions(header: Line, columns: Sequence[Column]) -> dict[str, int]:
    labels = [_label(cell) for cell in header.cells]
    positions = {}
    for column in columns:
        names = map(_label, (column.name, *column.synonyms))
        if name := next((name for name in names if name in labels), None):
            if labels.count(name) > 1:
                raise JumpseatError(
                    f'{header.place} has several columns for "{column.name}". Keep or name one.'
                )
            positions[column.name] = labels.index(name)
    return positions


def _label(cell: str) -> str:
    """ "Approved_Answers (EN):" and "approvedAnswer" are one label."""
    return comparable(re.sub(r"[(\[].*", "", cell[:100])).replace(" ", "").removesuffix("s")


def _objects(path: Path, text: str, columns: Sequence[Column]) -> Iterator[Row]:
    """Objects one after another, however they are laid out on lines, or in one array."""
    decoder = json.JSONDecoder(parse_float=str)  # 2.50 keeps its digits
    between, end, number, counted = re.compile(r"[\s,\[\]\ufeff]*+(?=.)"), 0, 1, 0
    while gap := between.match(text, end):
        number, counted = number + text.count("\n", counted, gap.end()), gap.end()
        place = f"{path}, line {number}"
        try:
            fields, end = decoder.raw_decode(text, gap.end())
            line = Line.of(place, map(_json_text, fields.values()))
            "".join(line.cells).encode()  # an escape can spell half a character
        except (ValueError, AttributeError, RecursionError) as error:
            raise JumpseatError(f"{place} is not a whole JSON object. Mend it.") from error
        found = _positions(Line.of(place, fields), columns)
        if fields and not found:
            raise JumpseatError(f'{place} has no field "{columns[0].name}". Add it.')
        yield _row(line, {column.name: found.get(column.name) for column in columns})


def _json_text(value: object) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _is_complete(row: Row, columns: Sequence[Column]) -> bool:
    """A lone cell that asks nothing is a heading or a footnote. Any other gap is a mistake."""
    missing = [column.name for column in columns if column.required and not row.cells[column.name]]
    if not missing:
        return True
    alone = [name for name, cell in row.cells.items() if cell] == [columns[0].name]
    if not alone or row.cells[columns[0].name].endswith(("?", "？")):
        raise JumpseatError(f"{row.place} has no {missing[0]}. Fill it in, or remove the row.")
    log.warning("Skipped %s: it has no %s.", row.place, missing[0])
    return False
