"""Removing the numbers that point into a picture, as in "lever (2)". Values and counts stay."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from jumpseat.manual.cues import is_function_word, looks_like_order
from jumpseat.manual.document import Picture

_CALLOUT = re.compile(
    r"(?<![\w-])([^\W\d][\w’'-]*) ?(?:[(（\[](\d{1,2}|[A-H])[)）\]]|([①-⑳❶-❿➀-➉Ⓐ-Ⓩ]))"
)
_BARE_CALLOUT = re.compile(
    r"(?<!\w)([^\W\d]+) (\d{1,2})(?= ?[.,;:)](?!\d)| (?:and|or|to|in|on|with)\b(?! \d)|$)"
)
_LAST_CALLOUT = re.compile(r"(?<!\w)(\w+)\)?: ([1-9])\.$")
_DETERMINED = re.compile(
    r"\b(?i:the|an?|each|this|your|de[mnr]|die|das|eine?[mnr]?)(?: [^\W\d][\w/’'-]*){0,3} $"
)
_NAMES_A_VALUE = re.compile(
    r"(?i:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w*(?:en|ir|f|x)ty"
    r"|once|twice|first|second|third|on|off|yes|no|(?:en|dis)abled?|positions?|levels?|gears?|steps?"
    r"|modes?|stages?|settings?|speed|number|value|code|quantity|qty|class|type|grade|category|note"
    r"|zwei|drei|vier|fünf|sechs|stufe|stellung|gang|schritt|anzahl|.*(?:步骤|位置|[挡档级]))"
)
_ENUMERATION = re.compile(r"(?:^|[:;,.] |\b(?:and|or|then) )\((?:[12]|[AB])\) \w")


def remove_callouts(text: str, pictures: Sequence[Picture]) -> str:
    """Returns the text without its callouts. `pictures` are those that stand near it."""
    legend = {key.strip("()") for p in pictures for key in (e.partition(". ")[0] for e in p.legend)}
    if not _ENUMERATION.search(text):
        shorter = _CALLOUT.sub(partial(_remove_callout, legend, bool(pictures)), text)
        # One callout shows that the text's other numbers may be callouts too.
        text = _CALLOUT.sub(partial(_remove_callout, legend, shorter != text), shorter)
    if (last := _LAST_CALLOUT.search(text)) and looks_like_order(text):
        named = any(len(picture.legend) >= int(last[2]) for picture in pictures)
        if named and not _NAMES_A_VALUE.fullmatch(last[1]):
            text = text[: last.start(2) - 2] + "."
    # A converter writes ① as 1, but the picture's own caption may still tell.
    ringed = {
        (found[1].lower(), str(ord(found[3]) - ord("①") + 1))
        for picture in pictures
        for found in _CALLOUT.finditer(picture.caption)
        if found[3]
    }
    return _BARE_CALLOUT.sub(lambda m: m[1] if (m[1].lower(), m[2]) in ringed else m[0], text)


def _remove_callout(legend: Collection[str], illustrated: bool, found: re.Match[str]) -> str:
    word, key, before = found[1], found[2], found.string[max(0, found.start() - 80) : found.start()]
    if is_function_word(word) or _NAMES_A_VALUE.fullmatch(word) or key == "0":
        return found[0]
    opens = not before or before[-2:] in (". ", ": ")
    if not key:  # "Press ①" has no other name for it
        return found[0] if opens and word.isascii() else word
    if key in legend:
        return found[0] if opens and word.isascii() else word
    counts = word.endswith("s") and not word.endswith("ss")
    if counts or not key.isdigit() or (word.isupper() and not illustrated):
        return found[0]
    return word if _DETERMINED.search(before) or (illustrated and not opens) else found[0]
