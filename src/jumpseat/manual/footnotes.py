"""Inlining footnotes, and the legends of a table's codes, where they are referred to."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import FOOTNOTE_MARK, SUPERSCRIPTS, end_with_stop
from jumpseat.manual.table import MAX_FACT_WORDS
from jumpseat.manual.tags import IF_EQUIPPED
from jumpseat.text.sentences import split_sentences

FOOTNOTE = re.compile(rf"({FOOTNOTE_MARK})(?:\)| ?[-–:=] )? ?(?=[(\"“]?[^\W_])")
_REFERENCE = re.compile(
    rf"(?<=[^\s*(/⁻⁺⁰¹²³⁴-⁹])(?<!\bm)(?<!\d[ck]m)(?<!\b[ck]m)(?<!\dm)({FOOTNOTE_MARK})(?![\w*])"
    r"|(?<=[\w).]) (\*{1,3}|[⁰¹²³⁴-⁹]{1,2})(?=$|[.,:;)]| [a-z])"
)
_AFTER_STOP = re.compile(r"(?<=\w\w)([.,])(\*{1,3}|[⁰¹²³⁴-⁹]{1,2})(?= |$)")
_LEGEND = re.compile(r"([A-Z]{1,2}) ?(?:[:=]| [-–]) ?(?=[A-Z][a-z])")
_CODE = re.compile(r"(?<=[:,;] )[A-Z]{1,2}(?=[:;,]|\.$)")
_STARS_EXPLAINED = re.compile(r"asterisk|(?:marked|symbol|indicated).{0,25}\*", re.IGNORECASE)
_MAX_DISTANCE = 80  # elements between a mark and its note, where there are no pages
_MAX_CHARACTERS = 600  # in a sentence with its notes, for scripts without spaces
_MAX_BRACKETED_WORDS = 10  # a note this short goes in brackets, in the place of its mark


def inline_footnotes(elements: Sequence[Element]) -> Iterator[Element]:
    """Yields the elements with their notes inlined, without the notes that are no longer needed."""
    notes = _FootnoteResolver(elements)
    rewritten = [notes.rewrite(index) for index in range(len(elements))]
    gone = notes.inlined - notes.kept
    return (element for index, element in enumerate(rewritten) if index not in gone)


class _FootnoteResolver:
    """Indexes a file's footnotes and legends, and resolves the marks that refer to them."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self.elements = elements
        self.places: dict[str, list[int]] = defaultdict(list)  # of the notes for each mark or code
        self.texts: dict[int, str] = {}
        self.inlined: set[int] = set()  # notes that now stand where they are referred to
        self.kept: set[int] = set()  # notes that are also needed in their own place
        self.star = ""  # what a star means, if the manual says once for all pages: an option
        for index, element in enumerate(elements):
            if _STARS_EXPLAINED.search(element.text) and IF_EQUIPPED.search(element.text):
                self.star = self.star or " (if equipped)"
            if isinstance(element, Heading) or element.kind not in (BlockKind.TEXT, BlockKind.ITEM):
                continue
            if opening := FOOTNOTE.match(element.text) or _LEGEND.match(element.text):
                self.places[opening[1].translate(SUPERSCRIPTS)].append(index)
                self.texts[index] = note = element.text[opening.end() :]
                if opening[1] == "*" and _is_short(note) and IF_EQUIPPED.search(note):
                    self.inlined.add(index)
                    self.star = _put_in_brackets(note)

    def rewrite(self, index: int) -> Element:
        """Returns the element at `index` with its marks resolved."""
        element = self.elements[index]
        if index in self.texts and FOOTNOTE.match(element.text):
            return replace(element, text=self.texts[index])
        is_fact = isinstance(element, Block) and element.kind is BlockKind.FACT
        if not is_fact and not _REFERENCE.search(element.text):
            return element
        parts = []
        text = _AFTER_STOP.sub(r"\2\1", element.text)
        for part in [text] if is_fact else split_sentences(text):
            after: list[int] = []
            part = _REFERENCE.sub(partial(self.resolve_mark, index, after), part)
            if is_fact:
                codes = (self.find_note(code, index) for code in _CODE.findall(part))
                after += (place for place in codes if place is not None)
            for place in dict.fromkeys(after) if isinstance(element, Block) else ():
                part = self.append_note(part, place)
            parts.append(part)
        return replace(element, text=" ".join(parts))

    def append_note(self, text: str, place: int) -> str:
        """Returns the text followed by as many sentences of a note as can be quoted with it."""
        whole = self.elements[place].text
        is_legend = not FOOTNOTE.match(whole)
        for sentence in split_sentences(
            (whole if is_legend else self.texts[place])[:_MAX_CHARACTERS]
        ):
            both = f"{text} {sentence}"
            if len(both.split()) > MAX_FACT_WORDS or len(both) > _MAX_CHARACTERS:
                self.kept.add(place)
                return text
            text = f"{end_with_stop(text)} {end_with_stop(sentence)}"
        (self.kept if is_legend else self.inlined).add(place)
        return text

    def resolve_mark(self, index: int, after: list[int], reference: re.Match[str]) -> str:
        """Returns what replaces a mark. A note that must follow the sentence goes in `after`."""
        mark = reference[1] or reference[2]
        place = self.find_note(mark.translate(SUPERSCRIPTS), index)
        if place is None:
            unexplained = "" if mark[0] in "†‡" or mark == "**" else reference[0]
            return self.star if mark == "*" else unexplained
        note = self.texts[place]
        if _is_short(note):
            self.inlined.add(place)
            return _put_in_brackets(note)
        after.append(place)
        return ""

    def find_note(self, mark: str, index: int) -> int | None:
        """Returns the next note with this mark, unless only the one before is on this page."""
        places = self.places.get(mark, [])
        at = bisect(places, index)
        near = [*places[at : at + 1], *places[max(0, at - 1) : at]]
        element, page = self.elements[index], self.page_at(index)
        if page is None:
            reach = len(self.elements) if mark.isdigit() else _MAX_DISTANCE
            return next((p for p in near if -8 * mark.isalpha() < p - index < reach), None)
        overleaf = 2 if isinstance(element, Block) and element.kind is BlockKind.FACT else 0
        distances = {place: (self.page_at(place) or 0) - page for place in near}
        fitting = [p for p in near if -overleaf * mark.isalpha() <= distances[p] <= overleaf]
        return min(fitting, key=lambda place: distances[place] != 0, default=None)

    def page_at(self, index: int) -> int | None:
        return next(
            (p.page for p in self.elements[index : index + 5] if isinstance(p, Block)), None
        )


def _is_short(note: str) -> bool:
    return (
        len(note) < 80
        and len(note.split()) <= _MAX_BRACKETED_WORDS
        and len(split_sentences(note)) == 1
    )


def _put_in_brackets(note: str) -> str:
    return f" ({note.removeprefix('(').rstrip('.。').removesuffix(')' * note.startswith('('))})"
