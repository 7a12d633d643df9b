"""What a Word document shows, before it is decided which paragraph is a step or a warning."""

from dataclasses import dataclass

from jumpseat.manual.document import Picture
from jumpseat.manual.word.numbering import ListLabel


@dataclass(frozen=True)
class WordParagraph:
    """A paragraph's visible text, and the formatting that tells what it is for."""

    text: str  # with its tabs and line breaks
    symbols: tuple[Picture, ...] = ()  # the small pictures in it
    heading_level: int | None = None
    label: ListLabel | None = None
    styles: tuple[str, ...] = ()  # the name of its style and of each ancestor
    frame: str = ""  # the same for neighbours inside one border or shading; "" for none
    indent: int = 0  # of its text, in twentieths of a point
    bold_size: int = 0  # in half-points, if all of it is bold


@dataclass(frozen=True)
class WordFigure:
    """A picture that is too large to be a symbol."""

    picture: Picture


@dataclass(frozen=True)
class WordTextBox:
    """Paragraphs that stand beside the text."""

    content: "list[Content]"


@dataclass(frozen=True, eq=False)
class WordCell:
    """A table's cell. A merged cell is one object that is at every position it covers."""

    content: "list[Content]"
    is_header: bool = False


@dataclass(frozen=True)
class WordTable:
    """A table as a grid."""

    rows: list[list[WordCell]]


Content = WordParagraph | WordFigure | WordTextBox | WordTable
