"""Small manuals, written out as blocks."""

from jumpseat.manual import Block, Kind, Section
from jumpseat.studio.build.passages import cut_passages


def passages_of(*blocks, headings=("Care",)):
    """A block is a Block, or the text of a paragraph."""
    blocks = tuple(Block(Kind.TEXT, b) if isinstance(b, str) else b for b in blocks)
    return cut_passages(Section("manual.md", headings, blocks))
