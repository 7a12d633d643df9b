"""Finding the tables and frames that are drawn with ruling lines."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from jumpseat.manual.pdf.page import (
    BoundingBox,
    GridCell,
    PdfPage,
    TableGrid,
    TextBox,
    group_rows,
    union_bounds,
)
from jumpseat.manual.prose import parse_bare_label
from jumpseat.manual.table import MAX_COLUMNS

_SNAP = 2.5  # rules this close are one, and rules this far apart still meet
_MAX_RULES = 600  # after joining; more of them make a drawing
_MAX_CELL_LINES = 40  # a longer cell is a column of the page


def extract_tables(page: PdfPage) -> None:
    """Moves the words of ruled tables into grids, and marks the words in frames and on tints."""
    horizontal = _merge_rules([rule for rule in page.rules if rule.width > rule.height])
    vertical = [
        _transpose(r)
        for r in _merge_rules([_transpose(r) for r in page.rules if r.width <= r.height])
    ]
    frames = [tint for tint in page.tints if tint.height > 6 and tint.width > 40]
    underlines: list[BoundingBox] = []
    if len(horizontal) + len(vertical) <= _MAX_RULES:
        figures = list(_find_connected(horizontal, vertical))
        for across, down in sorted(
            figures, key=lambda f: BoundingBox(*union_bounds(f[0] + f[1])).width
        ):
            if len(across) > 1 and down and not _extract_grid(page, across, down):
                frames.append(frame := BoundingBox(*union_bounds(across + down)))
                if sum(word.area for word in page.texts if frame.contains(word)) > 0.1 * frame.area:
                    page.borders += across + down
        underlines = [across[0] for across, down in figures if not down]
        for across in _find_stacks(underlines):
            _extract_horizontally_ruled(page, across)
    area = page.bounds.width * page.bounds.height
    frames = [frame for frame in frames if frame.width * frame.height < 0.6 * area][:_MAX_RULES]
    for word in page.texts:
        x, y = word.x, word.y
        around = (f for f in frames if f.top <= y <= f.bottom and f.left <= x <= f.right)
        word.frame = max(around, key=lambda frame: frame.area, default=None)
    page.frames += frames + underlines
    page.rules, page.tints = [], []


def _transpose(box: BoundingBox) -> BoundingBox:
    return BoundingBox(box.top, box.left, box.bottom, box.right)


def _merge_rules(rules: list[BoundingBox]) -> list[BoundingBox]:
    """Joins horizontal rules that continue one another, and snaps near heights together."""
    lines: list[list[BoundingBox]] = []
    for rule in sorted(rules, key=lambda rule: rule.y):
        if lines and rule.y - lines[-1][0].y <= _SNAP:
            lines[-1].append(rule)
        else:
            lines.append([rule])
    fused: list[BoundingBox] = []
    for line in lines:
        y = line[0].y
        for rule in sorted(line, key=lambda rule: rule.left):
            if fused and fused[-1].top == y and rule.left <= fused[-1].right + _SNAP:
                fused[-1].right = max(fused[-1].right, rule.right)
            else:
                fused.append(BoundingBox(rule.left, y, rule.right, y))
    return [rule for rule in fused if rule.width > 6]


def _intersect(across: BoundingBox, down: BoundingBox) -> bool:
    return (
        across.left - _SNAP <= down.left <= across.right + _SNAP
        and down.top - _SNAP <= across.top <= down.bottom + _SNAP
    )


def _find_connected(
    horizontal: list[BoundingBox], vertical: list[BoundingBox]
) -> Iterator[tuple[list[BoundingBox], list[BoundingBox]]]:
    """Yields the horizontal and vertical rules of each connected figure."""
    while horizontal:
        across, down, horizontal = horizontal[:1], [], horizontal[1:]
        for rule in across:  # grows as the figure does
            for post in [post for post in vertical if _intersect(rule, post)]:
                vertical = [other for other in vertical if other is not post]
                down.append(post)
                across += [other for other in horizontal if _intersect(other, post)]
                horizontal = [other for other in horizontal if not _intersect(other, post)]
        yield across, down


def _find_stacks(rules: list[BoundingBox]) -> Iterator[list[BoundingBox]]:
    """Yields sets of equally wide rules, one above the other."""

    def ends(rule: BoundingBox) -> tuple[int, int]:
        return round(rule.left / 4), round(rule.right / 4)

    for _, group in groupby(sorted(rules, key=lambda rule: (ends(rule), rule.top)), key=ends):
        stack = list(group)
        if len(stack) > 2 and stack[0].width > 80:
            yield stack


def _extract_horizontally_ruled(page: PdfPage, across: list[BoundingBox]) -> None:
    """Extracts tables with only horizontal rules, whose columns are divided by blank strips."""
    runs: list[tuple[list[BoundingBox], list[TextBox]]] = []
    for upper, lower in pairwise(across):
        band = BoundingBox(upper.left, upper.top, upper.right, lower.top)
        words = [word for word in page.texts if band.contains(word)]
        if len(group_rows(words)) > 12 or not _find_column_gaps(words):
            continue
        if runs and runs[-1][0][-1] is upper and _find_column_gaps(runs[-1][1] + words):
            runs[-1][0].append(lower)
            runs[-1][1].extend(words)
        else:
            runs.append(([upper, lower], words))
    for rules, words in runs:
        # A table with no rules between its rows is left to `unruled_tables`.
        if len(rules) > 3:
            rules = _close_open_ends(page, rules, _find_column_gaps(words))
            _extract_grid(
                page,
                rules,
                [BoundingBox(x, rules[0].top, x, rules[-1].top) for x in _find_column_gaps(words)],
            )


def _close_open_ends(
    page: PdfPage, rules: list[BoundingBox], strips: list[float]
) -> list[BoundingBox]:
    """Adds a rule above a header, or below a last row, that has none."""
    left, top, right, bottom = union_bounds(rules)
    pitch = min(lower.top - upper.top for upper, lower in pairwise(rules))

    def make_closing_rule(inner: float, outer: float) -> list[BoundingBox]:
        band = BoundingBox(left, min(inner, outer), right, max(inner, outer))
        words = [word for word in page.texts if band.contains(word)]
        crosses = any(word.left < x < word.right for word in words for x in strips)
        return (
            [BoundingBox(left, outer, right, outer)]
            if _find_column_gaps(words) and not crosses
            else []
        )

    above = [
        word
        for word in page.texts
        if BoundingBox(left, top - 3.8 * word.size, right, top).contains(word)
    ]
    header = [word for row in takewhile(_is_bold, reversed(group_rows(above))) for word in row]
    header = [word for word in header if word.size < header[0].size + 0.5]
    roof = min((word.top - 1 for word in header), default=top - pitch)
    return (
        (make_closing_rule(top, roof) or make_closing_rule(top, top - pitch))
        + rules
        + make_closing_rule(bottom, bottom + pitch)
    )


def _is_bold(words: list[TextBox]) -> bool:
    return all(word.bold for word in words) and bool(_find_column_gaps(words) or len(words) < 6)


def _find_column_gaps(words: Sequence[TextBox]) -> list[float]:
    found: list[float] = []
    reach: float | None = None
    for word in sorted(words, key=lambda word: word.left):
        if reach is not None and word.left - reach > 0.9 * word.size:
            found.append(word.left - 0.4 * word.size)
        reach = word.right if reach is None else max(reach, word.right)
    return found


def _make_edges(inner: list[float], low: float, high: float) -> list[float]:
    return [low, *sorted({cut for cut in inner if low + 4 < cut < high - 4}), high]


def _extract_grid(page: PdfPage, across: list[BoundingBox], down: list[BoundingBox]) -> bool:
    """Moves the words within the rules into a grid, and returns whether they make a table."""
    bounds = BoundingBox(*union_bounds(across + down))
    xs = _make_edges([rule.left for rule in down], bounds.left, bounds.right)
    ys = _make_edges([rule.top for rule in across], bounds.top, bounds.bottom)
    if len(xs) > MAX_COLUMNS:
        return False
    rows = _make_cells(xs, ys, across, down)
    for word in page.texts + page.rotated:
        if bounds.contains(word):
            y, x = bisect(ys, word.y, hi=len(ys) - 1), bisect(xs, word.x, hi=len(xs) - 1)
            rows[y - 1][x - 1].texts.append(word)
    if _cuts_sentences(page.texts, rows):
        return False
    if not _is_table(rows):
        for y, row in enumerate(rows, 1):
            for word in (word for cell in row for word in cell.texts):
                word.compartment = y
        return False
    page.grids.append(TableGrid(bounds.left, bounds.top, bounds.right, bounds.bottom, rows, True))
    page.texts = [word for word in page.texts if not bounds.contains(word)]
    page.rotated = [word for word in page.rotated if not bounds.contains(word)]
    return True


def _make_cells(
    xs: list[float], ys: list[float], across: list[BoundingBox], down: list[BoundingBox]
) -> list[list[GridCell]]:
    """Returns the rows of cells. Positions with no rule between them are one merged cell."""
    rows: list[list[GridCell]] = []
    for top, bottom in pairwise(ys):
        walls = {rule.left for rule in down if rule.top <= (top + bottom) / 2 <= rule.bottom}
        roofs = [rule for rule in across if rule.top == top]
        row: list[GridCell] = []
        edges = [0, *(x for x in range(1, len(xs) - 1) if xs[x] in walls), len(xs) - 1]
        for first, last in pairwise(edges):
            cell = GridCell(xs[first], top, xs[last], bottom)
            above = rows[-1][first] if rows else None
            roofed = any(rule.left <= cell.x <= rule.right for rule in roofs)
            if above and not roofed and (above.left, above.right) == (cell.left, cell.right):
                above.bottom, cell = bottom, above
            row += [cell] * (last - first)
        rows.append(row)
    return rows


def _cuts_sentences(words: list[TextBox], rows: list[list[GridCell]]) -> bool:
    """Whether the grid passes through running text, as the lines of a drawing may."""
    owners = {id(word): id(cell) for row in rows for cell in row for word in cell.texts}
    cuts = sum(
        owners.get(id(a)) != owners.get(id(b))
        and ((a.spaced and 0 < b.left - a.right < 0.4 * b.size) or b.text == ",")
        and a.is_level_with(b)
        for a, b in pairwise(words)
    )
    return cuts > 0.2 * len({*owners.values()})


def _is_table(rows: list[list[GridCell]]) -> bool:
    filled = [list({id(cell): cell for cell in row if cell.texts}.values()) for row in rows]
    cells = [cell for row in filled for cell in row]
    if not cells or any(len(group_rows(cell.texts)) > _MAX_CELL_LINES for cell in cells):
        return False
    if parse_bare_label(" ".join(word.text for word in cells[0].texts)):
        return False
    return any(len(row) > 1 for row in filled)
