"""Dehyphenation: joining lines, and deciding whether a final hyphen belongs to the word."""

import re
from collections import Counter
from collections.abc import Iterable

from jumpseat.manual.prose import clean, unwrap

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# After these words a dash is a minus sign, even if a space or the end of a line follows it.
SIGN_LEAD = (
    r"\b(?:above|about|approx\.|approximately|around|at|below|between|from|is|of|than|to|under|and"
    r"|ab|als|bei|bis|ca\.|etwa|über|unter|von|zwischen)"
)
_MINUS = re.compile(
    rf"({SIGN_LEAD} )(?:[-–−] |–)(?=\d[\d.,]* ?"
    r"(?:[°º℃℉%]|deg|Grad|(?:to|and|bis|und) |m?bar|m?V\b|mm\b|kPa))"
)
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw"}


class Dehyphenator:
    """Joins lines, guided by how the same document spells each word elsewhere."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.counts: Counter[str] = Counter()
        broken = False
        for line in lines:
            words = _WORD.findall(line.lower())[broken:]  # halves of words are no evidence
            broken = line.endswith("-")
            self.counts.update(words[:-1] if broken else words)

    def join(self, lines: Iterable[str]) -> str:
        parts: list[str] = []
        for line in filter(None, map(clean, lines)):
            if parts and parts[-1].endswith(("-", "‐")) and parts[-1][-2:-1].isalnum():
                head, _, last = parts.pop()[:-1].rpartition(" ")
                parts += [head, last + self._choose_hyphen(last, line) + line]
            else:
                parts.append(line)
        return _MINUS.sub(r"\1−", unwrap(parts))

    def _choose_hyphen(self, before: str, after: str) -> str:
        if not before[-1].isalpha() or not (following := _WORD.match(after)):
            return "-"
        head, tail = (_WORD.findall(before) or [before])[-1], following[0]
        whole = self.counts[f"{head}{tail}".lower()]
        hyphenated = self.counts[f"{head}-{tail}".lower()]
        if whole or hyphenated:
            return "-" if hyphenated > whole else ""
        if tail in _CONJUNCTIONS:
            return "- "
        if tail.isupper() != head.isupper() or tail.istitle() or len(head) == 1 or head == "self":
            return "-"
        both_words = all(len(half) > 3 and self.counts[half.lower()] for half in (head, tail))
        return "-" if both_words else ""
