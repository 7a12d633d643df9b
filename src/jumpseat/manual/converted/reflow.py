"""Joining printed lines into paragraphs, by their widths, punctuation and last words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from jumpseat.manual.converted.margins import Margins, count_columns
from jumpseat.manual.cues import (
    ARROWS,
    follows_on,
    is_dangling,
    looks_like_order,
    looks_like_statement,
)
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.figures import parse_caption
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.pdf.dehyphenation import Dehyphenator
from jumpseat.manual.prose import (
    BULLETS,
    STEP,
    clean,
    ends_sentence,
    is_cjk,
    parse_bare_label,
    starts_block,
)
from jumpseat.manual.table.headers import UNIT

_SOFT_HYPHENS = ("‐", "\xad")
_SYMBOL_BULLET = re.compile(r"^\s*[\uf06c\uf06e\uf076\uf097\uf0a7\uf0b7\uf0d8\uf0fc](?=\s|$)")
_RAISED_SIGNS = re.compile("[®™℠]")  # converters move them, mostly to a line of their own
_NOTE_MARK = re.compile(r"(?:[a-z\d]\))+")
_BETWEEN_ICONS = re.compile(r"(?:,? ?(?:or|and|oder|und)(?: the)?|[,/–])")
_SPACE_BEFORE_STOP = re.compile(r" +(?=\)|[.,;:](?:\s|$|[A-Z][a-z]))|(?<=\() +")
_NO_SPACE_AFTER_STOP = re.compile(r"(?<= [.,])(?=[^\W\d]{2})")
_FIGURE = re.compile(r"(?:[-–] )?\d")
_LAST_REFERENCE = re.compile(f"[{ARROWS}] ?([^{ARROWS}]{{0,120}})$")
_WORD_END = re.compile(r"(?<=\S)(?!\w)")
_STACKED_FRACTION = re.compile(r"(?:^([^\n]*\d)\n|^|(?<=\n))(\d{1,2})\n/\n(\d{1,2})$")
_LONE_NUMBER = re.compile(r"\d ?\.")
_NARROW_WRAP = 34  # columns; Chinese beside an icon wraps at this, and no title is as long
_WIDEST_WRAP = 160  # columns; longer lines are whole paragraphs
_FULL = 0.9  # of the margin, which leaves room for the indent of a list in a box


@dataclass(frozen=True)
class Line:
    """One printed line, without markup."""

    text: str
    page: int | None = None
    spaced: bool = False  # a blank line stands above it
    level: float = 0  # as a heading, if the file marks it as one
    opens_note: bool = False  # a footnote starts with it


@dataclass
class Paragraph:
    """Lines that belong together, or an element that was read in another way."""

    text: str
    page: int | None = None
    level: float = 0  # as a heading
    fill: float = 0  # of its widest line, as a share of the margin; 0 if that is not known
    wrapped: bool = False  # it has a line that ended at the margin
    apart: bool = False  # something sets it off from the paragraph above, such as a blank line
    element: Element | None = None  # what it is, once that is known
    figures: list[Block] = field(default_factory=list)  # those that stand in it or after it


def reflow(items: Sequence[Line | Element]) -> list[Paragraph]:
    items = _join_stacked_fractions(list(_drop_stray_marks(items)))
    return _Reflower([item for item in items if isinstance(item, Line)]).run(items)


def join_cut_blocks(elements: Iterable[Element]) -> list[Element]:
    """Joins the halves of a paragraph that a page, a column or a picture cut in two."""
    given = list(elements)
    joiner = _LineJoiner([element.text for element in given])
    found: list[Element] = []
    last = -1  # the index of the last element that is no figure
    for element in given:
        if isinstance(element, Block) and element.kind is BlockKind.FIGURE:
            found.append(element)
        elif last >= 0 and isinstance(cut := found[last], Block) and _continues(cut, element):
            found[last] = replace(cut, text=joiner.join([cut.text, element.text]))
        else:
            last = len(found)
            found.append(replace(element, text=joiner.mend(element.text)))
    return found


def is_cut_off(line: str) -> bool:
    """Whether a Chinese line stops in mid-sentence. No lower case on the next line can show it."""
    if line.isascii() or ends_sentence(line) or not any(map(is_cjk, line)):
        return False
    return (
        count_columns(line) >= _NARROW_WRAP
        or line.count("（") > line.count("）")
        or line[-1] in "，、"
    )


def _continues(cut: Block, rest: Element) -> bool:
    if isinstance(rest, Heading) or rest.kind is not BlockKind.TEXT or cut.kind is BlockKind.FACT:
        return False
    if ends_sentence(cut.text) or parse_bare_label(rest.text) or len(cut.text) > 5000:
        return False
    return _starts_low(rest.text) or is_dangling(cut.text) or _ends_in_hyphen(cut.text)


def _starts_low(text: str) -> bool:
    """Whether a text starts in lower case, unlike "iPhone", or with a comma or the like."""
    return (text[:1].islower() and not text[1:2].isupper()) or text[:1] in tuple(".,;)")


def _ends_in_hyphen(text: str) -> bool:
    return text.endswith(("-", *_SOFT_HYPHENS)) and text[-2:-1].isalnum()


def _certainly_wraps(line: Line, after: Line) -> bool:
    if not 20 < count_columns(line.text) <= _WIDEST_WRAP or ends_sentence(line.text):
        return False
    return is_cut_off(line.text) or (_starts_low(after.text) and not starts_block(after.text))


class _LineJoiner:
    """Joins lines into one text, with whole words and no gaps where icons stood."""

    def __init__(self, lines: Sequence[str]) -> None:
        soft = sum(line.endswith(_SOFT_HYPHENS) for line in lines)
        # A typesetter that has a hyphen of its own for breaking words means every other one.
        self.has_soft = soft > 0 and soft >= sum(line.endswith("-") for line in lines)
        self.dehyphenator = Dehyphenator(lines)

    def join(self, lines: Sequence[str]) -> str:
        parts = [lines[0]]
        for line in lines[1:]:
            if parts[-1].endswith(_SOFT_HYPHENS) and line[0].islower():
                parts[-1] = parts[-1][:-1] + line
            elif self.has_soft and _ends_in_hyphen(parts[-1]) and not is_dangling(line.split()[0]):
                parts[-1] += line
            else:
                parts.append(line)
        return self.mend(self.dehyphenator.join(parts))

    def mend(self, text: str) -> str:
        text = re.sub(r"(?<=[^\W\d])‐ (?=[a-zäöüß])", "", text)
        return _SPACE_BEFORE_STOP.sub("", _NO_SPACE_AFTER_STOP.sub(" ", text))


class _Reflower:
    """Decides, for one file, which of its lines go on with the paragraph above them."""

    def __init__(self, lines: Sequence[Line]) -> None:
        pairs = [(a, b) for a, b in pairwise(lines) if _certainly_wraps(a, b)]
        self.margins = Margins([(a.page, a.text) for a, _ in pairs], [line.text for line in lines])
        self.joiner = _LineJoiner([line.text for line in lines])
        self.titles = {
            line.text.lstrip(f"{ARROWS} ") for line in lines if line.level or line.text[0] in ARROWS
        }
        # Some converters put a blank line after every line, and some hardly any at all.
        self.trusts_blanks = 5 * sum(b.spaced for _, b in pairs) <= len(pairs)
        self.has_blanks = self.trusts_blanks and 15 * sum(x.spaced for x in lines) >= len(lines)

    def run(self, items: Sequence[Line | Element]) -> list[Paragraph]:
        found = [Paragraph("")]  # holds any figures that come first
        lines: list[Line] = []  # of the last paragraph, while it may go on
        for item in self.restore_order(list(items)):
            if isinstance(item, Block) and item.kind is BlockKind.FIGURE:
                found[-1].figures.append(item)
            elif isinstance(item, Line) and lines and self.goes_on(lines, item):
                lines.append(item)
            else:
                self.finish(found[-1], lines)
                if isinstance(item, Line):
                    apart = item.opens_note or (item.spaced and self.trusts_blanks)
                    found.append(Paragraph("", item.page, item.level, apart=apart))
                    lines = [item]
                else:
                    found.append(Paragraph(item.text, element=item))
                    lines = []
        self.finish(found[-1], lines)
        return found

    def measure(self, line: Line, more: str = "") -> float:
        return self.margins.measure_fill(f"{line.text} {more}".strip(), line.page)

    def restore_order(self, items: list[Line | Element]) -> list[Line | Element]:
        """Moves the half of a line that follows an icon back up, from below the next line."""
        for at in range(len(items) - 2):
            left, below, right = items[at : at + 3]
            if not (isinstance(left, Line) and isinstance(below, Line) and isinstance(right, Line)):
                continue
            if (
                ends_sentence(below.text)
                and below.text[-1] == "."
                and right.text[0].islower()
                and not (ends_sentence(left.text) or ends_sentence(right.text) or left.level)
                and not starts_block(right.text)
                and left.page == right.page
                and self.measure(left) < 0.8 < self.measure(left, right.text) < 1.02
                and (is_dangling(left.text) or _starts_low(below.text))
            ):
                items[at + 1 : at + 3] = right, below
        return items

    def goes_on(self, lines: Sequence[Line], line: Line) -> bool:
        """Whether a line belongs to the paragraph that has these lines so far."""
        first, last, text = lines[0], lines[-1].text, line.text
        if len(lines) == 1 and (last in BULLETS or STEP.fullmatch(f"{last} ")):
            return not (line.level or starts_block(text))
        if parse_bare_label(text) and (text.isupper() or not is_dangling(last)):
            return False
        if len(lines) == 1 and parse_bare_label(last):
            return False
        if _ends_in_hyphen(last) and not starts_block(text):
            return True
        stopped, room = ends_sentence(last), self.measure_with_word(lines, line)
        if _LONE_NUMBER.fullmatch(text) and not stopped and looks_like_order(first.text):
            return len(last.split()) > 3 or len(lines) > 1
        if starts_block(text):  # or a figure does: "as low as / - 25 °C", "set it to / 5. Then"
            listed = starts_block(first.text) or line.spaced or room < _FULL
            return bool(_FIGURE.match(text)) and not stopped and (is_dangling(last) or not listed)
        if text[0] in ARROWS:
            return not stopped and first.text[0] not in ARROWS and not first.level
        if UNIT.fullmatch(text) and room < 0.6 and not is_dangling(last):
            return False  # a table's header
        if _starts_low(text):
            listed = last[-1] in ".:,;" and room < _FULL and text[0].isalpha()
            return not (listed and (stopped or _starts_low(first.text)))
        if (goes_on := self.continues_reference(lines, text)) is not None:
            return goes_on
        spaced = line.spaced and self.trusts_blanks and lines[-1].page == line.page
        if line.level or first.level or line.opens_note or spaced:
            cut = is_dangling(last) or (
                line.level and room > _FULL and not stopped and ends_sentence(text)
            )
            return bool(cut) and not first.level
        if stopped:
            return self.continues_paragraph(lines, line, room)
        if last[-1] == ",":
            return not looks_like_order(text)
        if last.count("(") > last.count(")") or is_dangling(last) or is_cut_off(last):
            return True
        if (text[0] == "(" and (ends_sentence(text) or text[1:2].islower())) or (
            last[-2:] in (" -", " –") and text[0].isdigit()
        ):
            return True
        # A narrow box or cell wraps early, but the entries of a bare list make no sentence.
        return room > _FULL or (room > 0.72 and ends_sentence(text) and not looks_like_order(text))

    def measure_with_word(self, lines: Sequence[Line], line: Line) -> float:
        """Returns how full the last line would be with the next one's first word."""
        if count_columns(lines[-1].text) > _WIDEST_WRAP:
            return 0
        room = self.measure(
            lines[-1], line.text[0] if is_cjk(line.text[0]) else line.text.split()[0]
        )
        for part in reversed(lines[-4:-1]):  # icons cut a line into parts
            if (fill := self.measure(part)) > 0.72 or room + fill > 1.15:
                break
            room += fill
        return room

    def continues_reference(self, lines: Sequence[Line], text: str) -> bool | None:
        """Whether a line has the rest of a title after an arrow. None if no title is under way."""
        arrow = _LAST_REFERENCE.search(" ".join(line.text for line in lines[-2:]))
        if not arrow:
            return None
        whole = f"{arrow[1]} {text}".strip()
        if any(
            whole[: end.start()] in self.titles
            for end in _WORD_END.finditer(whole, len(arrow[1]) + 1)
        ):
            return bool(arrow[1]) or text.rstrip(" .") in self.titles
        return False if not arrow[1] or arrow[1] in self.titles or arrow[1][-1] == "," else None

    def continues_paragraph(self, lines: Sequence[Line], line: Line, room: float) -> bool:
        """Whether a new sentence on a new line is no new paragraph."""
        last, text = lines[-1], line.text
        if len(lines) == 1 and last.text[-1] == "!" and " " not in last.text:
            return True  # "Stop!" opens what it is said about
        if (
            room < _FULL
            or _is_title_like(text)
            or parse_caption(lines[0].text)
            or parse_caption(text)
        ):
            return False
        if (
            len(lines) == 1
            and looks_like_order(last.text.lstrip(f"{BULLETS} "))
            and looks_like_order(text)
        ):
            return False
        # Where entries and notices have their marks, a line without one opens neither.
        if (
            follows_on(text)
            or starts_block(lines[0].text)
            or (self.has_blanks and last.page == line.page)
        ):
            return True
        is_entry = (
            last.text[-1] == ":" or ":" in text[:30] or text[-1] == ":" or looks_like_order(text)
        )
        return (
            room > 0.97
            and not is_entry
            and (self.measure(line) > 0.8 or looks_like_statement(text))
        )

    def finish(self, paragraph: Paragraph, lines: Sequence[Line]) -> None:
        if not lines:
            return
        texts = [lines[0].text]
        for line, after in zip(lines[1:], [*lines[2:], None], strict=False):
            # In "Press the / or the / button", the icons are lost.
            lost = is_dangling(texts[-1]) or texts[-1][-1] == "," or line.text == ","
            if not (after and _BETWEEN_ICONS.fullmatch(line.text) and lost):
                # A callout at a sentence's end comes out on a line of its own.
                callout = _LONE_NUMBER.fullmatch(line.text) and not is_dangling(texts[-1])
                short = self.margins.measure_fill(texts[-1], line.page) < _FULL
                texts.append("." if callout and short else line.text)
        paragraph.text = self.joiner.join(texts).lstrip(":, ").replace(" ()", "")  # lost icons
        paragraph.fill = max(map(self.measure, lines))
        paragraph.wrapped = any(self.measure(line) > 0.8 for line in lines[:-1])
        is_prose = ends_sentence(paragraph.text) or len(lines) > 3 or paragraph.wrapped
        if len(lines) > 1 and is_prose and paragraph.text[-1] != "?":
            paragraph.level = 0  # the converter took half a sentence for a heading


