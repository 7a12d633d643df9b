"""Telling a figure's legend from steps: its entries name things, and tell nobody to do anything."""

import re
import unicodedata
from collections.abc import Sequence

from jumpseat.manual.cues import looks_like_order, looks_like_statement
from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.outline import Element
from jumpseat.manual.prose import ends_sentence, parse_notice
from jumpseat.manual.references import FIGURE_NUMBER, FIGURE_WORD

_TITLE = re.compile(
    rf"(?:Key|Legend|Legende|Bildlegende) (?:to|for|zu|zur) \W{{0,2}}{FIGURE_WORD} ?{FIGURE_NUMBER}"
    r".{0,30}|(?:Legend|Legende|Bildlegende|图例)[:：]?|Key:"
)
_KEY = re.compile(
    r"(?:\(?(\d{1,2}|[A-Z](?=[.)]| [-–—=]))(?:[.):] ?| [-–—=] | )|([①-⑳]) ?)(?=[^\W\d_a-z]|\d+ ?V)"
)
_NEXT_KEY = re.compile(r" (?=\d{1,2}\. [A-Z]|[①-⑳])")  # in a legend that is set in two columns
_OBJECT = re.compile(r"\w+ (?:the|an?|all|your|it|on|off|out|up|down|in|for|until)\b")
_ARTICLE = re.compile(r"\w+ (?:o(?:n|ff) )?(?:the|an?|all|your)\b")
_UNDOES = re.compile(r"Un(?!der|it|iv)[a-z]+ ")
_MAX_WORDS = 8  # of most entries, where nothing says that the list is a legend
_MAX_TITLED_WORDS = 25


def is_legend_title(text: str) -> bool:
    return bool(_TITLE.fullmatch(text))


def opens_with_verb(entry: str) -> bool:
    """Whether a list's entry may be an order, as "Unlatch lid" is."""
    return looks_like_order(entry) or bool(_UNDOES.match(entry))


def read_titled_legend(elements: Sequence[Element], start: int) -> list[int]:
    """Returns the places of the entries under a line such as "Key to Fig. 3"."""
    places = []
    for at in range(start, len(elements)):
        block = elements[at]
        if not isinstance(block, Block) or parse_notice(block.text) or is_legend_title(block.text):
            break
        if block.kind is BlockKind.FIGURE:
            continue
        name = re.split("[⇒→]", block.text)[0]
        prose = looks_like_statement(name) or (looks_like_order(name) and _ARTICLE.match(name))
        if (
            block.kind is BlockKind.FACT
            or (prose and ends_sentence(block.text))
            or len(name.split()) > _MAX_TITLED_WORDS
        ):
            break
        places.append(at)
    return places


def read_keyed_legend(elements: Sequence[Element], start: int) -> tuple[int, list[str]]:
    """Returns how many blocks at `start` are a legend that counts from 1 or A, and its entries."""
    entries: list[tuple[str, str]] = []
    end = start
    while end < len(elements) and isinstance(block := elements[end], Block):
        parts = [(_KEY.match(part), part) for part in _NEXT_KEY.split(block.text)]
        keyed = [(_read_key(key), part[key.end() :]) for key, part in parts if key]
        if block.kind not in (BlockKind.STEP, BlockKind.TEXT, BlockKind.ITEM) or not parts[0][0]:
            break
        if keyed[0][0] in dict(entries) or not (entries or keyed[0][0] in ("1", "A")):
            break
        entries += keyed
        end += 1
    names = [name for _, name in entries]
    if len(names) < 2:
        return 0, []
    orders = [name for name in names if opens_with_verb(name)]
    wordy = sum(len(name.split()) > _MAX_WORDS or looks_like_statement(name) for name in names)
    # "Release lever" may be either, but "Release the lever" is a step.
    if 2 * len(orders) > len(names) or any(map(_OBJECT.match, orders)) or 4 * wordy > len(names):
        return 0, []
    if 2 * sum(name.endswith((".", "。")) for name in names) > len(names) and orders:
        return 0, []
    return end - start, [f"{key}. {name}" for key, name in entries]


def _read_key(key: re.Match[str]) -> str:
    return key[1] or unicodedata.normalize("NFKC", key[2])
