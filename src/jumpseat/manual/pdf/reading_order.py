"""Reading order: sorting a page's spans and tables by recursive cuts along column gutters."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from statistics import median

from jumpseat.manual.document import Picture
from jumpseat.manual.pdf.page import (
    BoundingBox,
    PageItem,
    TableGrid,
    TextBox,
    group_rows,
    merge_texts,
    union_bounds,
)
from jumpseat.manual.pdf.unruled_tables import find_aligned_table
from jumpseat.manual.prose import parse_bare_label

_MIN_GUTTER = 0.7  # ems
_MAX_DEPTH = 12


@dataclass(slots=True)
class TextLine:
    """One line of a column."""

    text: TextBox
    margin: float  # the right edge of its column
    page: int
    start: float = 0.0  # the left edge of its column
    ends_early: bool = False  # it is the last on a page that is far from full
    symbols: list[Picture] = field(default_factory=list)


def sort_reading_order(
    items: list[PageItem], page: int, depth: int = 0
) -> Iterator[TextLine | TableGrid]:
    """Cuts along the tallest gutter, then yields what is above, left, right and below."""
    bands = _split_bands(items)
    cut = _find_tallest_gutter(bands) if depth < _MAX_DEPTH else None
    if not cut:
        yield from _read_column(items, page)
        return
    x, start, end = cut
    above, inside, below = (
        _flatten(bands[:start]),
        _flatten(bands[start:end]),
        _flatten(bands[end:]),
    )
    yield from sort_reading_order(above, page, depth + 1)
    if found := find_aligned_table(inside, x):
        before, table, after = found
        yield from sort_reading_order(before, page, depth + 1)
        yield table
        below = after + below
    else:
        yield from sort_reading_order([item for item in inside if item.x < x], page, depth + 1)
        yield from sort_reading_order([item for item in inside if item.x >= x], page, depth + 1)
    yield from sort_reading_order(below, page, depth + 1)


def _flatten(bands: list[list[PageItem]]) -> list[PageItem]:
    return [item for band in bands for item in band]


def _split_bands(items: list[PageItem]) -> list[list[PageItem]]:
    """Splits the items into horizontal bands, wherever a horizontal cut crosses none."""
    bands: list[list[PageItem]] = []
    reach = 0.0
    for item in sorted(items, key=lambda item: item.top):
        if bands and item.top < reach - 2:
            bands[-1].append(item)
            reach = max(reach, item.bottom)
        else:
            bands.append([item])
            reach = item.bottom
    return bands


def _find_tallest_gutter(bands: list[list[PageItem]]) -> tuple[float, int, int] | None:
    """Returns the gutter's x, and the start and end of the bands that it runs through."""
    items = _flatten(bands)
    if len(items) < 2:
        return None
    em = median([item.size for item in items if isinstance(item, TextBox)] or [10.0])
    leftmost = min(item.left for item in items)
    best, best_height = None, 0.0
    for edge in sorted({item.left // 2 * 2 for item in items if item.left > leftmost + 2 * em}):
        low, high = edge - _MIN_GUTTER * em + 2, edge
        free = [not any(i.left < high and i.right > low for i in band) for band in bands]
        for is_free, run in groupby(range(len(bands)), key=free.__getitem__):
            if not is_free:
                continue
            indices = list(run)
            start = indices[0] + _is_banner(bands[indices[0]], items, edge, em)
            if start > indices[-1]:
                continue
            end = _find_end_of_columns(bands, start, indices[-1] + 1, edge, em)
            inside = _flatten(bands[start:end])
            # At equal height, the gutter between a table and prose beats those in the table.
            height = BoundingBox(*union_bounds(inside)).height + 2 * _is_stored_by_column(
                inside, edge
            )
            if height > best_height + 1 and _is_gutter(inside, edge):
                best, best_height = (edge, start, end), height
    return best


def _is_banner(band: list[PageItem], items: list[PageItem], x: float, em: float) -> bool:
    """Whether a large heading on the right spans all columns, and precedes them in the file."""
    if not all(isinstance(item, TextBox) and item.x >= x and item.size > 1.4 * em for item in band):
        return False
    texts = (item for item in items if isinstance(item, TextBox) and item.y >= band[0].top)
    return min(texts, key=lambda text: text.order) in band


def _find_end_of_columns(
    bands: list[list[PageItem]], start: int, end: int, x: float, em: float
) -> int:
    """Returns the band where the columns end, leaving out a heading on the left below them."""
    latest = -1  # in the file's own order, of the right-hand text so far
    for y in range(start, end):
        right = [item for item in bands[y] if item.x >= x]
        first = bands[y][0]
        if not right and latest >= 0 and isinstance(first, TextBox):
            large = first.size > 1.15 * em
            apart = first.top - max(item.bottom for item in bands[y - 1]) > 0.5 * em
            dangles = y == end - 1 and end < len(bands)
            if apart and (large or first.bold) and (dangles or first.order > latest):
                return y
        latest = max([latest, *(item.order for item in right if isinstance(item, TextBox))])
    return end


def _is_gutter(items: list[PageItem], x: float) -> bool:
    """Whether a blank strip is a gutter, and not a wide space in a line or two."""
    left = [item for item in items if item.x < x]
    right = [item for item in items if item.x >= x]
    if not left or not right or max(item.bottom for item in left) < min(i.top for i in right):
        return False
    if all(isinstance(item, TextBox) and parse_bare_label(item.text) for item in left):
        return False  # the labels of notices hang beside their texts
    if any(isinstance(item, TableGrid) for item in items):
        return True
    starts = [item.left for item in right]
    flush = sum(start < x + 4 for start in starts)
    gap = min(starts) - max(item.right for item in left)
    em = min(item.height for item in items)
    if flush >= 3 or (len(right) >= 2 and gap > 2 * em):
        return True
    return len(left) > 3 and gap > (0.5 if right[1:] else 1) * em and _is_stored_by_column(items, x)


def _is_stored_by_column(items: list[PageItem], x: float) -> bool:
    """Whether the file finishes the text on the left before it starts that on the right."""
    texts = [item for item in items if isinstance(item, TextBox)]
    last_left = max((text.order for text in texts if text.x < x), default=-1)
    return all(text.order > last_left for text in texts if text.x >= x)


def _read_column(items: list[PageItem], page: int) -> list[TextLine | TableGrid]:
    lines = [
        merge_texts(row) for row in group_rows(item for item in items if isinstance(item, TextBox))
    ]
    margin = max((line.right for line in lines), default=0.0)
    both: list[PageItem] = [*lines, *(item for item in items if isinstance(item, TableGrid))]
    both.sort(key=lambda item: item.top)
    start = min((line.left for line in lines), default=0.0)
    return [TextLine(i, margin, page, start) if isinstance(i, TextBox) else i for i in both]
