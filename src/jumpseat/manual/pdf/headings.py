"""Detecting headings by their font, and assigning their levels."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import mode

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.pdf.legends import is_order
from jumpseat.manual.pdf.page import PICTURE_FONT
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.pdf.toc import DOT_LEADER
from jumpseat.manual.prose import BULLETS, ITEM, STEP, is_lead_in, parse_notice

CHAPTER_LEVEL = -10_000.0  # above the level of any font size
LETTER_LEVEL = -math.inf  # until `assign_levels` makes it that of the outermost heading
_NUMBERING = re.compile(r"\d+((?:[.-]\d+)+)\.? ")
_PART = re.compile(r"\d|(chapter|section|part|appendix|kapitel|anhang) ", re.IGNORECASE)
_DIVISION = re.compile(
    r"(?i:(chapter|kapitel|appendix|anhang)|section|abschnitt) (?:\d+|[IVX]+|[A-Z])\b\.?"
)
_NO_TITLE = re.compile(
    r"(fig(ure)?|abb(ildung)?)\.? ?\d|(see|refer|please) |.*, please |https?:|www\.", re.IGNORECASE
)


@dataclass(frozen=True)
class HeadingCandidate:
    """A heading whose level is not known until all headings have been seen."""

    text: str
    size: float
    bold: bool
    page: int
    top: float = 0.0
    font: str = ""
    depth: int | None = None  # of its bookmark, or in the structure tags


class BodyFont:
    """The font that most of the text is set in, against which headings stand out."""

    def __init__(self, lines: Iterable[TextLine]) -> None:
        letters: dict[int, Counter[float]] = defaultdict(Counter)
        weights: Counter[bool] = Counter()
        fonts: Counter[str] = Counter()
        for line in lines:
            letters[line.page][round(line.text.size, 1)] += len(line.text.text)
            weights[line.text.bold] += len(line.text.text)
            fonts[line.text.font] += len(line.text.text)
        self.font = max(fonts, key=fonts.__getitem__, default="")
        overall = sum(letters.values(), Counter[float]())
        self.size = max(overall, key=overall.__getitem__, default=10.0)
        self.bold = weights[True] > weights[False]
        tops = {page: sizes.most_common(1)[0] for page, sizes in letters.items()}
        self.page_sizes = {page: size for page, (size, count) in tops.items() if count > 400}

    def detect_heading(
        self, lines: Sequence[TextLine], text: str, among_steps: bool, explained: bool
    ) -> HeadingCandidate | None:
        """`explained` says that a text or a picture parts it from other numbered lines."""
        first, page = lines[0].text, lines[0].page
        if first.tag and first.tag.heading is not None:
            return make_candidate(lines[0], text, first.tag.heading)
        if is_lead_in(text) or (first.tag and first.tag.entry) or first.font == PICTURE_FONT:
            return None
        underlined = first.underlined and not first.bold and len(lines) == 1
        if underlined and not is_order(text) and _reads_as_title(title := text.removesuffix(".")):
            return make_candidate(lines[0], title)
        scale = first.size / max(self.size, self.page_sizes.get(page, 0.0))
        large = scale > (1.12 if first.bold or first.font != self.font or len(text) < 50 else 1.25)
        bold = first.bold and not self.bold and scale > 0.93
        number = _NUMBERING.match(text) or _DIVISION.match(text)
        numbered = bool(number and text[number.end() :].partition("(")[0].isupper())
        if (
            not (large or bold or (numbered and (" " in text[8:] or first.boxed or ". " in text)))
            or len(lines) > 3
            or len(text) > (120 if large else 80)
        ):
            return None
        step = STEP.match(text)
        names_part = step and explained and not is_order(text[step.end() :])
        is_step = step and among_steps and not text.isupper() and not names_part
        is_item = ITEM.match(text) and text[0] not in "■□▶►"  # these also mark minor headings
        if bold and first.boxed and text[0].isalpha() and len(lines) == 1:
            is_item = False  # "a. Removal", in a box of its own
        text = text.lstrip(BULLETS + " ")
        if ((is_step or is_item) and scale < 1.25) or not _reads_as_title(text):
            return None
        return make_candidate(lines[0], text)


def make_candidate(line: TextLine, text: str, depth: int | None = None) -> HeadingCandidate:
    first = line.text
    return HeadingCandidate(
        text, round(2 * first.size) / 2, first.bold, line.page, first.top, first.font, depth
    )


def _reads_as_title(text: str) -> bool:
    if not text or text.rstrip(")").endswith((".", "!", ",", "-", "。")):
        return False
    if (
        text[0] in "(,.*>"
        or text[:2].isalpha() & text[:2].islower()
        or sum(map(str.isalpha, text)) < 0.5 * len(text)
    ):
        return False
    return not (parse_notice(text) or DOT_LEADER.search(text) or _NO_TITLE.match(text))


def assign_levels(elements: Sequence[Element | HeadingCandidate], pages: int) -> Iterator[Element]:
    """Turns each candidate into a heading with a level, or back into text."""
    levels = _compute_levels(
        [element for element in elements if isinstance(element, HeadingCandidate)], pages
    )
    chapters = [e.level for e in elements if isinstance(e, Heading) and e.level != LETTER_LEVEL]
    outermost = min([*levels.values(), *chapters], default=0.0)
    above: float | None = None  # the level of a heading that has nothing under it yet
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        if not isinstance(element, HeadingCandidate):
            above = None
            is_letter = isinstance(element, Heading) and element.level == LETTER_LEVEL
            yield Heading(outermost, element.text) if is_letter else element
            continue
        level = levels[element]
        bare = not isinstance(following, Block) and (
            not isinstance(following, HeadingCandidate) or levels[following] < level
        )
        if bare and above is None and len(element.text.split()) > 4:  # an emphasized sentence
            yield Block(BlockKind.TEXT, element.text, element.page)
        else:
            # Of two headings in one style, one directly under the other, the first is outer.
            level += 0.01 * (above == level)
            yield Heading(level, element.text)
            stacked = (
                isinstance(following, HeadingCandidate)
                and 0 < following.top - element.top < 5 * element.size
            )
            above = level if stacked else math.inf


def _compute_levels(titles: list[HeadingCandidate], pages: int) -> dict[HeadingCandidate, float]:
    """Ranks larger fonts higher, and at one size, bold type and shorter numbering."""
    front = 1 + pages // 30 if pages > 10 else 0
    uses = Counter(title.size for title in titles if title.page > front)
    common = [size for size, count in uses.items() if count >= max(3, len(titles) / 20)]

    def snap_size(size: float) -> float:
        """A cover's giant type, or a size that is a little off, must not outrank the rest."""
        size = min(size, max(uses, default=size))
        nearest = min(common, key=lambda other: abs(other - size), default=size)
        return nearest if abs(nearest - size) < 0.15 * size else size

    numbered: dict[int, list[float]] = defaultdict(list)
    for title in titles:
        numbered[_numbering_depth(title)].append(title.size)
    sizes = {depth: mode(found) for depth, found in numbered.items() if depth}
    levels = {
        title: -2 * snap_size(sizes.get(_numbering_depth(title), title.size))
        + 0.1 * _rank_within_size(title)
        + 0.5 * (not title.bold and not _numbering_depth(title))
        for title in titles
    }
    if len(numbered[1]) > 20:  # they form the outline, and outrank slightly larger type
        frame = mode(level for title, level in levels.items() if _numbering_depth(title) == 1)
        for title in titles:
            if not _PART.match(title.text) and title.size < 1.4 * sizes[1]:
                levels[title] = max(levels[title], frame + 0.3)
    divisions = {title: match for title in titles if (match := _DIVISION.match(title.text))}
    if len(divisions) > 3:  # chapters, and sections within them, whatever their type
        top = min(levels.values())
        levels |= {title: top - 1 - bool(match[1]) for title, match in divisions.items()}
    # A heading without a bookmark ranks with the others in its style, if most of those have one.
    depths: dict[float, list[int | None]] = defaultdict(list)
    for title in titles:
        depths[levels[title]].append(title.depth)
    styles = {level: mode(found) for level, found in depths.items()}
    for title, level in levels.items():
        depth = styles[level] if title.depth is None else title.depth
        levels[title] = level if depth is None else CHAPTER_LEVEL + depth
    return levels


def _numbering_depth(title: HeadingCandidate) -> int:
    """1 for "4.2 Brakes", 2 for "4.2.1 Pads", and 0 without such a number."""
    numbering = _NUMBERING.match(title.text)
    return len(re.findall(r"\d+", numbering[1])) if numbering else 0


def _rank_within_size(title: HeadingCandidate) -> float:
    return min(_numbering_depth(title), 3) or (4.5 if STEP.match(title.text) else 4)
