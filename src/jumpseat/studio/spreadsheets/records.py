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
_MAX_LISTED_PROBLEMS = 200
_SEPARATORS = ",;\t|"
_JSON = re.compile(r"(?:\s*+(?:#|//|```).*+)*+\s*(?:\{|\[\s*[{\]])")  # even under a comment
_BETWEEN_OBJECTS = re.compile(r"(?:[\s,\[\]\ufeff]|```\w*+|(?:#|//).*+)*+(?=.)")
# As in "[DRAFT] Yes", "TBD: ask" and "Drafts". "Draft from the vents is normal" is none.
_DRAFT = r"(?:drafts?|tbd|tbc|todo|entwurf|草稿)"
DRAFT_MARK = re.compile(
    rf"{_DRAFT}\s*(?:[:：]|[-–—]\s|\.?$)|.*[(\[【]{_DRAFT}[)\]】]", re.IGNORECASE
)
_ZIP, _OLD_OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class ColumnSpec:
    """A column to read, and the other headers that it may have."""

    name: str
    synonyms: tuple[str, ...] = ()  # where a file has several of them, the earliest is read
    required: bool = True  # in the header, and in every row
    unless: str = ""  # another column, which may stand in for a required one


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
    problem: str = ""  # why it cannot be read


def read_records(path: Path, columns: Sequence[ColumnSpec]) -> list[Record]:
    """Returns at least one complete record, or raises with all the faulty rows."""
    problems: list[str] = []
    rows = keep_complete(read_rows(path, columns, problems), columns, problems)
    raise_problems(path, problems, rows)
    return rows


def read_rows(path: Path, columns: Sequence[ColumnSpec], problems: list[str]) -> list[Record]:
    """Returns the rows that are not empty, hidden or struck. It adds unreadable ones to `problems`.

    The format is detected from the content, since exports often have the wrong extension.
    """
    rows = []
    for row in _read_any_format(SourceFile(path, path.name, lambda share: None), columns):
        if row.problem:
            problems.append(row.problem)
        elif any(row.cells.values()):
            rows.append(row)
        if len(rows) + len(problems) > MAX_ROWS:
            raise JumpseatError(f"{path} has more than {MAX_ROWS:,} rows. Use fewer.")
    return rows


def keep_complete(
    rows: Iterable[Record], columns: Sequence[ColumnSpec], problems: list[str]
) -> list[Record]:
    """Returns the rows that have every required cell.

    A row with only its first column, and no question mark, is a heading or footnote, and is skipped
    with a warning. Any other gap is added to `problems`.
    """
    kept = []
    for row in rows:
        filled = {name for name, cell in row.cells.items() if cell}
        missing = [c.name for c in columns if c.required and filled.isdisjoint((c.name, c.unless))]
        alone = [name for name, cell in row.cells.items() if cell] == [columns[0].name]
        if not missing:
            kept.append(row)
        elif not alone or row.cells[columns[0].name].endswith(("?", "？")):
            problems.append(f"{row.place} has no {missing[0]}. Fill it in, or remove the row.")
        else:
            log.warning("Skipped %s: it has no %s.", row.place, missing[0])
    return kept


def raise_problems(path: Path, problems: Sequence[str], rows: Sequence[Record]) -> None:
    """Raises one error with all the `problems`, or if there are no `rows`."""
    if len(problems) > 1:
        lines = [f"{path} has {len(problems):,} problems:", *problems[:_MAX_LISTED_PROBLEMS]]
        raise JumpseatError("\n  ".join(lines + ["and more."] * (len(lines) <= len(problems))))
    if problems or not rows:
        raise JumpseatError(problems[0] if problems else f"{path} has no rows to use. Add some.")


def normalize_text(text: str) -> str:
    """Returns a key for comparing texts, which ignores case, spacing and punctuation."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "").replace("'", "")
    return " ".join(re.findall(r"(?:(?<!\w)[-+−])?\d+(?:[.,/]\d+)*|[^\W\d_]+|[+%]", text))


def deduplicate(rows: Iterable[Record], key: str, value: str, problems: list[str]) -> list[Record]:
    """Keeps the first row for each `key`. A later one with another `value` is a problem."""
    first: dict[str, Record] = {}
    for row in rows:
        earlier = first.setdefault(normalize_text(row.cells[key]), row)
        if earlier.cells[value] != row.cells[value]:
            problems.append(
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
        for name in [*filter(DRAFT_MARK.match, tables)]:
            log.warning('Skipped the sheet "%s" of %s: it is a draft.', name, source.path)
            del tables[name]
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
        if all(c.name in found or c.unless in found for c in columns if c.required):
            return _read_body(header, lines, {c.name: found.get(c.name) for c in columns}, is_csv)
    return None


def _read_body(
    header: SheetLine, lines: Iterator[SheetLine], positions: dict[str, int | None], is_csv: bool
) -> Iterator[Record]:
    for line in lines:
        if line.parse_error or (is_csv and any(line.cells[len(header.cells) :])):
            problem = line.parse_error or "has more cells than the header"
            yield Record(
                line.place,
                {},
                f"{line.place} {problem}. Put a text that holds the separator or a quote in "
                "double quotes, and double the quotes inside it.",
            )
        elif line.is_hidden or line.struck & {*positions.values()}:
            log.warning(
                "Skipped %s: it is %s.", line.place, "hidden" if line.is_hidden else "struck"
            )
        elif line.cells != header.cells:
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
    end, number, counted = 0, 1, 0
    while gap := _BETWEEN_OBJECTS.match(text, end):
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
