"""Put a table's caption in front of each of its facts, since they are quoted one at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jumpseat.manual.document import Block, Kind
from jumpseat.manual.outline import Piece

_CAPTION = re.compile(
    r"(?:Table|Tabelle|表) ?(?:[A-Z]?[\d.-]*\d ?[.:–—-]?|:) (?=[^\W_a-z])(.{3,90}?)[.:]?"
)
_ARTICLE = re.compile(r"^(?:The|For)\b")


def captioned(pieces: Sequence[Piece]) -> Iterator[Piece]:
    caption = ""
    for piece, following in zip(pieces, [*pieces[1:], None], strict=False):
        if isinstance(piece, Block) and _is_fact(piece):
            text = _ARTICLE.sub(lambda word: word[0].lower(), piece.text)
            known = caption.lower() in text.lower()
            yield piece if known else replace(piece, text=f"{caption}: {text}")
        elif _is_fact(following) and (match := _CAPTION.fullmatch(piece.text)):
            caption = match[1]
        else:
            caption = ""
            yield piece


def _is_fact(piece: Piece | None) -> bool:
    return isinstance(piece, Block) and piece.kind is Kind.FACT
