"""Reading and writing the parts of a bundle that are a versioned JSON list."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from jumpseat.versioned import decode_versioned

_Entry = TypeVar("_Entry")


def write_entries(path: Path, version: int, entries: list[dict[str, Any]]) -> None:
    text = json.dumps({"version": version, "entries": entries}, ensure_ascii=False)
    path.write_text(text + "\n", "utf-8")


def read_entries(
    path: Path, version: int, parse_entry: Callable[[dict[str, Any]], _Entry]
) -> list[_Entry]:
    return decode_versioned(
        path.read_bytes(),
        path,
        version,
        lambda fields: [parse_entry(row) for row in fields["entries"]],
    )
