"""Splitting text at the page marks that converters leave, and removing the pages' running text."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from jumpseat.manual.prose import ends_sentence, parse_bare_label, starts_block

_PAGE = r"(?:page|seite|第)"
_MARK = re.compile(
    rf"(?:#{{1,6}} |[-=]{{2,}} ?|\[|<!-- ?[\w-]{{0,20}}?){_PAGE}(?:[ _-]?n(?:o|umber))?[ :=\"]{{0,3}}"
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
    places: dict[Hashable, dict[int, int]] = defaultdict(dict)  # of the lines at a page's edge
    for at, (page, found) in enumerate(zip(pages, texts, strict=True)):
        # Paragraphs on most pages of a short manual, such as a first step, are no watermarks.
        marks = {y for y, text in found.items() if anywhere[text] >= often and text[-1] not in ".:"}
        gone.update((at, y) for y in marks)
        rows = [y for y, line in enumerate(page.lines) if _is_printed(line) and y not in marks]
        for y in {*rows[:_EDGE_LINES], *rows[-_EDGE_LINES:]} & found.keys():
            for key in _make_keys(found[y], page.number or 0):
                places[key][at] = y
    for key, lines in places.items():
        for run in _find_runs(list(lines)):
            numbered = not isinstance(key, str)
            if not numbered and key[-1] in ".:" and len(lines) < often:  # type: ignore[index]
                continue
            # A chapter's title runs over its pages, and heads the first of them.
            keeps_first = not numbered and len(lines) < often and _is_at_top(pages, run[0], lines)
            for at in run[keeps_first:]:
                gone.add((at, lines[at]))
                if numbered and (number := _PAGE_NUMBER.fullmatch(texts[at][lines[at]])):
                    pages[at].label = number[1]
    for at, page in enumerate(pages):
        page.lines = [line for y, line in enumerate(page.lines) if (at, y) not in gone]


def _find_candidates(page: Page) -> Iterator[tuple[int, str]]:
    """Yields the lines that could be running text, by their indexes and without markup."""
    for y, line in enumerate(page.lines):
        text = " ".join(_MARKUP.sub("", line.strip()).split())
        if not _is_printed(line) or not any(map(str.isalnum, text)) or text[0] == "|":
            continue
        listed = starts_block(text) and not _PAGE_NUMBER.fullmatch(text)
        if not (listed or parse_bare_label(text) or (text[0].islower() and ends_sentence(text))):
            yield y, text


def _is_printed(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("<!--", "!["))


def _make_keys(text: str, page: int) -> Iterator[Hashable]:
    """Yields what stays the same from page to page: the text, or its distance to the page's number."""
    yield text
    if len(text) < 100:
        for number in _NUMBER.finditer(text):
            yield text[: number.start()], text[number.end() :], int(number[0]) - page


def _find_runs(indexes: Sequence[int]) -> list[list[int]]:
    """Returns the runs of several pages in a row, or of left or right pages in a row."""
    runs: list[list[int]] = []
    for at in indexes:
        if not runs or at - runs[-1][-1] > 2:
            runs.append([])
        runs[-1].append(at)
    return [run for run in runs if len(run) >= _MIN_REPEATS]


def _is_at_top(pages: Sequence[Page], at: int, lines: dict[int, int]) -> bool:
    return sum(map(_is_printed, pages[at].lines[: lines[at]])) < _EDGE_LINES
