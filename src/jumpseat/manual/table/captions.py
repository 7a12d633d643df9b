"""Putting a table's caption in front of each of its facts, since they are quoted one at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element

_CAPTION = re.compile(
    r"(?:Table|Tabelle|表) ?(?:[A-Z]?[\d.-]*\d ?[.:–—-]?|:) (?=[^\W_a-z])(.{3,90}?)[.:]?"
)
_ARTICLE = re.compile(r"^(?:The|For)\b")


def apply_captions(elements: Sequence[Element]) -> Iterator[Element]:
    caption = ""
    for element, following in zip(elements, [*elements[1:], None], strict=False):
        if isinstance(element, Block) and _is_fact(element):
            text = _ARTICLE.sub(lambda word: word[0].lower(), element.text)
            known = caption.lower() in text.lower()
            yield element if known else replace(element, text=f"{caption}: {text}")
        elif _is_fact(following) and (match := _CAPTION.fullmatch(element.text)):
            caption = match[1]
        else:
            caption = ""
            yield element


def _is_fact(element: Element | None) -> bool:
    return isinstance(element, Block) and element.kind is BlockKind.FACT
