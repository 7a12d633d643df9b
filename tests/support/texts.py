"""Small manuals, written out as blocks."""

from jumpseat.manual import Block, BlockKind, ManualSection
from jumpseat.studio.build.passages import chunk_section


def passages_of(*blocks, headings=("Care",)):
    """A block is a Block, or the text of a paragraph."""
    blocks = tuple(Block(BlockKind.TEXT, b) if isinstance(b, str) else b for b in blocks)
    return chunk_section(ManualSection("manual.md", headings, blocks))
