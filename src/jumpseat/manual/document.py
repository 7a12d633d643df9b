"""The document model that every format is read into: sections of plain-text blocks."""

from dataclasses import dataclass, field
from enum import StrEnum


class BlockKind(StrEnum):
    """The kinds of block."""

    TEXT = "text"  # a paragraph
    STEP = "step"  # one entry of a numbered list; its text starts with the number, as in "3. "
    ITEM = "item"  # one entry of a bulleted list, without the bullet
    FACT = "fact"  # one table row, worded so that it can be read out with nothing around it
    WARNING = "warning"  # a warning, caution or danger notice; its text starts with that word
    NOTE = "note"  # a note or tip; its text starts with that word
    FIGURE = "figure"  # a picture on its own. Only readers yield it; `figures` ties it to the text


@dataclass(frozen=True)
class Picture:
    """A figure, or a symbol such as a warning lamp's."""

    webp: bytes = field(repr=False)
    caption: str = ""  # as printed, with any "Fig. 58"; or the alternative text
    legend: tuple[str, ...] = ()  # what its callouts point at, such as "2. Release lever"


@dataclass(frozen=True)
class ApplicabilityTag:
    """A variant or an extra to which a block is limited."""

    name: str  # as the manual spells it; empty for a plain "if equipped"
    optional: bool  # an extra that a product may lack, as opposed to one of its variants


@dataclass(frozen=True)
class Block:
    """A paragraph, list entry, table row or notice."""

    kind: BlockKind
    text: str  # one line, with no markup
    page: int | None = None  # counted from 1, as a PDF viewer does
    depth: int = 0  # how many list entries it stands inside, where the format tells
    tags: tuple[ApplicabilityTag, ...] = ()  # all of them apply; "XT or XM" is one tag
    pictures: tuple[Picture, ...] = ()  # the symbols in it, and the figures that it refers to
    page_label: str = ""  # the page's number as it is printed, such as "5-12", if that is known
    ocr: bool = False  # its text was recognised from a picture


@dataclass(frozen=True)
class ManualSection:
    """The blocks under one heading path of one file, in reading order."""

    file: str  # relative to the folder that the user named, or the bare name of a file
    headings: tuple[str, ...]  # outermost first
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Manual:
    """Everything that was read from a manual's files."""

    sections: tuple[ManualSection, ...]
    problems: tuple[str, ...] = ()  # what could not be read, one sentence each
