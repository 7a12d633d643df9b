"""Parts of a bundle that are a JSON list with a version."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from jumpseat.errors import JumpseatError

Entry = TypeVar("Entry")


def write_entries(path: Path, version: int, entries: list[dict[str, Any]]) -> None:
    text = json.dumps({"version": version, "entries": entries}, ensure_ascii=False)
    path.write_text(text + "\n", "utf-8")


def read_entries(path: Path, version: int, entry: Callable[[dict[str, Any]], Entry]) -> list[Entry]:
    try:
        fields = json.loads(path.read_bytes())
        if fields["version"] > version:
            raise JumpseatError(
                f"{path} is of format {fields['version']}, and this Jumpseat reads up to "
                f"{version}. Upgrade Jumpseat."
            )
        return [entry(row) for row in fields["entries"]]
    except (ValueError, LookupError, TypeError) as error:
        raise JumpseatError(f"{path} is damaged. Build the bundle again.") from error
