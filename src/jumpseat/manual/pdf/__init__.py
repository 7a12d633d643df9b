"""PDF: words and rules from PDFium, then tables, reading order, paragraphs and headings."""

from collections.abc import Iterable
from itertools import groupby
from statistics import median

from jumpseat.manual.outline import Piece
from jumpseat.manual.pdf import extract
from jumpseat.manual.pdf.asides import strip_labels
from jumpseat.manual.pdf.contents import strip_contents
from jumpseat.manual.pdf.furniture import strip_furniture
from jumpseat.manual.pdf.page import Page
from jumpseat.manual.pdf.ruled import take_tables
from jumpseat.manual.pdf.spans import spans, widen_banners
from jumpseat.manual.pdf.structure import pieces
from jumpseat.manual.source import Source

_MANY_WORDS = 25  # more than a side tab or the labels of a picture


def read(source: Source) -> Iterable[Piece]:
    pages = []
    for page in extract.pages(source):
        take_tables(page)
        page.texts = spans(page.texts)
        pages.append(page)
    strip_furniture(pages)
    source.problems += _problems(source.name, pages)
    strip_contents(pages)
    sizes = [span.size for page in pages for span in page.texts if len(span.text) > 20]
    body = median(sizes or [10.0])
    for page in pages:
        strip_labels(page, body)
        widen_banners(page.texts, page.frames + page.pictures[:100])
    return pieces(pages)


def _problems(name: str, pages: list[Page]) -> list[str]:
    problems = []
    if scans := [p.number for p in pages if p.pictured and not p.texts and not p.grids]:
        problems.append(f"{name}, {_numbers(scans)}: only pictures; if scanned, run OCR first.")
    if turned := [page.number for page in pages if len(page.turned) > _MANY_WORDS]:
        problems.append(f"{name}, {_numbers(turned)}: text that runs sideways was left out.")
    if counts := [f"{p.unreadable} on page {p.number}" for p in pages if p.unreadable]:
        problems.append(f"{name}: unreadable glyphs were left out, {', '.join(counts)}.")
    return problems


def _numbers(pages: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {ranges}" if pages[1:] else f"page {ranges}"
