"""`TableCell`, which the tables of every format are made of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from jumpseat.manual.document import Picture
from jumpseat.manual.prose import ITEM, STEP, ends_sentence, parse_notice

MAX_COLUMNS = 100
_SPACED_SIGN = re.compile(r"[-–−+] (?=\d)")


@dataclass(frozen=True, eq=False)
class TableCell:
    """What one cell holds. A merged cell is one object that is at every position it covers."""

    lines: tuple[str, ...] = ()  # its paragraphs
    strong: bool = False  # marked as a header, or set in bold
    page: int | None = None
    pictures: tuple[Picture, ...] = ()  # such as a lamp's symbol; they go with the row's facts

    @cached_property
    def text(self) -> str:
        return _join_lines(self.lines)


TableRow = Sequence[TableCell]


def nonempty_cells(row: TableRow) -> list[TableCell]:
    """Returns the row's cells that have text, a merged cell only once."""
    return [cell for cell in dict.fromkeys(row) if cell.lines]


def is_measure(text: str) -> bool:
    return len(text) <= 40 and any(map(str.isdigit, text)) and not text.startswith("(")


def _join_lines(lines: Sequence[str]) -> str:
    parts: list[str] = []
    for line in lines:
        item = ITEM.match(line)
        text = (line[item.end() :] if item else "") or line
        if lines[1:] and (step := STEP.match(text)) and ends_sentence(text):
            text = text[step.end() :]  # amid a fact, the number would pass for a value
        if sign := _SPACED_SIGN.match(line):
            text = ("+" if line[0] == "+" else "−") + line[sign.end() :]
        if parts:
            parts.append(_choose_separator(parts[-1], text))
        parts.append(text)
    return "".join(parts)


def _choose_separator(last: str, text: str) -> str:
    if ends_sentence(last) or last[-1] in ",/&-" or text[0] == "(":
        return " "
    if {last.lower(), text.lower()} & {"or", "and"} or (text[0].islower() and len(last) > 20):
        return " "
    if parse_notice(text):
        return ". "
    return " " if len(last) > 60 and text.endswith(".") else ", "  # a sentence, wrapped by hand
