"""Giving each figure its caption and legend, and tying it to the text that it illustrates."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from jumpseat.manual.callouts import remove_callouts
from jumpseat.manual.cues import looks_like_order, looks_like_statement
from jumpseat.manual.document import Block, BlockKind, Picture
from jumpseat.manual.legends import is_legend_title, read_keyed_legend, read_titled_legend
from jumpseat.manual.outline import Element, Heading, parse_lone_label
from jumpseat.manual.pictures import decode_picture
from jumpseat.manual.prose import ends_sentence
from jumpseat.manual.references import (
    FIGURE_NUMBER,
    FIGURE_WORD,
    REFERENCE,
    UNNUMBERED,
    ReferenceRemover,
)
from jumpseat.manual.table import TableFact

_CAPTION = re.compile(
    rf"{FIGURE_WORD} ?({FIGURE_NUMBER})[a-z]?"
    r"(?:[.:：]? ?$|(?:[.:：] ?| [-–—] | )(?![a-zäöü]|[所中显]))"
)
MAX_ICON = 100  # pixels
_MAX_NEARBY = 20  # pictures whose callouts a section may name
_MAX_CAPTION_DISTANCE = 100  # elements; converters put a page's pictures at its end
_MAX_CAPTION = 400  # characters


def parse_caption(text: str) -> tuple[str, str] | None:
    """Returns the number and the words of a caption such as "Fig. 3 The jack"."""
    match = _CAPTION.match(text) if len(text) <= _MAX_CAPTION else None
    return (match[1], text[match.end() :]) if match else None


def says_something(caption: str) -> bool:
    """Whether a caption is a sentence, which is also read as text, and not just a name."""
    return ends_sentence(caption) and (looks_like_statement(caption) or looks_like_order(caption))


def attach_figures(elements: Iterable[Element]) -> list[Element]:
    """Returns the text without its figures, captions, legends and references.

    A figure's picture goes to each block that refers to it, or else to the block beside it.
    """
    found = list(_merge_captions(list(elements)))
    remover = ReferenceRemover([each for each in found if not _is_figure(each)])
    found = _take_legends(found, remover)
    numbered = _FigureIndex(found)
    sections: list[list[Element]] = [[]]
    referred: set[Picture] = set()
    for at, element in enumerate(found):
        if isinstance(element, Heading):
            sections.append([replace(element, text=remover.remove(element.text) or element.text)])
            continue
        if not _is_figure(element):
            pictures = numbered.find_referred(element.text, at)
            introduced = found[at - 1].text.endswith(":")
            element = _rewrite(element, partial(remover.remove, introduced=introduced))
            if not element.text:
                element = replace(element, kind=BlockKind.FIGURE)
            else:
                referred.update(pictures)
                element = _add_pictures(element, pictures)
        sections[-1].append(element)
    return list(_place_figures(sections, referred))


def _is_figure(element: Element) -> bool:
    return isinstance(element, Block) and element.kind is BlockKind.FIGURE


def _rewrite(block: Block, change: Callable[[str], str]) -> Block:
    if isinstance(block, TableFact) and block.english:
        block = replace(block, english=change(block.english))
    return replace(block, text=change(block.text))


def _add_pictures(block: Block, pictures: Iterable[Picture]) -> Block:
    return replace(block, pictures=tuple(dict.fromkeys([*block.pictures, *pictures])))


class _FigureIndex:
    """The places of a file's figures by their numbers, which may start again in each chapter."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements = elements
        self.places: dict[str, list[int]] = defaultdict(list)
        self.all = [at for at, element in enumerate(elements) if _is_figure(element)]
        self.headings = [at for at, each in enumerate(elements) if isinstance(each, Heading)]
        for at in self.all:
            if caption := parse_caption(elements[at].text):
                self.places[caption[0]].append(at)

    def find_place(self, number: str, at: int) -> int | None:
        return self.find_nearest(self.places.get(number, []), at)

    def find_nearest(self, places: Sequence[int], at: int) -> int | None:
        """Returns the nearest place, but one in the same section before any other."""
        index, section = bisect(places, at), bisect(self.headings, at)
        return min(
            places[max(0, index - 1) : index + 1],
            key=lambda place: (bisect(self.headings, place) != section, abs(place - at)),
            default=None,
        )

    def find_titled(self, title: str, at: int) -> int | None:
        """Returns the place of the figure that a legend's title names, or of the one beside it."""
        if number := re.search(FIGURE_NUMBER, title):
            return self.find_place(number[0], at)
        place = self.find_nearest(self.all, at)
        return place if place is not None and abs(place - at) <= 2 else None

    def find_referred(self, text: str, at: int) -> list[Picture]:
        places = [
            self.find_place(number, at)
            for reference in REFERENCE.findall(text)
            for number in re.findall(FIGURE_NUMBER, reference)
        ]
        if UNNUMBERED.search(text) and (near := self.find_nearest(self.all, at)) is not None:
            places += [near] * (bisect(self.headings, near) == bisect(self.headings, at))
        figures = (self.elements[place] for place in places if place is not None)
        return [picture for each in figures if isinstance(each, Block) for picture in each.pictures]