def _is_title_like(text: str) -> bool:
    return count_columns(text) < 30 and not ends_sentence(text) and not is_dangling(text)


def _join_stacked_fractions(items: Sequence[Line | Element]) -> list[Line | Element]:
    """Joins a fraction such as 1 3/4, whose raised and lowered parts have a line each."""
    found: list[Line | Element] = []
    for item in items:
        found.append(item)
        texts = [each.text if isinstance(each, Line) else "" for each in found[-4:]]
        if texts[-2:-1] == ["/"] and (match := _STACKED_FRACTION.search("\n".join(texts))):
            whole = f"{match[1]} " if match[1] else ""
            found[-4 if whole else -3 :] = [replace(item, text=f"{whole}{match[2]}/{match[3]}")]
    return found


def _drop_stray_marks(items: Sequence[Line | Element]) -> Iterator[Line | Element]:
    """Cleans each line, and drops those that hold nothing but a raised sign or a note's mark."""
    opens_note = False
    previous = ""
    for item in items:
        if not isinstance(item, Line):
            yield item
            continue
        text = clean(
            _SYMBOL_BULLET.sub("• ", _RAISED_SIGNS.sub("", item.text))
        ) + "‐" * item.text.endswith("\xad")
        if _NOTE_MARK.fullmatch(text) and not item.level:
            opens_note = ends_sentence(previous)
        elif text.strip("|‐"):
            guessed = text[-1] in ":," or text[0] in ARROWS or _starts_low(text)
            level = 0 if guessed else item.level
            yield replace(item, text=text, level=level, opens_note=opens_note and text[0].isupper())
            opens_note, previous = False, text
