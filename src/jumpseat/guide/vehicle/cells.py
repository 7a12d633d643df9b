"""Drops other variants' values from a sentence that gives one for each.

A value keeps its label, and a sentence whose values cannot be told apart for certain stays whole.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise

Fits = Callable[[str], bool | None]  # whether the vehicle is what a label names, if that is known
_Cell = tuple[int, int, str]  # its start, its end and its label

_WORD = r"(?!(?:and|or|is|for|on|with)\b)[A-Za-z][\w+/-]*"
_NAME = rf"(?:\d\.\d+ ?L? |\d\d-inch )?{_WORD}(?: {_WORD}){{0,3}}"
_LABEL = rf"{_NAME}(?: (?:and|or) {_NAME}){{0,5}}"
_LABEL_ENDS = r"(?=[,;] |\.?$| (?:and|or) \d)"
_LABELS_AFTER = (
    re.compile(rf" (?:for|on|with) ({_LABEL}){_LABEL_ENDS}"),  # 4 litres for Diesel and ...
    re.compile(rf" \(({_LABEL})\)"),  # 4 litres (Diesel), ...
)
_LABELS_BEFORE = (
    re.compile(rf"(?<=[:;,] )({_LABEL}):? (?=\d)"),  # Oil: Diesel 4 litres, ...
    re.compile(rf"\bthe ({_WORD}) \w+ is (?=\d)"),  # the diesel speed is 25 km/h and ...
)
_GAP = re.compile(r"(?:,? (?:and|or)|[,;]) ")
_GAP_AT_END = re.compile(rf"{_GAP.pattern}$")
_FIGURE = re.compile(r"\d[\d.,]*\d|\d")
_VALUE_OPENS = re.compile(r"(?:: | is )(?=\d)")
_FIRST_UNIT = re.compile(r"[\d.,]+ ?([^\s\d]*)")


def select_cells(text: str, fits: Fits) -> str:
    for pattern in _LABELS_AFTER:
        text = _drop_cells(text, _split_before_labels(text, list(pattern.finditer(text))), fits)
    for pattern in _LABELS_BEFORE:
        labels = [found for found in pattern.finditer(text) if fits(found[1]) is not None]
        text = _drop_cells(text, _split_after_labels(text, labels), fits)
    return text


def _drop_cells(text: str, cells: Sequence[_Cell], fits: Fits) -> str:
    kept = [text[start:end] for start, end, label in cells if fits(label) is not False]
    if len(kept) in (0, len(cells)):
        return text
    gap = text[cells[0][1] : cells[1][0]]
    return text[: cells[0][0]] + gap.join(kept) + text[cells[-1][1] :]


def _split_before_labels(text: str, labels: Sequence[re.Match[str]]) -> list[_Cell]:
    """Returns the first run of cells in which each label follows its value."""
    for at, first in enumerate(labels):
        cells = []
        for previous, label in pairwise(labels[at:]):
            gap = _GAP.match(text, previous.end())
            if not gap or not text[gap.end()].isdigit() or ": " in text[gap.end() : label.start()]:
                break
            cells.append((gap.end(), label.end(), label[1]))
        if cells:
            second = text[cells[0][0] : labels[at + 1].start()]
            start = _find_first_value(text[: first.start()], second)
            return [] if start is None else [(start, first.end(), first[1]), *cells]
    return []


def _find_first_value(opening: str, second: str) -> int | None:
    """The first value ends the opening. It has the second one's form, or else at least its unit."""
    form = _FIGURE.sub("0", second)
    for figure in _FIGURE.finditer(opening):
        if _FIGURE.sub("0", opening[figure.start() :]) == form:
            # In "3 to 4 litres", the 4 is not the whole value.
            if not re.search(r"\d(?:\W{1,3}| to | or )$|\w$", opening[: figure.start()]):
                return figure.start()
            break
    start = max((found.end() for found in _VALUE_OPENS.finditer(opening)), default=None)
    units = _FIRST_UNIT.findall(opening[start:])[:1], _FIRST_UNIT.findall(second)[:1]
    alike = units[0] == units[1] and opening[start:].count(", ") == second.count(", ")
    return start if alike else None


def _split_after_labels(text: str, labels: Sequence[re.Match[str]]) -> list[_Cell]:
    """Returns the cells, if each label opens one and nothing else stands among them."""
    cells, gaps = [], []
    for label, following in pairwise(labels):
        gap = _GAP_AT_END.search(text, label.end(), following.start())
        if not gap or gap[0] in text[label.end() : gap.start()]:
            return []
        cells.append((label.start(), gap.start(), label[1]))
        gaps.append(gap[0])
    if not cells:
        return []
    ends = re.compile(rf"{re.escape(gaps[0])}|; |\. |\.?$").search(text, labels[-1].end())
    assert ends
    return [*cells, (labels[-1].start(), ends.start(), labels[-1][1])]
