"""Read manuals in PDF, Markdown, HTML, DOCX and plain text into sections of plain-text blocks."""

from jumpseat.manual.document import Block, Kind, Manual, Section, Tag
from jumpseat.manual.reading import read_manual

__all__ = ["Block", "Kind", "Manual", "Section", "Tag", "read_manual"]
