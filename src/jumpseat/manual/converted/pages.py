"""Splitting text at the page marks that converters leave, and removing the pages' running text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from jumpseat.manual.prose import ends_sentence, parse_bare_label, starts_block
from jumpseat.manual.table.headers import UNIT

_PAGE = r"(?:page|seite|第)"
_MARK = re.compile(
    rf"(?:#{{1,6}} |[-=]{{2,}} ?|\[|<!-- ?[\w-]{{0,20}}?){_PAGE}"
    r"(?:[ _-]?n(?:o|umber))?[ :=\"]{0,3}"
    r"(?P<start>\d{1,5})(?: of \d+| ?页)?(?:\"? ?-->| ?[-=]{2,}|\])?"
    r"|\{(?P<index>\d{1,5})\}-{10,}"  # marker counts from 0
    r"|--- end of page(?:\.page_number=(?P<end>\d{1,5})|=(?P<end_index>\d{1,5})) ---"  # pymupdf4llm
    r"|<!-- ?page[ _-]?break ?-->",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"</?\w+>|^#+ |[*_]")
_NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")
_PAGE_NUMBER = re.compile(
    rf"[-– ]*(?:{_PAGE} ?)?((?:\w{{1,3}}[-–.])?\d{{1,4}})(?: ?(?:of|von|/) ?\d+| ?页)?[-– ]*", re.I
)
_LEGAL = re.compile(r"©|www\.|\.com\b|rights reserved|copyright|download", re.IGNORECASE)
_EDGE_LINES = 2  # at the top and at the foot of a page
_TITLE_LINES = 5  # that may stand above the first page
_MIN_REPEATS = 3
_WATERMARK_SHARE = 0.6  # of the pages


@dataclass
class Page:
    """The lines of one page, or of a whole file that marks no pages."""

    number: int | None  # counted from 1
    lines: list[str] = field(default_factory=list)
    label: str = ""  # the number that is printed on it
    chapter: str = ""  # the plain line that runs over the top of it and its neighbours


class _Numbered(NamedTuple):
    """A line with a number in it that rises from page to page."""

    before: str
    after: str
    offset: int  # from the page's place in the file


def split_pages(text: str) -> list[Page]:
    """Returns the pages without their headers, footers, printed numbers and watermarks."""
    pages = [Page(None)]
    lines = text.replace("\f", "\n\f\n").split("\n")
    # Further down, a first "## Page 1" is about a page of the product's display.
    opening = islice(filter(_is_printed, lines), _TITLE_LINES + 1)
    headed = any(line[0] == "#" and _MARK.fullmatch(line.strip()) for line in opening)
    for line in lines:
        mark = _MARK.fullmatch(line.strip()) if headed or line[:1] != "#" else None
        if not mark and line != "\f":
            pages[-1].lines.append(line)
            continue
        numbers = {k: int(v) for k, v in mark.groupdict().items() if v} if mark else {}
        last = pages[-1]
        if "start" in numbers or "index" in numbers:
            pages.append(Page(numbers.get("start") or numbers.get("index", 0) + 1))
        else:
            ended = numbers["end_index"] + 1 if "end_index" in numbers else numbers.get("end")
            last.number = ended or last.number or 1
            pages.append(Page(last.number + 1))
    pages = [page for page in pages if any(map(str.strip, page.lines))]
    _remove_running_text(pages)
    for page in pages:
        filled = [y for y, line in enumerate(page.lines) if line.strip()] or [0]
        page.lines = page.lines[filled[0] : filled[-1] + 1]
    return pages


def _remove_running_text(pages: Sequence[Page]) -> None:
    texts = [dict(_find_candidates(page)) for page in pages]
    anywhere = Counter(text for found in texts for text in {*found.values()})
    often = max(_MIN_REPEATS + 1, _WATERMARK_SHARE * len(pages))
    gone: set[tuple[int, int]] = set()  # pages and lines, by their indexes
    places: dict[str | _Numbered, dict[int, int]] = defaultdict(dict)  # of lines at a page's edge
    for at, (page, found) in enumerate(zip(pages, texts, strict=True)):
        # A sentence on most pages of a short manual, such as a first step, is no watermark.
        marks = {
            y for y, text in found.items() if anywhere[text] >= often and _is_no_sentence(text)
        }
        gone.update((at, y) for y in marks)
        rows = [y for y, line in enumerate(page.lines) if _is_printed(line) and y not in marks]
        for y in {*rows[:_EDGE_LINES], *rows[-_EDGE_LINES:]} & found.keys():
            for key in _make_keys(found[y], page.number or 0):
                places[key][at] = y
    for key, lines in places.items():
        for run in _find_runs(list(lines)):
            if isinstance(key, _Numbered):
                for at in run:
                    number = _PAGE_NUMBER.fullmatch(texts[at][lines[at]])
                    pages[at].label = number[1] if number else pages[at].label
            elif not _is_no_sentence(key):
                continue
            elif len(lines) < often and _is_at_top(pages[run[0]], lines[run[0]]):
                run = _keep_title(key, run, lines[run[0]], pages)
            gone.update((at, lines[at]) for at in run)
    _find_inner_numbers(pages, texts, gone)
    for at, page in enumerate(pages):
        page.lines = [line for y, line in enumerate(page.lines) if (at, y) not in gone]


def _keep_title(title: str, run: list[int], y: int, pages: Sequence[Page]) -> list[int]:
    """Returns the pages to remove a running title from. If it is a heading, the first keeps it."""
    first = pages[run[0]]
    if first.lines[y].lstrip().startswith("#"):
        return run[1:]
    if not any(map(_is_printed, first.lines[:y])):
        for page in pages[run[0] : run[-1] + 1]:
            page.chapter = title
    return run


def _find_inner_numbers(
    pages: Sequence[Page], texts: Sequence[dict[int, str]], gone: set[tuple[int, int]]
) -> None:
    """Finds the printed numbers that came out between the columns, from those at the edges."""
    offsets = Counter(int(p.label) - (p.number or 0) for p in pages if p.label.isdecimal())
    for offset, _ in offsets.most_common(1):
        for at, page in enumerate(pages):
            label = str((page.number or 0) + offset)
            places = [y for y, text in texts[at].items() if text == label]
            if len(places) == 1 and not page.label:
                page.label = label
                gone.add((at, places[0]))


def _is_no_sentence(text: str) -> bool:
    """Whether a line says nothing about the product: it is no sentence, or only a legal one."""
    return not ends_sentence(text) or bool(_LEGAL.search(text))


def _find_candidates(page: Page) -> Iterator[tuple[int, str]]:
    """Yields the lines that could be running text, by their indexes and without markup."""
    for y, line in enumerate(page.lines):
        text = " ".join(_MARKUP.sub("", line.strip()).split())
        if not _is_printed(line) or not any(map(str.isalnum, text)) or text[0] == "|":
            continue
        listed = starts_block(text) and not _PAGE_NUMBER.fullmatch(text)
        if not (listed or parse_bare_label(text)):
            yield y, text


def _is_printed(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("<!--", "!["))


def _make_keys(text: str, page: int) -> Iterator[str | _Numbered]:
    """Yields the ways in which a line may stay the same from page to page."""
    yield text
    for number in _NUMBER.finditer(text) if len(text) < 100 else ():
        if not UNIT.fullmatch(text[number.end() :].strip().partition(" ")[0]):
            yield _Numbered(text[: number.start()], text[number.end() :], int(number[0]) - page)


def _find_runs(indexes: Sequence[int]) -> list[list[int]]:
    """Returns the runs of several pages in a row, or of left or right pages in a row."""
    runs: list[list[int]] = []
    for at in indexes:
        if not runs or at - runs[-1][-1] > 2:
            runs.append([])
        runs[-1].append(at)
    return [run for run in runs if len(run) >= _MIN_REPEATS]


def _is_at_top(page: Page, y: int) -> bool:
    return sum(map(_is_printed, page.lines[:y])) < _EDGE_LINES
