"""Reads a maker's own emergency texts, from a TOML file or a spreadsheet."""

import re
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.guide.dialogue.router import EMERGENCIES
from jumpseat.studio.build.settings import read_toml
from jumpseat.studio.spreadsheets.reader import clean_cell
from jumpseat.studio.spreadsheets.records import ColumnSpec, read_records

MAX_CHARACTERS = 400  # about 25 seconds
_EXAMPLE = 'fire = "Stop, and get out."'
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|&#?\w+;|\*\*|__|`")
_COLUMNS = (
    ColumnSpec("emergency", ("kind", "type", "name", "category")),
    ColumnSpec("text", ("answer", "message", "reply")),
)


def read_emergency_texts(path: Path) -> dict[str, str]:
    """Returns the text for each kind that the file names. The other kinds keep their defaults."""
    if path.suffix.lower() == ".toml":
        rows = [(str(path), kind, text) for kind, text in read_toml(path, _EXAMPLE).items()]
    else:
        records = read_records(path, _COLUMNS)
        rows = [(row.place, row.cells["emergency"], row.cells["text"]) for row in records]
    texts: dict[str, str] = {}
    for place, written, text in rows:
        kind = written.strip().casefold()
        if kind not in EMERGENCIES:
            raise JumpseatError(
                f"{place} names {written!r}. The emergencies are {', '.join(EMERGENCIES)}."
            )
        if not isinstance(text, str) or not 0 < len(text := clean_cell(text)) <= MAX_CHARACTERS:
            raise JumpseatError(
                f"{place} must give {kind} a text of 1 to {MAX_CHARACTERS} characters."
            )
        if markup := _MARKUP.search(text):
            raise JumpseatError(
                f"{place} has {markup[0]!r} in the text for {kind}, which is spoken as it is "
                "written. Remove the markup."
            )
        if texts.setdefault(kind, text) != text:
            raise JumpseatError(f"{place} gives {kind} a second text. Keep one.")
    if not texts:
        raise JumpseatError(f"{path} has no text. Write a line such as: {_EXAMPLE}")
    return texts
