"""Storage of the changes since the previous edition, most important first."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.versioned import read_entries, write_entries

VERSION = 1
MAX_CHANGE_WORDS = 48  # leaves room in a spoken turn for the change's template and heading


class ChangeKind(StrEnum):
    """The kinds of change, in order of importance."""

    WARNING = "warning"  # new or changed
    VALUE = "value"
    NEW_SECTION = "new_section"
    ADDED = "added"
    REWORDED = "reworded"
    REMOVED = "removed"
    REMOVED_SECTION = "removed_section"


@dataclass(frozen=True)
class Change:
    """One difference between two editions of a manual."""

    kind: ChangeKind
    file: str
    headings: tuple[str, ...]
    page: int | None  # in the new edition, so None for what was removed
    text: str  # whole sentences, old ones only if REMOVED; "" if there is too much to speak


def write_changes(folder: Path, changes: Iterable[Change]) -> None:
    write_entries(folder / Part.CHANGES, VERSION, [asdict(change) for change in changes])


def read_changes(bundle: Bundle) -> list[Change]:
    if not bundle.has(Part.CHANGES):
        return []
    return read_entries(bundle.path(Part.CHANGES), VERSION, _parse_change)


def _parse_change(row: dict[str, Any]) -> Change:
    return Change(
        ChangeKind(row["kind"]), row["file"], tuple(row["headings"]), row["page"], row["text"]
    )
