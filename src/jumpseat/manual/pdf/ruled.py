"""Find the tables and frames that a page's rules draw."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, takewhile

from jumpseat.manual.pdf.page import Area, Box, Grid, Page, Text, extent, rows_of
from jumpseat.manual.prose import bare_label
from jumpseat.manual.table import MAX_COLUMNS

_SNAP = 2.5  # rules this close are one, and rules this far apart still meet
_MAX_RULES = 600  # after joining; more of them make a drawing
_MAX_CELL_LINES = 40  # a longer cell is a column of the page


def take_tables(page: Page) -> None:
    """Move the words of ruled tables into grids, and mark the words in frames and on tints."""
    level = _fused([rule for rule in page.rules if rule.width > rule.height])
    upright = [_flip(r) for r in _fused([_flip(r) for r in page.rules if r.width <= r.height])]
    frames = [tint for tint in page.tints if tint.height > 6 and tint.width > 40]
    underlines: list[Box] = []
    if len(level) + len(upright) <= _MAX_RULES:
        figures = list(_connected(level, upright))
        for across, down in sorted(figures, key=lambda f: Box(*extent(f[0] + f[1])).width):
            if len(across) > 1 and down and not _take(page, across, down):
                frames.append(Box(*extent(across + down)))
        underlines = [across[0] for across, down in figures if not down]
        for across in _stacks(underlines):
            _take_unsided(page, across)
    area = page.bounds.width * page.bounds.height
    frames = [frame for frame in frames if frame.width * frame.height < 0.6 * area][:_MAX_RULES]
    for word in page.texts:
        x, y = word.x, word.y
        word.boxed = any(f.top <= y <= f.bottom and f.left <= x <= f.right for f in frames)
    page.rules, page.tints, page.frames = [], [], frames + underlines


def _flip(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _fused(rules: list[Box]) -> list[Box]:
    """Level rules, with pieces that continue one another joined and near heights made equal."""
    lines: list[list[Box]] = []
    for rule in sorted(rules, key=lambda rule: rule.y):
        if lines and rule.y - lines[-1][0].y <= _SNAP:
            lines[-1].append(rule)
        else:
            lines.append([rule])
    fused: list[Box] = []
    for line in lines:
        y = line[0].y
        for rule in sorted(line, key=lambda rule: rule.left):
            if fused and fused[-1].top == y and rule.left <= fused[-1].right + _SNAP:
                fused[-1].right = max(fused[-1].right, rule.right)
            else:
                fused.append(Box(rule.left, y, rule.right, y))
    return [rule for rule in fused if rule.width > 6]


def _meet(across: Box, down: Box) -> bool:
    return (
        across.left - _SNAP <= down.left <= across.right + _SNAP
        and down.top - _SNAP <= across.top <= down.bottom + _SNAP
    )


def _connected(level: list[Box], upright: list[Box]) -> Iterator[tuple[list[Box], list[Box]]]:
    while level:
        across, down, level = level[:1], [], level[1:]
        for rule in across:  # grows as the figure does
            for post in [post for post in upright if _meet(rule, post)]:
                upright = [other for other in upright if other is not post]
                down.append(post)
                across += [other for other in level if _meet(other, post)]
                level = [other for other in level if not _meet(other, post)]
        yield across, down


def _stacks(rules: list[Box]) -> Iterator[list[Box]]:
    """Sets of equally wide rules, one above the other."""

    def ends(rule: Box) -> tuple[int, int]:
        return round(rule.left / 4), round(rule.right / 4)

    for _, group in groupby(sorted(rules, key=lambda rule: (ends(rule), rule.top)), key=ends):
        stack = list(group)
        if len(stack) > 2 and stack[0].width > 80:
            yield stack


def _take_unsided(page: Page, across: list[Box]) -> None:
    """In a table with level rules alone, blank strips through every row divide the columns."""
    runs: list[tuple[list[Box], list[Text]]] = []
    for upper, lower in pairwise(across):
        band = Box(upper.left, upper.top, upper.right, lower.top)
        words = [word for word in page.texts if band.holds(word)]
        if len(rows_of(words)) > 12 or not _strips(words):
            continue
        if runs and runs[-1][0][-1] is upper and _strips(runs[-1][1] + words):
            runs[-1][0].append(lower)
            runs[-1][1].extend(words)
        else:
            runs.append(([upper, lower], words))
    for rules, words in runs:
        # With a rule under the header and none between rows, alignment finds the rows.
        if len(rules) > 3:
            rules = _with_open_ends(page, rules, _strips(words))
            _take(page, rules, [Box(x, rules[0].top, x, rules[-1].top) for x in _strips(words)])


def _with_open_ends(page: Page, rules: list[Box], strips: list[float]) -> list[Box]:
    """Add a rule above a header, or below a last row, that has none."""
    left, top, right, bottom = extent(rules)
    pitch = min(lower.top - upper.top for upper, lower in pairwise(rules))

    def closing(inner: float, outer: float) -> list[Box]:
        band = Box(left, min(inner, outer), right, max(inner, outer))
        words = [word for word in page.texts if band.holds(word)]
        crosses = any(word.left < x < word.right for word in words for x in strips)
        return [Box(left, outer, right, outer)] if _strips(words) and not crosses else []

    above = [
        word for word in page.texts if Box(left, top - 3.8 * word.size, right, top).holds(word)
    ]
    header = [word for row in takewhile(_is_bold, reversed(rows_of(above))) for word in row]
    header = [word for word in header if word.size < header[0].size + 0.5]
    roof = min((word.top - 1 for word in header), default=top - pitch)
    return (
        (closing(top, roof) or closing(top, top - pitch)) + rules + closing(bottom, bottom + pitch)
    )


def _is_bold(words: list[Text]) -> bool:
    return all(word.bold for word in words) and bool(_strips(words) or len(words) < 6)


def _strips(words: Sequence[Text]) -> list[float]:
    found: list[float] = []
    reach: float | None = None
    for word in sorted(words, key=lambda word: word.left):
        if reach is not None and word.left - reach > 0.9 * word.size:
            found.append(word.left - 0.4 * word.size)
        reach = word.right if reach is None else max(reach, word.right)
    return found


def _cuts(inner: list[float], low: float, high: float) -> list[float]:
    return [low, *sorted({cut for cut in inner if low + 4 < cut < high - 4}), high]


def _take(page: Page, across: list[Box], down: list[Box]) -> bool:
    bounds = Box(*extent(across + down))
    xs = _cuts([rule.left for rule in down], bounds.left, bounds.right)
    ys = _cuts([rule.top for rule in across], bounds.top, bounds.bottom)
    if len(xs) > MAX_COLUMNS:
        return False
    rows = _cells(xs, ys, across, down)
    for word in page.texts + page.turned:
        if bounds.holds(word):
            y, x = bisect(ys, word.y, hi=len(ys) - 1), bisect(xs, word.x, hi=len(xs) - 1)
            rows[y - 1][x - 1].texts.append(word)
    if _cuts_sentences(page.texts, rows):
        return False
    if not _is_table(rows):
        for y, row in enumerate(rows, 1):
            for word in (word for cell in row for word in cell.texts):
                word.compartment = y
        return False
    page.grids.append(Grid(bounds.left, bounds.top, bounds.right, bounds.bottom, rows))
    page.texts = [word for word in page.texts if not bounds.holds(word)]
    page.turned = [word for word in page.turned if not bounds.holds(word)]
    return True


def _cells(
    xs: list[float], ys: list[float], across: list[Box], down: list[Box]
) -> list[list[Area]]:
    """Places with no rule between them make one cell."""
    rows: list[list[Area]] = []
    for top, bottom in pairwise(ys):
        walls = {rule.left for rule in down if rule.top <= (top + bottom) / 2 <= rule.bottom}
        roofs = [rule for rule in across if rule.top == top]
        row: list[Area] = []
        edges = [0, *(x for x in range(1, len(xs) - 1) if xs[x] in walls), len(xs) - 1]
        for first, last in pairwise(edges):
            cell = Area(xs[first], top, xs[last], bottom)
            above = rows[-1][first] if rows else None
            roofed = any(rule.left <= cell.x <= rule.right for rule in roofs)
            if above and not roofed and (above.left, above.right) == (cell.left, cell.right):
                above.bottom, cell = bottom, above
            row += [cell] * (last - first)
        rows.append(row)
    return rows


def _cuts_sentences(words: list[Text], rows: list[list[Area]]) -> bool:
    """The lines of a drawing may form a grid too, but they pass through running text."""
    owners = {id(word): id(cell) for row in rows for cell in row for word in cell.texts}
    cuts = sum(
        owners.get(id(a)) != owners.get(id(b))
        and ((a.spaced and 0 < b.left - a.right < 0.4 * b.size) or b.text == ",")
        and a.level_with(b)
        for a, b in pairwise(words)
    )
    return cuts > 0.2 * len({*owners.values()})


def _is_table(rows: list[list[Area]]) -> bool:
    filled = [list({id(cell): cell for cell in row if cell.texts}.values()) for row in rows]
    cells = [cell for row in filled for cell in row]
    if not cells or any(len(rows_of(cell.texts)) > _MAX_CELL_LINES for cell in cells):
        return False
    if bare_label(" ".join(word.text for word in cells[0].texts)):
        return False
    return any(len(row) > 1 for row in filled)