def _merge_captions(elements: list[Element]) -> Iterator[Element]:
    """Moves each figure to the place of the paragraph that is its caption."""
    index = _FigureIndex(elements)
    moved: dict[int, int] = {}  # from a figure's place to its caption's
    captions = {
        at: caption
        for at, each in enumerate(elements)
        if (isinstance(each, Heading) or each.kind is BlockKind.TEXT)
        and (caption := parse_caption(each.text))
    }
    for at, (number, _) in captions.items():
        place = index.find_place(number, at)
        if place is not None and abs(place - at) <= _MAX_CAPTION_DISTANCE:
            moved.setdefault(place, at)
            continue
        for place in (at - 1, at + 1):
            beside = elements[place] if 0 <= place < len(elements) else None
            if (
                beside
                and _is_figure(beside)
                and place not in moved
                and not parse_caption(beside.text)
            ):
                moved[place] = at
                break
    figures = {at: elements[place] for place, at in moved.items()}
    for at, element in enumerate(elements):
        if at in captions:
            figure = figures.get(at)
            if isinstance(figure, Block):
                text = figure.text if parse_caption(figure.text) else element.text
                pictures = tuple(replace(picture, caption=text) for picture in figure.pictures)
                yield replace(figure, text=text, pictures=pictures)
            if isinstance(element, Block) and says_something(captions[at][1]):
                yield replace(element, text=captions[at][1])
            elif isinstance(element, Block) and element.pictures:
                yield replace(element, kind=BlockKind.FIGURE)
        elif at not in moved:
            yield element


def _take_legends(elements: list[Element], remover: ReferenceRemover) -> list[Element]:
    """Moves each legend out of the text, and into the pictures of its figure."""
    index = _FigureIndex(elements)
    gone: set[int] = set()
    for at, element in enumerate(elements):
        if at in gone or not isinstance(element, Block) or element.kind is BlockKind.FIGURE:
            continue
        if is_legend_title(element.text):
            place = index.find_titled(element.text, at)
            count, entries = read_keyed_legend(elements, at + 1)
            taken = [*range(at + 1, at + 1 + count)] or read_titled_legend(elements, at + 1)
            entries = entries or [elements[each].text for each in taken]
            taken.append(at)
        else:
            count, entries = read_keyed_legend(elements, at)
            place = _find_legend_figure(elements, at, at + count) if count else None
            taken = [*range(at, at + count)]
        # With no picture, the list stays, since it is all that is left of the figure.
        if entries and place is not None and isinstance(figure := elements[place], Block):
            legend = tuple(filter(None, map(remover.remove, entries)))
            pictures = tuple(replace(p, legend=p.legend + legend) for p in figure.pictures)
            elements[place] = replace(figure, pictures=pictures)
            gone.update(taken)
    return [element for at, element in enumerate(elements) if at not in gone]


def _find_legend_figure(elements: Sequence[Element], start: int, end: int) -> int | None:
    """Returns the place of the figure right above or below a list that no sentence leads to."""
    if start and _is_figure(elements[start - 1]):
        return start - 1
    introduced = start > 0 and elements[start - 1].text.endswith((":", "："))
    return end if end < len(elements) and _is_figure(elements[end]) and not introduced else None


def _place_figures(sections: Sequence[list[Element]], referred: set[Picture]) -> Iterator[Element]:
    """Gives each figure that nothing refers to to the text beside it, and removes the callouts."""
    waiting: list[Picture] = []
    above: list[tuple[float, list[Picture]]] = []  # the pictures under each open heading
    for section, following in pairwise([*sections, []]):
        heading = section[0] if section and isinstance(section[0], Heading) else None
        blocks = [each for each in section if isinstance(each, Block)]
        level = heading.level if heading else 0
        above = [entry for entry in above if entry[0] < level]
        above.append((level, [picture for block in blocks for picture in block.pictures]))
        nearby = next((pictures for _, pictures in reversed(above) if pictures), [])[:_MAX_NEARBY]
        found = _give_to_neighbours(blocks, waiting, referred)
        is_opening = any(isinstance(h, Heading) and h.level > level for h in following[:1])
        if waiting and heading and heading.text and not (is_opening or parse_lone_label(heading)):
            # The section is only this picture, which needs a block to hold it.
            figure = next((block for block in blocks if block.pictures), Block(BlockKind.TEXT, ""))
            name = (parse_caption(waiting[0].caption) or ("", waiting[0].caption))[
                1
            ] or heading.text
            found.append(replace(figure, kind=BlockKind.TEXT, text=name, pictures=(*waiting,)))
            waiting.clear()
        yield from [heading] if heading else []
        for block in found:
            yield _rewrite(block, partial(remove_callouts, pictures=[*block.pictures, *nearby]))


def _give_to_neighbours(
    blocks: Sequence[Block], waiting: list[Picture], referred: set[Picture]
) -> list[Block]:
    """Returns a section's text with its pictures. Those that find no block stay in `waiting`."""
    figures = [block for block in blocks if _is_figure(block) and block.pictures]
    # Where pictures stand above their text, as symbols do, none is left over at the end.
    stand_above = (
        len(figures) > 1
        and blocks[-1] is not figures[-1]
        and (blocks[0] is figures[0] or all(_is_icon(block.pictures[0]) for block in figures))
    )
    found: list[Block] = []
    last = None  # the index of the last block that can hold a picture
    for block in blocks:
        if _is_figure(block):
            waiting += (picture for picture in block.pictures if picture not in referred)
            last = None if stand_above and block.pictures else last
        else:
            found.append(block)
            if not parse_lone_label(block) and any(map(str.isalnum, block.text)):
                last = len(found) - 1
        if waiting and last is not None:
            found[last] = _add_pictures(found[last], waiting)
            waiting.clear()
    return found


def _is_icon(picture: Picture) -> bool:
    return max(decode_picture(picture.webp).size) <= MAX_ICON
