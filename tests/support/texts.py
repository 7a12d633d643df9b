"""Small manuals, written out as blocks or as Markdown, and compiled into units."""

import tempfile
from pathlib import Path

from jumpseat.bundle.units.compiler import compile_units
from jumpseat.manual import Block, BlockKind, ManualSection, read_manual
from jumpseat.studio.build.sections import make_section


def compile_sections(sections, language="en"):
    return compile_units(list(map(make_section, sections)), language)


def units_of(*blocks, headings=("Care",)):
    """A block is a Block, or the text of a paragraph."""
    blocks = tuple(Block(BlockKind.TEXT, b) if isinstance(b, str) else b for b in blocks)
    return compile_sections([ManualSection("manual.md", headings, blocks)])


def units_of_markdown(text, language="en"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "manual.md")
        path.write_text(text, "utf-8")
        return compile_sections(read_manual([path]).sections, language)
