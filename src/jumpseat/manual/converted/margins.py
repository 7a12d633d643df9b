"""Estimating from text alone how wide each line was printed, and where the right margin was."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import median

from jumpseat.manual.prose import is_cjk

# Widths in a usual proportional face. A digit's is 1, like that of most small letters.
_GROUPS = {
    0.4: "ijl'’|",
    0.5: " .,:;!/ftI[]",
    0.6: "r()-‐“”",
    0.9: "cksvxyzJ",
    1.1: "FTZ+",
    1.2: "ABEKPSVXY&",
    1.3: "wCDHNRU",
    1.4: "GOQ",
    1.5: "mM",
    1.7: "W%—⇒→",
}
_WIDTHS = {character: width for width, group in _GROUPS.items() for character in group}
_MIN_SAMPLE = 5  # lines


def count_columns(text: str) -> int:
    """Returns the width in type of fixed pitch, where a Chinese character takes two columns."""
    return len(text) if text.isascii() else len(text) + sum(map(is_cjk, text))


def _measure_proportional(text: str) -> float:
    return sum(_WIDTHS.get(character, 1) for character in text) + count_columns(text) - len(text)


def find_quantile(values: Sequence[float], share: float) -> float:
    return sorted(values)[int(share * len(values))]


class Margins:
    """The right margin of each page, known from the lines that certainly wrapped at it."""

    def __init__(self, wrapped: Sequence[tuple[int | None, str]], lines: Sequence[str]) -> None:
        self.measure: Callable[[str], float] = count_columns
        self.pages: dict[int | None, float] = {}
        if len(wrapped) < _MIN_SAMPLE:
            widths = [count_columns(line) for line in lines]
            self.usual = max(50, find_quantile(widths, 0.9)) if widths else 1
            return
        if _find_spread(wrapped, _measure_proportional) < _find_spread(wrapped, count_columns):
            self.measure = _measure_proportional
        found: dict[int | None, list[float]] = defaultdict(list)
        for page, text in wrapped:
            found[page].append(self.measure(text))
        self.usual = find_quantile([width for page in found.values() for width in page], 0.98)
        for page, own in found.items():  # such as one with more columns than the others
            if len(own) >= _MIN_SAMPLE and (widest := find_quantile(own, 0.8)) < 0.8 * self.usual:
                self.pages[page] = widest

    def measure_fill(self, text: str, page: int | None) -> float:
        """Returns the share of a line that the text fills."""
        return self.measure(text) / self.pages.get(page, self.usual)


def _find_spread(
    wrapped: Sequence[tuple[int | None, str]], measure: Callable[[str], float]
) -> float:
    """Returns how far the longest lines stand out. The true measure gives a straight margin."""
    widths = [measure(text) for _, text in wrapped]
    return find_quantile(widths, 0.98) / median(widths)
