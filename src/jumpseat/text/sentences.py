"""The sentence splitter. The rules of all languages apply at once, as manuals mix them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from jumpseat.text.languages import LANGUAGES
from jumpseat.text.length import HAN, HAN_PER_WORD, spoken_words
from jumpseat.text.notation import ELLIPSIS

# Text with no full stop for this long, such as a flattened list, is cut at a lesser break.
LONGEST_WORDS = 250
_LONGEST_CHARACTERS = 2500
_HAN = re.compile(f"[{HAN}]")

_END = re.compile(
    r"[.!?][\"'”’“‘«»)\]]{0,3} "
    rf"|(?:。[”’」』）)]{{0,3}}+|[！？]|(?<=[{HAN}])[!?])(?![。！？!?”’」』）)])"
)
_CAPITAL = re.compile(r"[\"'“‘„‚«»(\[]?[^\W_a-zäöü]")  # or a digit, or a script with no case
_NO_END = re.compile(
    r"(?:^\d{1,3}|^[A-Za-z]|\b(?:e\.g|i\.e|approx|figs?|vs|incl|excl|qty|ref|st|mr|mrs|dr"
    r"|[a-z]\.[a-z])|(?-i:[A-Z][a-z]+ No|^M(?:ax|in)))$",  # "Engine No. Plate", "Max. Load"
    re.IGNORECASE,
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:nos?|max|min|p|pp|ca|tel|rs|sec|ch|vol|kap|pos|dia|temp|wt|para|chap)$", re.IGNORECASE
)
_RANGE = rf"\d ?[^\s\d.]{{0,5}} ?{ELLIPSIS} (?=[-–−+]? ?\d)"  # "10 ... 15 Nm"
_ABBREVIATED = re.compile(
    "|".join(filter(None, (_RANGE, *(it.abbreviations for it in LANGUAGES.values()))))
)
# An exception stays with its rule, and "3,500 lbs. (1,588 kg)" with the rest of its sentence.
_GOES_ON = re.compile(rf" ?(?:\(\d|{'|'.join(it.exceptions for it in LANGUAGES.values())})")


def split_sentences(text: str, whole: bool = False) -> list[str]:
    """Splits a manual's text into sentences of bounded length that can each be quoted alone.

    `whole` is for a table's row, in which only the first sentence names the subject.
    """
    if whole and len(text) <= _LONGEST_CHARACTERS:
        return [text]
    return [part for sentence in _split(text, written=True) for part in _limit_length(sentence)]


def split_spoken(text: str) -> list[str]:
    """Splits a text into sentences for the voice.

    Here a sentence may start in lower case, as a spelled-out figure does, and an exception
    ("However, ...") is a sentence of its own.
    """
    return _split(text, written=False)


def _split(text: str, written: bool) -> list[str]:
    cuts = pairwise((0, *_find_boundaries(text, written), len(text)))
    return [sentence for start, end in cuts if (sentence := text[start:end].strip())]


def _find_boundaries(text: str, written: bool) -> Iterator[int]:
    abbreviated = {at for found in _ABBREVIATED.finditer(text) for at in range(*found.span())}
    start = 0
    for end in _END.finditer(text):
        after = end.end()
        lower_case = end[0][-1] == " " and not _CAPITAL.match(text, after)
        if written and (lower_case or _GOES_ON.match(text, after)):
            continue
        before = text[max(start, end.start() - 12) : end.start()]
        numbered = text[after : after + 1].isdigit() and _BEFORE_NUMBER.search(before)
        goes_on = numbered or _NO_END.search(before) or end.start() in abbreviated
        if end[0][0] != "." or not goes_on:
            yield (start := after)


def _limit_length(sentence: str) -> list[str]:
    """Cuts an overlong sentence at semicolons, commas or spaces."""
    parts, start = [], 0
    while start < len(sentence):
        head = sentence[start : start + _LONGEST_CHARACTERS]
        head = " ".join(head.split(" ")[:LONGEST_WORDS])
        if _HAN.search(head) and spoken_words(head) > LONGEST_WORDS:
            head = head[: LONGEST_WORDS * HAN_PER_WORD]
        if start + len(head) < len(sentence):
            breaks = (head.rfind(mark, len(head) // 3) for mark in ("; ", "；", ", ", "，", " "))
            head = head[: next((at + 1 for at in breaks if at > 0), len(head))]
        parts.append(head.strip())
        start += len(head)
    return [part for part in parts if part]
