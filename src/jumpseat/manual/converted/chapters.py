"""Nesting headings to which a converter gave one level, by their order and by contents lists."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from jumpseat.manual.cues import ARROWS
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading

_STACKED, _IN_CHAPTER, _UNDER_TOPIC = 0.1, 0.5, 0.7  # fractions of a level
_LOWEST_LEVEL = 8
_MIN_REPEATS = 5  # of a title that names no topic, such as "Checklist"
_REACH = 40  # headings, within which the next one of a chapter's contents must follow


def nest_headings(elements: Sequence[Element]) -> list[Element]:
    """Returns the elements with nested headings, and without the chapters' lists of contents."""
    headings = {at: each for at, each in enumerate(elements) if isinstance(each, Heading)}
    places = list(headings)
    levels = {at: heading.level for at, heading in headings.items()}
    for above, at in pairwise(places):
        if at == above + 1 and headings[above].level == headings[at].level:
            levels[at] = min(levels[above] + _STACKED, headings[at].level + _IN_CHAPTER - _STACKED)
    dropped: set[int] = set()
    listed: set[str] = set()
    for index, (at, end) in enumerate(pairwise([*places, len(elements)])):
        members, entries = _match_contents(elements, range(at + 1, end), places, index)
        if not entries:
            continue
        dropped.update(entries)
        listed.update(headings[member].text for member in members)
        if elements[entries[0] - 1].text.endswith(":"):
            dropped.add(entries[0] - 1)
        chapter = at - 1 if at - 1 in headings else at
        level = headings[chapter].level
        for inner in places[index + (chapter == at) :]:
            if inner > members[-1]:
                break
            if headings[inner].level == level or (inner in members and level < levels[inner]):
                levels[inner] = level + _IN_CHAPTER
    _lower_generic_titles(headings, levels, listed)
    return [
        replace(element, level=levels[at]) if isinstance(element, Heading) else element
        for at, element in enumerate(elements)
        if at not in dropped
    ]


def _match_contents(
    elements: Sequence[Element], section: range, places: Sequence[int], index: int
) -> tuple[list[int], list[int]]:
    """Returns the headings that a section's opening list names, and the places of its entries."""
    members: list[int] = []
    entries: list[int] = []
    for at in section:
        block = elements[at]
        if isinstance(block, Block) and block.kind is BlockKind.FIGURE:
            continue
        title = block.text.lstrip(f"{ARROWS} ")
        ahead = range(index + 1, min(index + 1 + _REACH, len(places)))
        found = next((i for i in ahead if elements[places[i]].text == title), None)
        if found is not None:
            index = found
            members.append(places[found])
        if found is not None or title != block.text:
            entries.append(at)
        elif entries or at > section.start + 2:
            break
    pointed = bool(entries) and elements[entries[0]].text[0] in ARROWS
    return (members, entries) if len(members) > (0 if pointed else 2) else ([], [])


def _lower_generic_titles(
    headings: dict[int, Heading], levels: dict[int, float], listed: set[str]
) -> None:
    """Puts a title that recurs all over the manual under the topic that it follows."""
    counts = Counter(heading.text for heading in headings.values())
    usual = Counter(heading.level for heading in headings.values())
    for at, heading in headings.items():
        has_sublevel = usual[heading.level + 1] > usual[heading.level] / 2
        is_stacked = at - 1 in headings and headings[at - 1].level == heading.level
        if counts[heading.text] < _MIN_REPEATS or not has_sublevel or is_stacked:
            continue
        if heading.text not in listed:
            levels[at] = _LOWEST_LEVEL
        elif levels[at] == heading.level:
            levels[at] += _UNDER_TOPIC
