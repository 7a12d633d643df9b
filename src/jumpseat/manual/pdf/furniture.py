"""Removing page furniture: running headers and footers, page numbers, tabs and stock numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from statistics import median

from jumpseat.manual.pdf.page import PdfPage, TextBox, group_rows
from jumpseat.manual.pdf.page_numbers import assign_page_labels
from jumpseat.manual.prose import parse_bare_label

_MARGIN = 0.13  # of the page's height, at the top and at the bottom
_SIDE = 0.07  # of its width
_PAGE_NUMBER = re.compile(
    r"[-–— ]*((page|seite) )?(([a-z]{1,2}|\d{1,2}) ?[-–] ?)?(\d{1,4}|[ivx]{1,5})"
    r"( ?(of|von|/) ?\d+)?[-–— ]*",
    re.IGNORECASE,
)
_STOCK_NUMBER = re.compile(r"(?=(?:\D*\d){4})[A-Z][A-Za-z\d_-]{5,15}")
_OUTER_NUMBER = re.compile(r"^[\d\W]+|[\s|–-]+[ivx]{1,5}$|[\d\s|/•●·.–—-]{1,12}$")


def strip_furniture(pages: list[PdfPage]) -> None:
    """Removes the furniture, and sets each page's `title` and `label` from it."""
    _crop_pages(pages)
    edges = [(page, span, place) for page in pages for span, place in _find_edge_spans(page)]
    outer: dict[int, list[TextBox]] = defaultdict(list)
    for page, span, _ in edges:
        outer[page.number].append(span)
    assign_page_labels(pages, outer)
    seen: dict[tuple[str, str], set[int]] = defaultdict(set)
    for page, span, place in edges:
        seen[place, _normalize(span)].add(page.number)
    enough = min(3, max(2, len(pages)))

    def count(span: TextBox, place: str) -> int:
        return len(seen[place, _normalize(span)])

    def is_repeated(span: TextBox, place: str) -> bool:
        is_number = place != "side" and bool(_PAGE_NUMBER.fullmatch(span.text))
        return is_number or count(span, place) >= enough

    # Where most of what is printed at a height repeats, a chapter of one page has its header too.
    slots: dict[tuple[str, int], list[bool]] = defaultdict(list)
    for page, span, place in edges:
        slots[_get_slot(page, span, place)].append(is_repeated(span, place))
    shares = {slot: sum(votes) / len(votes) for slot, votes in slots.items()}
    gone: set[int] = set()
    headers: dict[str, dict[int, list[TextBox]]] = defaultdict(lambda: defaultdict(list))
    for page, span, place in edges:
        slot = _get_slot(page, span, place)
        established = place != "side" and len(slots[slot]) >= max(6, len(pages) / 4)
        everywhere = count(span, place) >= max(enough, len(pages) / 3)
        usual = shares[slot] > 0.6 and (established or is_repeated(span, place))
        if (usual or everywhere) and not (span.tag and span.tag.heading is not None):
            gone.add(id(span))
            if not _PAGE_NUMBER.fullmatch(span.text):
                headers[place][page.number].append(span)
    for page in pages:
        page.texts = [span for span in page.texts if id(span) not in gone]
    for place in ("top", "bottom"):
        if not any(page.title for page in pages):
            _name_chapters(pages, headers[place])


def strip_stock_numbers(page: PdfPage, body: float) -> None:
    """Removes the small codes at the corners of pictures. `body` is the size of body text."""
    page.texts = [
        span
        for span in page.texts
        if not (span.size < 0.8 * body and _STOCK_NUMBER.fullmatch(span.text))
        or not any(artwork.is_near(span, 5 * body) for artwork in page.artwork)
    ]


