"""Removing tables of contents and indexes, while keeping specifications that look like them."""

import re
from itertools import pairwise

from jumpseat.manual.outline import TOC_TITLE
from jumpseat.manual.pdf.page import PdfPage, TextBox, group_rows, merge_texts

DOT_LEADER = re.compile(r" ?(?:[.·_] ?){4,}+|…{2,}+ ?")
_PAGES = re.compile(r"(?<=[ .…_·])(?:[A-Z\d]{1,2}-)?(\d{1,3})(?:(?:, ?|[-–])\d{1,3})*$")


def strip_toc(pages: list[PdfPage]) -> None:
    after_contents = False
    for page in pages:
        rows = group_rows(page.texts)
        titles = [page.title, *(span.text for row in rows[:3] for span in row)]
        titled = any(map(TOC_TITLE.fullmatch, titles))
        entries = [entry for row in rows for entry in _find_entries(row)]
        after_contents = _is_toc(entries, len(pages), titled or after_contents, len(rows))
        if not after_contents:
            continue
        top = min(spans[0].top for spans, _ in entries)
        bottom = max(spans[0].bottom for spans, _ in entries)
        listed = {id(span) for spans, _ in entries for span in spans}
        left = min(spans[0].left for spans, _ in entries) - 40
        right = max(spans[-1].right for spans, _ in entries)
        # Chapter names and the first halves of long entries stand between the entries.
        page.texts = [
            span
            for span in page.texts
            if id(span) not in listed
            and not TOC_TITLE.fullmatch(span.text)
            and not (top <= span.y <= bottom and left <= span.x <= right)
        ]
        if not any(span.text.endswith((".", "。")) for span in page.texts):
            page.texts = []
        page.title = ""


def _find_entries(row: list[TextBox]) -> list[tuple[list[TextBox], int]]:
    """Returns each run of spans that ends in a page number, with that number."""
    found, start = [], 0
    for end in range(1, len(row) + 1):
        text = merge_texts(row[max(start, end - 3) : end]).text
        if (match := _PAGES.search(text[-60:])) and any(map(str.isalpha, text)):
            found.append((row[start:end], int(match[1])))
            start = end
    return found


def _is_toc(entries: list[tuple[list[TextBox], int]], pages: int, titled: bool, rows: int) -> bool:
    dotted = [entry for entry in entries if any(DOT_LEADER.search(span.text) for span in entry[0])]
    if titled and (len(dotted) > 1 or len(entries) >= max(3, 0.5 * rows)):
        return True
    listed = dotted if len(dotted) >= 4 else entries
    numbers = [number for _, number in sorted(listed, key=lambda entry: entry[0][0].order)]
    rising = sum(a <= b for a, b in pairwise(numbers)) >= 0.8 * (len(numbers) - 1)
    if len(dotted) < 4:  # without leaders, it takes a page of nothing else
        fills = len(entries) >= max(8, 0.8 * rows)
        return fills and numbers == sorted(numbers) and numbers[0] < numbers[-1] <= pages
    return max(numbers) <= 2 * pages and (rising or len(dotted) >= 12)
