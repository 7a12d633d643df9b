"""Telling a table with no ruling lines from columns of prose."""

from bisect import bisect
from itertools import groupby, pairwise

from jumpseat.manual.pdf.page import (
    BoundingBox,
    GridCell,
    PageItem,
    TableGrid,
    TextBox,
    group_rows,
    union_bounds,
)
from jumpseat.manual.prose import is_cjk, starts_block
from jumpseat.manual.table import MAX_COLUMNS


def find_aligned_table(
    items: list[PageItem], x: float
) -> tuple[list[PageItem], TableGrid, list[PageItem]] | None:
    """Returns the items above the table around the gutter at `x`, the table, and those below it."""
    texts = [item for item in items if isinstance(item, TextBox)]
    if len(texts) < len(items):
        return None
    lines = group_rows(texts)
    paired = [y for y, line in enumerate(lines) if line[0].x < x <= line[-1].x]
    if len(paired) < 2:
        return None
    start, end = paired[0], paired[-1] + 1
    while end < len(lines) and _is_wrapped_line(lines[end - 1], lines[end], x):
        end += 1
    inside = [span for line in lines[start:end] for span in line]
    cuts = _find_column_edges([span for y in paired for span in lines[y]])
    if not 0 < len(cuts) < MAX_COLUMNS or not _is_table(lines[start:end], x):
        return None
    grid = TableGrid(
        *union_bounds(inside),
        _make_rows(lines[start:end], cuts, BoundingBox(*union_bounds(inside))),
    )
    before: list[PageItem] = [span for line in lines[:start] for span in line]
    return before, grid, [span for line in lines[end:] for span in line]


def _is_wrapped_line(above: list[TextBox], line: list[TextBox], x: float) -> bool:
    close = line[0].top - above[0].bottom < 0.5 * line[0].size
    return close and (line[0].x >= x or line[0].text[0].islower())


def _find_column_edges(spans: list[TextBox]) -> list[float]:
    ordered = sorted(spans, key=lambda span: span.left)
    cuts, reach = [], ordered[0].right
    for span in ordered[1:]:
        if span.left > reach + 2:
            cuts.append(span.left - 1)
        reach = max(reach, span.right)
    return cuts


def _is_table(lines: list[list[TextBox]], x: float) -> bool:
    first = [line[0] for line in lines if line[0].left < x]
    pairs = [line for line in lines if line[0].left < x <= line[-1].left]
    if not pairs or 2 * sum(starts_block(span.text) for span in first) > len(first):
        return False
    rows = _count_stored_rows(lines, x)
    if rows == len(pairs):  # every line is a row, or two columns of prose were drawn in step
        return not (_is_prose(first) and _is_wordy([line[-1] for line in pairs]))
    numbers = sum(line[-1].text[0].isdigit() and not starts_block(line[-1].text) for line in pairs)
    return rows > 2 or (not _is_prose(first) and numbers >= max(3, 0.6 * len(first)))


def _count_stored_rows(lines: list[list[TextBox]], cut: float) -> int:
    """Counts the rows that the file stores one by one.

    A table is usually stored row by row, and columns of prose one after the other.
    """
    spans = sorted((span for line in lines for span in line), key=lambda span: span.order)
    starts = [next(run) for _, run in groupby(spans, key=lambda span: span.left < cut)]
    crossings = [(a, b) for a, b in pairwise(starts) if a.left < cut]
    level = sum(a.is_level_with(b) for a, b in crossings)
    return level if level >= 0.8 * len(crossings) else 0


def _is_prose(column: list[TextBox]) -> bool:
    running = sum(span.text[0].islower() or is_cjk(span.text[0]) for span in column)
    return _is_wordy(column) and running >= 0.4 * len(column)


def _is_wordy(column: list[TextBox]) -> bool:
    return sum(len(span.text) for span in column) > 18 * len(column)


def _make_rows(
    lines: list[list[TextBox]], cuts: list[float], bounds: BoundingBox
) -> list[list[GridCell]]:
    edges = list(pairwise([bounds.left, *cuts, bounds.right]))
    rows: list[list[GridCell]] = []
    for y, line in enumerate(lines):
        first = line[0]
        close = y > 0 and first.top - lines[y - 1][0].bottom < 0.5 * first.size
        alone = len(line) == 1
        wrapped = first.text[0].islower() and not line[-1].text[0].isdigit()
        if first.left < cuts[0]:
            continues = close and (wrapped or (alone and not first.bold))
        else:
            continues = close and (alone or not line[-1].text[0].isdigit())
        if not continues:
            rows.append([GridCell(left, first.top, right, first.bottom) for left, right in edges])
            if first.left >= cuts[0] and len(rows) > 1:  # a label that is not repeated
                rows[-1][0] = rows[-2][0]
        for span in line:
            rows[-1][bisect(cuts, span.left)].texts.append(span)
    return rows
