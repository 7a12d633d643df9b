"""Put each footnote, and the meaning of each code in a table, with what refers to it."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from jumpseat.manual.document import Block, Kind
from jumpseat.manual.outline import Heading, Piece
from jumpseat.manual.prose import MARK, RAISED, closed
from jumpseat.manual.table import MOST_WORDS
from jumpseat.manual.tags import MAY_LACK
from jumpseat.text.sentences import split_sentences

FOOTNOTE = re.compile(rf"({MARK})(?:\)| ?[-–:=] )? ?(?=[(\"“]?[^\W_])")
_REFERENCE = re.compile(
    rf"(?<=[^\s*(/])(?<!\bm)(?<!\d[ck]m)(?<!\b[ck]m)(?<!\dm)({MARK})(?![\w*])"
    r"|(?<=[\w).]) (\*{1,3}|[⁰¹²³⁴-⁹]{1,2})(?=$|[.,:;)]| [a-z])"
)
_AFTER_STOP = re.compile(r"(?<=\w\w)([.,])(\*{1,3}|[⁰¹²³⁴-⁹]{1,2})(?= |$)")
_LEGEND = re.compile(r"([A-Z]{1,2}) ?(?:[:=]| [-–]) ?(?=[A-Z][a-z])")
_CODE = re.compile(r"(?<=[:,;] )[A-Z]{1,2}(?=[:;,]|\.$)")
_STARS_EXPLAINED = re.compile(r"asterisk|(?:marked|symbol|indicated).{0,25}\*", re.IGNORECASE)
_REACH = 80  # pieces between a mark and its note, where there are no pages
_MOST_CHARACTERS = 600  # in a sentence with its notes, for scripts without spaces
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
        self.star = ""  # what a star means, if the manual says once for all pages: an option
        for index, piece in enumerate(pieces):
            if _STARS_EXPLAINED.search(piece.text) and MAY_LACK.search(piece.text):
                self.star = self.star or " (if equipped)"
            if isinstance(piece, Heading) or piece.kind not in (Kind.TEXT, Kind.ITEM):
                continue
            if opening := FOOTNOTE.match(piece.text) or _LEGEND.match(piece.text):
                self.places[opening[1].translate(RAISED)].append(index)
                self.texts[index] = note = piece.text[opening.end() :]
                if opening[1] == "*" and _is_short(note) and MAY_LACK.search(note):
                    self.spent.add(index)
                    self.star = _bracketed(note)

    def worded(self, index: int) -> Piece:
        piece = self.pieces[index]
        if index in self.texts and FOOTNOTE.match(piece.text):
            return replace(piece, text=self.texts[index])
        is_fact = isinstance(piece, Block) and piece.kind is Kind.FACT
        if not is_fact and not _REFERENCE.search(piece.text):
            return piece
        parts = []
        text = _AFTER_STOP.sub(r"\2\1", piece.text)
        for part in [text] if is_fact else split_sentences(text):
            after: list[int] = []
            part = _REFERENCE.sub(partial(self.resolved, index, after), part)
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
        for sentence in split_sentences(
            (whole if is_legend else self.texts[place])[:_MOST_CHARACTERS]
        ):
            both = f"{text} {sentence}"
            if len(both.split()) > MOST_WORDS or len(both) > _MOST_CHARACTERS:
                self.kept.add(place)
                return text
            text = f"{closed(text)} {closed(sentence)}"
        (self.kept if is_legend else self.spent).add(place)
        return text

    def resolved(self, index: int, after: list[int], reference: re.Match[str]) -> str:
        """What takes the place of a mark. A note that must follow the sentence joins `after`."""
        mark = reference[1] or reference[2]
        place = self.find(mark.translate(RAISED), index)
        if place is None:
            unexplained = "" if mark[0] in "†‡" or mark == "**" else reference[0]
            return self.star if mark == "*" else unexplained
        note = self.texts[place]
        if _is_short(note):
            self.spent.add(place)
            return _bracketed(note)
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


def _is_short(note: str) -> bool:
    return len(note) < 80 and len(note.split()) <= _ASIDE_WORDS and len(split_sentences(note)) == 1


def _bracketed(note: str) -> str:
    return f" ({note.removeprefix('(').rstrip('.。').removesuffix(')' * note.startswith('('))})"
