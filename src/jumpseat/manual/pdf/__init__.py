"""The PDF reader, which recovers a document's structure from the layout of its pages.

For each `page`, `extract` gets the words from PDFium, with `symbols` for icon fonts and `shapes`
for graphics. `ruled_tables` takes out the tables that have lines, and `spans` groups the other
words into runs. `furniture`, `toc` and `labels_and_notes` remove running headers, tables of
contents and the labels of pictures.

`structure` then reads what is left. `reading_order` sorts it into columns and finds the
`unruled_tables`. `paragraphs` and `dehyphenation` join lines, `table_cells` reads tables, and
`headings` and `bookmarks` give the outline.
"""

from collections.abc import Iterable
from itertools import groupby
from statistics import median

from jumpseat.manual.outline import Element
from jumpseat.manual.pdf import extract
from jumpseat.manual.pdf.furniture import strip_furniture
from jumpseat.manual.pdf.labels_and_notes import strip_labels
from jumpseat.manual.pdf.page import PdfPage
from jumpseat.manual.pdf.ruled_tables import extract_tables
from jumpseat.manual.pdf.spans import group_spans, widen_banners
from jumpseat.manual.pdf.structure import read_elements
from jumpseat.manual.pdf.toc import strip_toc
from jumpseat.manual.source import SourceFile

_MANY_WORDS = 25  # more than a side tab or the labels of a picture


def read(source: SourceFile) -> Iterable[Element]:
    pages = []
    for page in extract.read_pages(source):
        extract_tables(page)
        page.texts = group_spans(page.texts)
        pages.append(page)
    strip_furniture(pages)
    source.problems += _list_problems(source.name, pages)
    strip_toc(pages)
    sizes = [span.size for page in pages for span in page.texts if len(span.text) > 20]
    body = median(sizes or [10.0])
    for page in pages:
        strip_labels(page, body)
        widen_banners(page.texts, page.frames + page.pictures[:100])
    return read_elements(pages)


def _list_problems(name: str, pages: list[PdfPage]) -> list[str]:
    problems = []
    if scans := [p.number for p in pages if p.has_graphics and not p.texts and not p.grids]:
        problems.append(
            f"{name}, {_format_pages(scans)}: only pictures; if scanned, run OCR first."
        )
    if turned := [page.number for page in pages if len(page.rotated) > _MANY_WORDS]:
        problems.append(f"{name}, {_format_pages(turned)}: text that runs sideways was left out.")
    if counts := [f"{p.unreadable} on page {p.number}" for p in pages if p.unreadable]:
        problems.append(f"{name}: unreadable glyphs were left out, {', '.join(counts)}.")
    return problems


def _format_pages(pages: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {ranges}" if pages[1:] else f"page {ranges}"
