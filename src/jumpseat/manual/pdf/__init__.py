"""The PDF reader, which recovers a document's structure from its tags or the layout of its pages.

For each `page`, `extract` gets the words that show, by OCR if need be, and the pictures. On the
way, `tagged` judges the tags of the `structure_tree`, `ruled_tables` takes out the tables that have
lines, and `spans` groups the other words into runs. `furniture` and `toc` then remove running
headers and tables of contents, and `page_numbers` reads the printed numbers.

`structure` reads what is left. Where there are no good tags, `reading_order` sorts it into columns
and finds the `unruled_tables`. `paragraphs` and `dehyphenation` join lines, `table_cells` reads
tables, `notices` labels warnings, `notes` moves footnotes, `pictures` and `legends` place figures,
and `headings` and `bookmarks` give the outline.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from statistics import median

from jumpseat.manual.document import Block
from jumpseat.manual.outline import Element
from jumpseat.manual.pdf.extract import read_pages
from jumpseat.manual.pdf.furniture import strip_furniture, strip_stock_numbers
from jumpseat.manual.pdf.page import PdfPage
from jumpseat.manual.pdf.pictures import fit_pictures, strip_logos
from jumpseat.manual.pdf.spans import widen_banners
from jumpseat.manual.pdf.structure import read_elements
from jumpseat.manual.pdf.tagged import strip_artifacts
from jumpseat.manual.pdf.toc import strip_toc
from jumpseat.manual.source import SourceFile

_MANY_WORDS = 25  # more than a side tab or the labels of a picture


def read(source: SourceFile) -> Iterable[Element]:
    pages = list(read_pages(source))
    source.problems += _list_problems(source.name, pages)
    strip_logos(pages)
    strip_furniture(pages)
    strip_toc(pages)
    sizes = [span.size for page in pages for span in page.texts if len(span.text) > 20]
    body = median(sizes or [10.0])
    for page in pages:
        strip_artifacts(page)
        strip_stock_numbers(page, body)
        widen_banners(page.texts, page.frames)
    labels = {page.number: page.label for page in pages}
    return [
        replace(each, page_label=labels.get(each.page or 0, ""))
        if isinstance(each, Block)
        else each
        for each in fit_pictures(list(read_elements(pages)), len(pages))
    ]


def _list_problems(name: str, pages: list[PdfPage]) -> list[str]:
    found: dict[str, list[int]] = defaultdict(list)
    for page in pages:
        turned = ["text that runs sideways was left out"] if page.rotated[_MANY_WORDS:] else []
        for problem in dict.fromkeys(page.problems + turned):
            found[problem].append(page.number)
    problems = [f"{name}, {_format_pages(numbers)}: {text}." for text, numbers in found.items()]
    if counts := [f"{p.unreadable} on page {p.number}" for p in pages if p.unreadable]:
        problems.append(f"{name}: unreadable glyphs were left out, {', '.join(counts)}.")
    return problems


def _format_pages(pages: list[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(pages), lambda p: p[1] - p[0])]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"pages {ranges}" if pages[1:] else f"page {ranges}"