def _crop_pages(pages: list[PdfPage]) -> None:
    """Shrinks the bounds of small pages that are printed on large sheets to their text."""
    sizes: dict[tuple[int, int], list[PdfPage]] = defaultdict(list)
    for page in pages:
        if page.texts:
            sizes[round(page.bounds.width), round(page.bounds.height)].append(page)
    for alike in (group for group in sizes.values() if len(group) > 5):
        top = median(min(s.top for s in page.texts) - page.bounds.top for page in alike)
        bottom = median(page.bounds.bottom - max(s.bottom for s in page.texts) for page in alike)
        for page in alike:
            usual = 0.07 * page.bounds.height
            page.bounds.top += max(0.0, top - usual)
            page.bounds.bottom -= max(0.0, bottom - usual)


def _normalize(span: TextBox) -> str:
    return _OUTER_NUMBER.sub("", span.text).casefold()


def _get_slot(page: PdfPage, span: TextBox, place: str) -> tuple[str, int]:
    """Returns the span's edge and its rounded position, by which pages are compared."""
    if place == "side":
        return place, round((span.x - page.bounds.left) / 8)
    return place, round(
        abs(span.y - (page.bounds.top if place == "top" else page.bounds.bottom)) / 4
    )


def _find_edge_spans(page: PdfPage) -> Iterator[tuple[TextBox, str]]:
    bounds, rows = page.bounds, group_rows(page.texts)
    margin, side = _MARGIN * bounds.height, _SIDE * bounds.width
    head, foot = _count_detached_rows(rows), _count_detached_rows(rows[::-1])
    for y, row in enumerate(rows):
        for span in row:
            if parse_bare_label(span.text) or span.text[0] == "*":
                continue
            is_number = bool(_PAGE_NUMBER.fullmatch(span.text))
            is_sentence = span.text.endswith(".") and len(span.text.split()) > 3
            if y < max(head, is_number) and span.y < bounds.top + margin and not is_sentence:
                yield span, "top"
            elif y >= len(rows) - max(foot, is_number) and span.y > bounds.bottom - margin:
                yield span, "bottom"
            elif span.right < bounds.left + side or span.left > bounds.right - side:
                yield span, "side"


def _count_detached_rows(rows: list[list[TextBox]]) -> int:
    """Returns how many of the first rows stand apart from the body, which may repeat itself too."""
    if len(rows) <= 2:
        return len(rows)
    gaps = (
        count
        for count, (outer, inner) in enumerate(pairwise(rows[:3]), 1)
        if abs(inner[0].y - outer[0].y) > 0.75 * (inner[0].size + outer[0].size)
    )
    return max(gaps, default=0)


def _name_chapters(pages: list[PdfPage], headers: dict[int, list[TextBox]]) -> None:
    """Sets page titles from headers that cover one stretch of pages, and not the whole book."""
    names: dict[int, list[str]] = {}
    recent: list[str] = []
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for number, spans in headers.items():
        bare = [_OUTER_NUMBER.sub("", s.text) for s in sorted(spans, key=lambda s: -s.size)]
        bare = [text for text in bare if len(text) > 2]
        names[number] = recent = [_unify_spelling(text, recent) for text in bare]
        for name, text in zip(recent, bare, strict=True):
            spellings[name][text] += 1
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    for number, texts in names.items():
        for text in texts:
            first.setdefault(text, number)
            last[text] = number
    chosen = {
        number: next((t for t in texts if last[t] - first[t] < 0.6 * len(pages) - 1), "")
        for number, texts in names.items()
    }
    stretches = Counter(name for name, _ in groupby(filter(None, chosen.values())))
    titled = [page for page in pages if 0 < stretches[chosen.get(page.number, "")] <= 2]
    if 2 * len(titled) >= len(pages):
        for page in titled:
            page.title = spellings[chosen[page.number]].most_common(1)[0][0]


def _unify_spelling(text: str, recent: list[str]) -> str:
    """Returns a nearly equal recent header, as left and right pages may differ a little."""
    alike = (o for o in recent if SequenceMatcher(None, o.lower(), text.lower()).ratio() > 0.9)
    return next(alike, text)
