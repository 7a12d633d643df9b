"""Joining lines into paragraphs, across columns and pages."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from jumpseat.manual.pdf.dehyphenation import SIGN_LEAD
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.pdf.toc import DOT_LEADER
from jumpseat.manual.prose import (
    BULLETS,
    ends_sentence,
    is_cjk,
    parse_bare_label,
    parse_notice,
    starts_block,
)

_LETTERED = re.compile(r"([A-Z]|[ivx]{2,4})[.)] ")
_SIGNED = re.compile(rf"{SIGN_LEAD}(?: [-–−]\n|\n[-–−] ?)\d")
_KEYED = re.compile(r"(\d{1,2}) [A-Z]|[①-⑳❶-❿]")
_OPEN_END = re.compile(
    r"([,/&(–]|\w-|\b(the|an?|of|to|and|or|in|on|for|with|by|at|is|your"
    r"|de[mnrs]|die|das|eine[mnrs]?|und|oder|mit|von|für|im|zu[mr]|Sie))$"
)


def estimate_leading(lines: Sequence[TextLine]) -> float:
    """Returns the usual distance between the baselines of a paragraph, in ems."""
    steps = Counter(
        round((b.text.bottom - a.text.bottom) / b.text.size * 20) / 20
        for a, b in pairwise(lines)
        if a.page == b.page and not ends_sentence(a.text.text) and not a.text.bold
    )
    return max((step for step in steps if 0.8 < step < 2.5), key=steps.__getitem__, default=1.2)


def group_paragraphs(lines: Iterable[TextLine], leading: float) -> Iterator[list[TextLine]]:
    paragraph: list[TextLine] = []
    for line in lines:
        if paragraph and not _continues_paragraph(paragraph, line, leading):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    if paragraph:
        yield paragraph


def _continues_paragraph(paragraph: list[TextLine], line: TextLine, leading: float) -> bool:
    last, new = paragraph[-1].text, line.text
    finished = ends_sentence(last.text)
    if parse_bare_label(last.text) and len(paragraph) == 1:
        return False
    if new.text[0] in "ᵃᵇᶜᵈᵉᶠᵍʰ":  # a note's mark
        return False
    if last.tag and new.tag:  # but an author may break lines by hand, to make a list
        return last.tag is new.tag and not (finished and _has_marker(new.text))
    if (
        last.underlined != new.underlined
        and not new.text[0].islower()
        and (finished or last.underlined)
    ):
        return False
    if _SIGNED.search(f"{last.text[-20:]}\n{new.text[:4]}"):
        return True
    if paragraph[-1].ends_early and new.text[0].isupper() and not _OPEN_END.search(last.text[-8:]):
        return False
    if DOT_LEADER.search(last.text) and (
        finished or not new.text[0].islower() or DOT_LEADER.search(new.text)
    ):
        return False
    if _opens_block(paragraph, line) or (
        last.compartment != new.compartment and new.top > last.top
    ):
        return False
    alike = abs(last.size - new.size) < 0.12 * new.size
    if not finished and (new.text[0].islower() or _OPEN_END.search(last.text[-8:])):
        heads = (
            last.bold and not new.bold and len(paragraph) == 1 and _has_room(paragraph[-1], line)
        )
        if not heads and (alike or abs(new.top - last.bottom) < new.size):
            return True
    qualifies = new.text[0] == "(" and not finished
    if qualifies and last.bold and new.text[-1] == ")" and 0 < new.y - last.y < 2.5 * new.size:
        return True  # "(if equipped)" under its heading
    if not alike or (
        last.bold != new.bold and not qualifies and _is_bold_heading_break(paragraph, line)
    ):
        return False
    step = (new.bottom - last.bottom) / new.size
    if paragraph[-1].page != line.page or step < 0.5:  # the top of another column
        return (
            not (finished or new.bold or _has_room(paragraph[-1], line)) and last.boxed == new.boxed
        )
    if step > max(leading, 1.15) + (0.15 if finished else 0.4):
        return False
    if finished and starts_block(paragraph[0].text.text) and new.left < last.left - new.size:
        return False  # back at the margin after a hanging list entry
    if last.bold and new.bold and abs(last.x - new.x) < 2 < abs(last.left - new.left):
        return not finished and abs(last.size - new.size) < 1  # a centred heading
    if last.bold and new.bold and not qualifies and abs(last.size - new.size) > 0.4:
        return False  # a heading over a lesser one
    opening = paragraph[0].text
    hangs = starts_block(opening.text) and 0.8 < (new.left - opening.left) / new.size < 4
    if hangs and not finished and (last.text.count(" ") > 6 or last.text.endswith("-")):
        return True
    return qualifies or not _has_room(paragraph[-1], line)


def _opens_block(paragraph: list[TextLine], line: TextLine) -> bool:
    """Whether a line's marker starts a block. A sentence may also wrap just before "5." or "- "."""
    first, last, new = paragraph[0].text, paragraph[-1].text, line.text
    if (key := _KEYED.match(new.text)) and (before := _KEYED.match(first.text)):  # as in a legend
        return not key[1] or int(key[1]) == int(before[1] or 0) + 1
    if not _has_marker(new.text):
        return False
    if parse_bare_label(new.text):
        return not _OPEN_END.search(last.text[-8:])
    quoted = last.text[-3:].isupper() and new.text[:12].isupper()  # "... OF" / "WARNING LIGHTS"
    if new.text[0] in BULLETS or (parse_notice(new.text) and not quoted) or last.bold != new.bold:
        return True
    if ends_sentence(last.text) or _has_room(paragraph[-1], line) or new.top < last.top:
        return True
    if _has_marker(first.text):
        return new.left < first.left + 0.8 * new.size
    return new.text.startswith(("1.", "1)")) or last.bold


def _has_marker(text: str) -> bool:
    return starts_block(text) or bool(_LETTERED.match(text))


def _is_bold_heading_break(paragraph: list[TextLine], line: TextLine) -> bool:
    """Whether a change of weight sets off a heading, rather than stressing part of a sentence."""
    last = paragraph[-1].text
    return last.bold or ends_sentence(last.text) or not ends_sentence(line.text.text)


def _has_room(line: TextLine, following: TextLine) -> bool:
    """Whether the next word would have fitted, so that the author ended the line."""
    text = following.text
    letters = 2 if is_cjk(text.text[0]) else len(text.text.split()[0]) + 1
    needed = text.width * letters / len(text.text)
    return line.margin - line.text.right > 1.2 * needed + 0.5 * text.size
