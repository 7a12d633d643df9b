"""Streams CSV, escaped so that a spreadsheet runs no text as a formula."""

import codecs
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

# Where the separator is a semicolon, a spreadsheet starts cells in the middle of ours.
_FORMULA_PATTERNS = (
    r"^()([\t\r\n]|[\s\pZ\pC]*[-=+@－＝＋＠])",
    r"([;\t\r\n])(\s*=)",
    r"([;\n])([-+@])",
)
_BATCH_ROWS = 4096


def tables_to_csv(names: list[str], tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """Yields the columns `names` as CSV, one chunk for each table.

    Text that would be a formula gains an apostrophe. The byte order mark tells Excel that the file
    is UTF-8.
    """
    yield codecs.BOM_UTF8 + ",".join(names).encode() + b"\n"
    for table in tables:
        chunk, columns = BytesIO(), {name: _escape_formulas(table[name]) for name in names}
        csv.write_csv(pa.table(columns), chunk, csv.WriteOptions(include_header=False))
        yield chunk.getvalue()


def rows_to_csv(names: list[str], rows: Iterable[Iterable[object]]) -> Iterator[bytes]:
    records = (dict(zip(names, row, strict=True)) for row in rows)
    batches = iter(lambda: list(islice(records, _BATCH_ROWS)), [])
    return tables_to_csv(names, map(pa.Table.from_pylist, batches))


def _escape_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    for pattern in _FORMULA_PATTERNS if pa.types.is_string(column.type) else ():
        column = pc.replace_substring_regex(column, pattern, r"\1'\2")
    return column
