"""Put each footnote, and the meaning of each code in a table, with what refers to it."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from jumpseat.manual.document import Block, Kind
from jumpseat.manual.outline import Heading, Piece
from jumpseat.manual.prose import MARK, closed, sentences
from jumpseat.manual.table import MOST_WORDS
from jumpseat.manual.tags import MAY_LACK

FOOTNOTE = re.compile(rf"({MARK})(?:\)| ?[-–:=] )? ?(?=[(\"“]?[^\W_])")
REFERENCE = re.compile(
    rf"(?<=[^\s*(/])(?<!\bm)(?<!\d[ ck]m)({MARK})(?![\w*])|(?<=\w) (\*+)(?=$|[.,)]| [a-z])"
)
_LEGEND = re.compile(r"([A-Z]{1,2}) ?(?:[:=]| [-–]) ?(?=[A-Z][a-z])")
_CODE = re.compile(r"(?<=[:,;] )[A-Z]{1,2}(?=[:;,]|\.$)")
_STARS_EXPLAINED = re.compile(r"asterisk|(?:marked|symbol|indicated).{0,25}\*", re.IGNORECASE)
_REACH = 80  # pieces between a mark and its note, where there are no pages
_ASIDE_WORDS = 10  # a note this short goes in brackets, in the place of its mark


def joined(pieces: Sequence[Piece]) -> Iterator[Piece]:
    notes = _Notes(pieces)
    worded = [notes.worded(index) for index in range(len(pieces))]
    gone = notes.spent - notes.kept
    return (piece for index, piece in enumerate(worded) if index not in gone)


class _Notes:
    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.pieces = pieces
        self.places: dict[str, list[int]] = defaultdict(list)  # of the notes for each mark or code
        self.texts: dict[int, str] = {}
        self.spent: set[int] = set()  # notes that now stand where they are referred to
        self.kept: set[int] = set()  # notes that are also needed in their own place
        self.starred_are_extras = False  # the manual says so once, at its start
        for index, piece in enumerate(pieces):
            if _STARS_EXPLAINED.search(piece.text) and MAY_LACK.search(piece.text):
                self.starred_are_extras = True
            if isinstance(piece, Heading) or piece.kind not in (Kind.TEXT, Kind.ITEM):
                continue
            if opening := FOOTNOTE.match(piece.text) or _LEGEND.match(piece.text):
                self.places[_plain(opening[1])].append(index)
                self.texts[index] = piece.text[opening.end() :]
                if opening.re is FOOTNOTE and _only_says_optional(self.texts[index]):
                    self.spent.add(index)
                    self.starred_are_extras |= opening[1] == "*"

    def worded(self, index: int) -> Piece:
        piece = self.pieces[index]
        if index in self.texts and FOOTNOTE.match(piece.text):
            return replace(piece, text=self.texts[index])
        is_fact = isinstance(piece, Block) and piece.kind is Kind.FACT
        if not is_fact and not REFERENCE.search(piece.text):
            return piece
        parts = []
        for part in [piece.text] if is_fact else sentences(piece.text):
            after: list[int] = []
            part = REFERENCE.sub(partial(self.resolved, index, after), part)
            if is_fact:
                codes = (self.find(code, index) for code in _CODE.findall(part))
                after += (place for place in codes if place is not None)
            for place in dict.fromkeys(after) if isinstance(piece, Block) else ():
                part = self.followed(part, place)
            parts.append(part)
        return replace(piece, text=" ".join(parts))

    def followed(self, text: str, place: int) -> str:
        """A text and as many sentences of a note as can be quoted with it."""
        whole = self.pieces[place].text
        is_legend = not FOOTNOTE.match(whole)
        for sentence in sentences(whole if is_legend else self.texts[place]):
            if len(f"{text} {sentence}".split()) > MOST_WORDS:
                self.kept.add(place)
                return text
            text = f"{closed(text)} {closed(sentence)}"
        (self.kept if is_legend else self.spent).add(place)
        return text

    def resolved(self, index: int, after: list[int], reference: re.Match[str]) -> str:
        """What takes the place of a mark. A note that must follow the sentence joins `after`."""
        mark = reference[1] or reference[2]
        place = self.find(_plain(mark), index)
        if place is None:
            if mark == "*" and self.starred_are_extras:
                return " (if equipped)"
            return "" if mark[0] in "*†‡" else reference[0]
        note = self.texts[place]
        if _only_says_optional(note):
            return " (if equipped)"
        if len(note.split()) <= _ASIDE_WORDS and len(sentences(note)) == 1:
            self.spent.add(place)
            return f" ({note.strip('(.)')})"
        after.append(place)
        return ""

    def find(self, mark: str, index: int) -> int | None:
        """The next note with this mark, unless only the one before is on the same page."""
        places = self.places.get(mark, [])
        at = bisect(places, index)
        near = [*places[at : at + 1], *places[max(0, at - 1) : at]]
        piece, page = self.pieces[index], self.page(index)
        if page is None:
            reach = len(self.pieces) if mark.isdigit() else _REACH
            return next((p for p in near if -8 * mark.isalpha() < p - index < reach), None)
        overleaf = 2 if isinstance(piece, Block) and piece.kind is Kind.FACT else 0
        distances = {place: (self.page(place) or 0) - page for place in near}
        fitting = [p for p in near if -overleaf * mark.isalpha() <= distances[p] <= overleaf]
        return min(fitting, key=lambda place: distances[place] != 0, default=None)

    def page(self, index: int) -> int | None:
        return next((p.page for p in self.pieces[index : index + 5] if isinstance(p, Block)), None)


def _plain(mark: str) -> str:
    return mark.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789"))


def _only_says_optional(note: str) -> bool:
    return len(note.split()) <= 12 and bool(MAY_LACK.search(note)) and "with " not in note
