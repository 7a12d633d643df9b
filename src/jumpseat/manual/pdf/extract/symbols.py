"""Decoding the glyphs of symbol and icon fonts."""

import re
from collections import Counter
from functools import lru_cache

from jumpseat.manual.pdf.page import TextBox
from jumpseat.manual.prose import is_cjk
from jumpseat.manual.symbol_fonts import decode_symbols

_DINGBATS = re.compile(r"dings|dingbat", re.IGNORECASE)
_WINGDINGS = {0xFB: "✗", 0xFC: "✓", 0xE0: "→", 0xE8: "→"}


@lru_cache(maxsize=4096)
def decode_glyph(code: int, font: str, starts_word: bool) -> str | None:
    """Returns the character for a glyph's code, or None if it is unknown."""
    in_symbol_range = 0xF020 <= code <= 0xF0FF
    if _DINGBATS.search(font) and (in_symbol_range or code < 0x100):
        return _WINGDINGS.get(code & 0xFF, "•" if starts_word else None)
    if in_symbol_range and ("symbol" in font.lower() or code == 0xF0B7):
        return decode_symbols(chr(code), "symbol", "symbol")[0] or None
    if code == 0xF0A7 or (code in (0x7F, 0x95) and starts_word):
        return "•"
    if code == 0xAD:
        return "-"  # a soft hyphen that was printed
    if code < 0x20 or 0x7F <= code < 0xA0 or 0xD800 <= code <= 0xF8FF or code >= 0xFFFD:
        return None
    return chr(code)


class IconFilter:
    """Turns the glyphs of icon fonts into bullets, or drops them.

    A font that has never spelled a word is taken to hold icons, whatever letters they are stored
    as.
    """

    def __init__(self) -> None:
        self.text_fonts: set[str] = set()
        self.bullets: Counter[tuple[str, str]] = Counter()  # uses as a bullet, by font and letter

    def apply(self, words: list[TextBox]) -> list[TextBox]:
        self.text_fonts |= {
            word.font for word in words if len(set(filter(str.isalnum, word.text))) > 2
        }
        icons = [
            (index, word)
            for index, word in enumerate(words)
            if word.font not in self.text_fonts and len(word.text) == 1 and not is_cjk(word.text)
            if word.text.isalpha() or word.text in "!$&@`{|}~"
        ]
        opening = [word for index, word in icons if _opens_line(words, index)]
        self.bullets.update((word.font, word.text) for word in opening)
        for word in opening:  # a capital may be a gear or point into a picture
            if not word.text.isupper() or self.bullets[word.font, word.text] > 2:
                word.text = "•"
        gone = {
            index for index, word in icons if "a" <= word.text <= "z" and not _is_unit(words, index)
        }
        return [word for index, word in enumerate(words) if index not in gone]


def _opens_line(words: list[TextBox], index: int) -> bool:
    word, before, after = words[index], words[index - 1], words[(index + 1) % len(words)]
    follows = before.is_level_with(word) and 0 < word.x - before.right < 1.5 * word.size
    return not follows and word.is_level_with(after) and 0 < after.left - word.x < 3 * word.size


def _is_unit(words: list[TextBox], index: int) -> bool:
    return words[index - 1].text[-1].isdigit()
