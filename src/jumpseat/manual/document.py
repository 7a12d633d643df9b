"""What every reader makes of a manual: sections of plain-text blocks, in reading order."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    TEXT = "text"  # a paragraph
    STEP = "step"  # one entry of a numbered list; its text starts with the number, as in "3. "
    ITEM = "item"  # one entry of a bulleted list, without the bullet
    FACT = "fact"  # one table row, worded so that it can be read out with nothing around it
    WARNING = "warning"  # a warning, caution or danger notice; its text starts with that word
    NOTE = "note"  # a note or tip; its text starts with that word


@dataclass(frozen=True)
class Tag:
    """What a block is limited to."""

    name: str  # as the manual spells it; empty for a plain "if equipped"
    optional: bool  # an extra that a product may lack, as against one of its variants


@dataclass(frozen=True)
class Block:
    kind: Kind
    text: str  # one line, with no markup
    page: int | None = None  # counted from 1, as a PDF viewer does
    depth: int = 0  # how many list entries it stands inside, where the format tells
    tags: tuple[Tag, ...] = ()  # all of them apply; "XT or XM" is one tag


@dataclass(frozen=True)
class Section:
    file: str  # relative to the folder that the user named, or the bare name of a file
    headings: tuple[str, ...]  # outermost first
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Manual:
    sections: tuple[Section, ...]
    problems: tuple[str, ...] = ()  # what could not be read, one sentence each
