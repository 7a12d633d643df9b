"""`SourceFile`, the input of every reader, and the limits that the readers share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.manual.table import MAX_COLUMNS

MEGABYTE = 1_000_000
MAX_TEXT_BYTES = 50 * MEGABYTE
MAX_NESTING = 100


@dataclass
class SourceFile:
    """One file that is being read, with its progress callback and the problems found in it."""

    path: Path
    name: str  # as in Section.file
    advance: Callable[[float], None]  # takes the share of the file that has been read
    problems: list[str] = field(default_factory=list)
    folder: Path | None = (
        None  # the manual's own, if the user named one; pictures must be inside it
    )

    def error(self, complaint: str) -> JumpseatError:
        return JumpseatError(f"{self.path} {complaint}")

    def check_size(self, size: int, limit: int) -> None:
        if size > limit:
            raise self.error(
                f"holds {size / MEGABYTE:.0f} MB, over the limit of {limit // MEGABYTE} MB. "
                "Split it into smaller files."
            )

    def check_nesting(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise self.error(f"nests more than {MAX_NESTING} levels deep. Flatten its structure.")

    def check_columns(self, count: int) -> None:
        if count > MAX_COLUMNS:
            raise self.error(f"has a table of more than {MAX_COLUMNS} columns. Split the table.")

    def read_text(self) -> str:
        self.check_size(self.path.stat().st_size, MAX_TEXT_BYTES)
        way_out = "Save it as UTF-8 text and try again."
        try:
            text = self.path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise self.error(f"is not UTF-8 at line {line}. {way_out}") from error
        if "\0" in text:
            raise self.error(f"holds zero bytes, so it is binary or UTF-16. {way_out}")
        return text
