"""Turn a reader's flat run of headings and blocks into sections."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from jumpseat.manual.document import Block, Kind, Section
from jumpseat.manual.prose import bare_label, ends_sentence, labelled

CONTENTS = re.compile(
    r"(table of )?contents|(alphabetical )?index|inhalt(sverzeichnis)?|stichwortverzeichnis"
    r"|目录|索引",
    re.IGNORECASE,
)
_CONTINUED = re.compile(
    r" ?\((cont['’.]?d?\.?|continued|fortsetzung|\d\d?/\d\d?)\)$", re.IGNORECASE
)
_JUNK = re.compile(
    r"(?:Fig(?:ure)?|Abb(?:ildung)?|图)\.? ?\d[\d.-]*:?(?: [^\s.]+){0,4}\.?"
    r"|(?i:\(?continued\)?|(?:this )?page (?:is )?intentionally (?:left )?blank\.?)"
)
_POINTER = re.compile(  # a listener has no page to turn to
    r"\(?(?:Please see|See|Refer to|Siehe)(?: [^.,;]{1,80} on)? (?:page|Seite) [\d-]+\.?\)?\.?"
)
MAX_HEADING = 300  # characters; every block under a heading carries it


@dataclass(frozen=True)
class Heading:
    level: float  # smaller is further out
    text: str


Piece = Heading | Block


def sections(file: str, pieces: Iterable[Piece]) -> list[Section]:
    found: list[tuple[tuple[str, ...], list[Block]]] = []
    path: list[Heading] = []
    for piece in _join_topics(_attach_labels(pieces)):
        if isinstance(piece, Heading):
            title = _CONTINUED.sub("", piece.text).rstrip(": ")[:MAX_HEADING]
            path = [heading for heading in path if heading.level < piece.level]
            # Whatever follows a contents list belongs to the manual, whatever its level.
            path = [heading for heading in path if not CONTENTS.fullmatch(heading.text)]
            path.append(Heading(piece.level, title))
            continue
        headings = tuple(dict.fromkeys(heading.text for heading in path))
        if headings and CONTENTS.fullmatch(headings[-1]):
            if not _is_sentence(piece.text):
                continue
            headings = headings[:-1]
        continues = bool(found) and found[-1][0] == headings
        if _POINTER.fullmatch(piece.text) and not (continues and found[-1][1][-1].text[-1] == ":"):
            continue
        if not continues:
            found.append((headings, []))
        found[-1][1].append(piece)
    return [Section(file, headings, tuple(_in_order(blocks))) for headings, blocks in found]


def _in_order(blocks: list[Block]) -> Iterator[Block]:
    """Steps that are printed around a picture come in any order, but each number comes once."""
    for listed, run in groupby(
        blocks, key=lambda block: block.kind is Kind.STEP or block.depth > 0
    ):
        entries: list[tuple[int, list[Block]]] = []
        for block in run:
            is_step = listed and block.kind is Kind.STEP and not block.depth
            if is_step or not entries:
                entries.append((int(block.text.partition(".")[0][:9]) if is_step else 0, []))
            entries[-1][1].append(block)
        if sorted(number for number, _ in entries) == list(range(1, len(entries) + 1)):
            entries.sort(key=lambda entry: entry[0])
        yield from (block for _, entry in entries for block in entry)


def _is_sentence(text: str) -> bool:
    return ends_sentence(text) and len(text) > 20 and not text.rstrip(".")[-1:].isdigit()


def _attach_labels(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A "Warning" on a line of its own governs the next paragraph, or the list that follows."""
    label: str | None = None
    previous: Block | None = None  # the last block under the label
    for piece in pieces:
        if not any(map(str.isalnum, piece.text)) or _JUNK.fullmatch(piece.text):
            continue
        if isinstance(piece, Block) and CONTENTS.fullmatch(piece.text):
            continue
        word = bare_label(piece.text)
        if word and not (isinstance(piece, Heading) and word.lower().endswith("s")):
            label, previous = word, None
        elif isinstance(piece, Block) and label and _governs(previous, piece):
            previous = piece
            yield labelled(label, piece)
        else:
            label = None
            yield piece


def _join_topics(pieces: Iterable[Piece]) -> Iterator[Piece]:
    """A notice such as "Warning: Hot parts" says nothing without the paragraph under it."""
    topic: Block | None = None
    for piece in pieces:
        if topic and isinstance(piece, Block) and piece.kind in (Kind.TEXT, Kind.ITEM, topic.kind):
            words = piece.text.partition(": ")[2] if piece.kind is topic.kind else piece.text
            yield replace(topic, text=f"{topic.text}. {words}")
            topic = None
            continue
        if topic:
            yield topic
        topic = piece if isinstance(piece, Block) and _is_topic(piece) else None
        if not topic:
            yield piece
    if topic:
        yield topic


def _is_topic(block: Block) -> bool:
    short = block.text.count(" ") < 7 and len(block.text) < 60
    return block.kind in (Kind.WARNING, Kind.NOTE) and short and not ends_sentence(block.text)


def _governs(previous: Block | None, block: Block) -> bool:
    if previous is None:
        return True
    return block.kind is Kind.ITEM and (previous.kind is Kind.ITEM or previous.text.endswith(":"))
