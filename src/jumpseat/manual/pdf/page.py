"""The geometry of a page and its contents. Lengths are in points, and y grows downwards.

Coordinates are rotated so that most of the page's text is upright.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeVar

from jumpseat.manual.document import Picture
from jumpseat.manual.pdf.structure_tree import StructureTag
from jumpseat.manual.prose import is_cjk

WORD_GAP = 0.1  # ems; a justified line may squeeze a space to little more
PICTURE_FONT = "(picture)"  # of the words in or about a picture that stands among the text


@dataclass(slots=True)
class BoundingBox:
    """A rectangle on a page. `x` and `y` are its centre."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def contains(self, other: "BoundingBox") -> bool:
        """Whether the other box's centre is inside this one."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    @property
    def area(self) -> float:
        return self.width * self.height

    def grow(self, by: float) -> "BoundingBox":
        return BoundingBox(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def measure_gaps(self, other: "BoundingBox") -> tuple[float, float]:
        """Returns the horizontal and the vertical gap to another box. An overlap is negative."""
        return (
            max(self.left, other.left) - min(self.right, other.right),
            max(self.top, other.top) - min(self.bottom, other.bottom),
        )

    def is_near(self, other: "BoundingBox", reach: float) -> bool:
        return max(self.measure_gaps(other)) < reach

    def is_level_with(self, other: "BoundingBox") -> bool:
        """Whether the boxes overlap vertically by more than half of the shorter one's height."""
        shared = min(self.bottom, other.bottom) - max(self.top, other.top)
        return shared > 0.5 * min(self.height, other.height)


@dataclass(slots=True)
class TextBox(BoundingBox):
    """A word, a span of words or a line."""

    text: str
    size: float
    bold: bool  # or in colour
    order: int  # where it starts in the file's own sequence of characters
    font: str = ""
    spaced: bool = False  # the file has a space after it
    frame: BoundingBox | None = None  # the box or tint that it stands in
    compartment: int = 0  # which part of a divided frame it stands in
    underlined: bool = False
    ocr: bool = False  # it was recognised from a picture
    tag: StructureTag | None = None
    artifact: bool = False  # the file marks it as no part of the content, like a page number

    @property
    def boxed(self) -> bool:
        return self.frame is not None


@dataclass(slots=True)
class Artwork(BoundingBox):
    """A figure or a symbol, whether it is drawn or a raster image."""

    picture: Picture


@dataclass(slots=True)
class TableGrid(BoundingBox):
    """A table's layout. A merged cell is one object that is at every position it covers."""

    rows: list[list["GridCell"]]
    ruled: bool = False  # the edges of its cells are drawn

    @property
    def cells(self) -> list["GridCell"]:
        """Each cell once."""
        return list({id(area): area for row in self.rows for area in row}.values())

    @property
    def ocr(self) -> bool:
        return any(word.ocr for cell in self.cells for word in cell.texts)


@dataclass(slots=True)
class GridCell(BoundingBox):
    """The rectangle of one table cell, with the words in it."""

    texts: list[TextBox] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


@dataclass(slots=True)
class PdfPage:
    """What was found on one page. The stages of the PDF reader change it in place."""

    number: int
    bounds: BoundingBox
    texts: list[TextBox]
    rotated: list[TextBox] = field(default_factory=list)  # words that run another way than most
    rules: list[BoundingBox] = field(default_factory=list)  # horizontal and vertical lines
    tints: list[BoundingBox] = field(default_factory=list)  # filled areas
    frames: list[BoundingBox] = field(default_factory=list)  # boxes and tints that are no table
    borders: list[BoundingBox] = field(default_factory=list)  # the rules of frames around text
    grids: list[TableGrid] = field(default_factory=list)
    artwork: list[Artwork] = field(default_factory=list)
    tagged: bool = False  # its structure tags are good enough to be followed
    label: str = ""  # its number, as printed
    problems: list[str] = field(default_factory=list)  # each completes "page 3: ..."
    bookmarks: list[tuple[int, str]] = field(default_factory=list)  # their depths and titles
    unreadable: int = 0  # glyphs that map to no character
    title: str = ""  # the chapter that its running header names


PageItem = TextBox | TableGrid
B = TypeVar("B", bound=BoundingBox)


def union_bounds(boxes: Sequence[BoundingBox]) -> tuple[float, float, float, float]:
    """Returns the left, top, right and bottom of the rectangle around all the boxes."""
    return (
        min(box.left for box in boxes),
        min(box.top for box in boxes),
        max(box.right for box in boxes),
        max(box.bottom for box in boxes),
    )


def merge_boxes(boxes: Iterable[BoundingBox], reach: float) -> list[BoundingBox]:
    """Replaces boxes that are less than `reach` apart with the rectangle around them."""
    merged: list[BoundingBox] = []
    for box in boxes:
        while near := [other for other in merged if other.is_near(box, reach)]:
            merged = [other for other in merged if other not in near]
            box = BoundingBox(*union_bounds([box, *near]))
        merged.append(box)
    return merged


def rotate_rect(x0: float, y0: float, x1: float, y1: float, turns: int) -> tuple[float, ...]:
    """Converts a PDF rectangle to left, top, right and bottom, after `turns` quarter turns."""
    for _ in range(turns % 4):
        x0, y0, x1, y1 = y0, -x1, y1, -x0
    return x0, -y1, x1, -y0


def group_rows(boxes: Iterable[B]) -> list[list[B]]:
    """Groups the boxes that share a line, from top to bottom and from left to right."""
    rows: list[list[B]] = []
    tallest: BoundingBox | None = None
    for box in sorted(boxes, key=lambda box: box.y):
        if tallest and tallest.is_level_with(box):
            rows[-1].append(box)
            tallest = box if box.height > tallest.height else tallest
        else:
            rows.append([box])
            tallest = box
    return [sorted(row, key=lambda box: box.left) for row in rows]


def merge_texts(parts: Sequence[TextBox]) -> TextBox:
    """Merges neighbours on one line into one text, with the size and baseline of the longest."""
    if len(parts) == 1:
        return parts[0]
    main = max(parts, key=lambda part: len(part.text))
    text = [parts[0].text]
    for before, part in pairwise(parts):
        # Some files print a space underneath a ligature.
        spaced = before.spaced and not before.text.endswith(("ff", "fi", "fl", "ﬀ", "ﬁ", "ﬂ"))
        touches = -0.3 < (part.left - before.right) / main.size < WORD_GAP and not spaced
        closes = part.text[0] in ".,;" and not part.text[1:2].isalnum()  # after an icon
        if not (touches or closes) and not (is_cjk(before.text[-1]) and is_cjk(part.text[0])):
            text.append(" ")
        text.append(part.text)
    # A heading stays bold with "(if equipped)" after it in ordinary type.
    lead = next((i for i, part in enumerate(parts) if i and part.text[0] == "("), len(parts))
    worded = [
        part for part in parts[: lead if parts[-1].text[-1] == ")" else None] if _has_letters(part)
    ]
    left, _, right, _ = union_bounds(parts)
    bold = all(part.bold for part in worded or parts)
    return replace(
        max(worded, key=lambda part: len(part.text)) if bold and worded else main,
        left=left,
        right=right,
        text="".join(text),
        bold=bold,
        order=parts[0].order,
        spaced=parts[-1].spaced,
        underlined=all(part.underlined for part in parts),
        ocr=any(part.ocr for part in parts),
    )


def _has_letters(part: TextBox) -> bool:
    return any(map(str.isalpha, part.text))
