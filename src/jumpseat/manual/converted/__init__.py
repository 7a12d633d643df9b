"""Recovering structure from plain text, and from the Markdown that PDF converters write.

Converters leave a document in one of two states. Some (pdftotext, MarkItDown) keep the printed
lines. `read_lines` joins those into paragraphs with `reflow` and `margins`, then finds plain
`titles` and `flat_tables`; the tables that such a converter draws are `guessed_tables`. Others
(marker, docling, pymupdf4llm) write paragraphs, but cut them at pages and guess at headings, which
`mend_elements` mends. Before either, `pages` finds the page breaks and removes running text. In
both, `notices` decides how far a lone "WARNING" reaches, and `chapters` nests the headings.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from jumpseat.manual.converted.chapters import nest_headings
from jumpseat.manual.converted.flat_tables import recover_tables
from jumpseat.manual.converted.guessed_tables import read_guessed_table
from jumpseat.manual.converted.notices import apply_notices
from jumpseat.manual.converted.pages import Page, split_pages
from jumpseat.manual.converted.reflow import Line, Paragraph, join_cut_blocks, reflow
from jumpseat.manual.converted.titles import mark_titles
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading, SectionEnd
from jumpseat.manual.source import SourceFile

__all__ = [
    "Line",
    "Page",
    "label_pages",
    "mend_elements",
    "open_chapters",
    "read_guessed_table",
    "read_lines",
    "split_pages",
]


def read_lines(lines: Sequence[Line | Element], source: SourceFile) -> list[Element]:
    """Reads printed lines. Elements among them, such as a table's facts, keep their places."""
    paragraphs = [Paragraph("")]  # the first holds any figures that open the file
    for paragraph in recover_tables(reflow(lines), source):
        # A bare number is a page's, a callout, or a value that has lost its name.
        if paragraph.element or (paragraph.text and not paragraph.text.isdecimal()):
            paragraphs.append(paragraph)
        else:
            paragraphs[-1].figures += paragraph.figures
    mark_titles(paragraphs)
    return nest_headings(list(apply_notices(paragraphs)))


def mend_elements(elements: Iterable[Element]) -> list[Element]:
    """Mends what was read from a converter's paragraphs."""
    paragraphs: list[Paragraph] = []
    for element in join_cut_blocks(elements):
        if paragraphs and isinstance(element, Block) and element.kind is BlockKind.FIGURE:
            paragraphs[-1].figures.append(element)
        else:
            paragraphs.append(Paragraph(element.text, element=element))
    return nest_headings(list(apply_notices(paragraphs)))


def open_chapters(pages: Sequence[Page]) -> Iterator[tuple[Page, list[Element]]]:
    """Yields each page with the heading that its running header starts, if that has changed."""
    chapter = ""
    for page in pages:
        heading = Heading(2, page.chapter) if page.chapter else SectionEnd(2)
        yield page, [heading] if page.chapter != chapter else []
        chapter = page.chapter


def label_pages(elements: Iterable[Element], pages: Sequence[Page]) -> Iterator[Element]:
    """Gives each block the number that is printed on its page."""
    labels = {page.number: page.label for page in pages}
    for element in elements:
        if isinstance(element, Block) and labels.get(element.page):
            yield replace(element, page_label=labels[element.page])
        else:
            yield element
