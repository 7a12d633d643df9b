"""Fields, such as cross-references and contents lists: a hidden instruction and a shown result."""

import re
from dataclasses import dataclass

from jumpseat.manual.inline import flatten, mark_fraction, mark_lowered, mark_raised
from jumpseat.manual.symbol_fonts import decode_symbols
from jumpseat.manual.word.package import (
    find,
    find_all,
    get_attribute,
    get_integer,
    get_value,
    is_on,
)
from jumpseat.manual.xml_tree import XmlNode

_LISTINGS = frozenset(("TOC", "INDEX", "TOA"))
_DRAWN = frozenset(("SYMBOL", "EQ", "FORMCHECKBOX", "FORMDROPDOWN", "MACROBUTTON", "GOTOBUTTON"))
_COUNTERS = frozenset(("AUTONUM", "AUTONUMLGL", "AUTONUMOUT", "LISTNUM"))
# Word shows something for these, so text is missing if the file has no result for them.
_NEED_RESULT = frozenset(("REF", "DOCPROPERTY", "DOCVARIABLE", "INCLUDETEXT", "MERGEFIELD", "LINK"))
_SYMBOL = re.compile(r'\s*\w+\s+(0x[\da-f]{1,4}|\d{1,5})\b(?:.*?\\f\s*"?([^"\\]+))?', re.IGNORECASE)
_FRACTION = re.compile(r"\\f\s*\(([^(),;]*)[,;]([^(),;]*)\)", re.IGNORECASE)
_SCRIPT = re.compile(r"\\s\s*\\(up|do)\s*\d*\s*\(([^()]*)\)", re.IGNORECASE)


@dataclass
class Field:
    """A field that has begun and not yet ended."""

    form: XmlNode = None  # the <w:ffData> of a form's check box or list
    instruction: str = ""
    in_result: bool = False

    @property
    def words(self) -> list[str]:
        return self.instruction.split(maxsplit=2)

    @property
    def name(self) -> str:
        return self.words[0].upper() if self.words else ""

    @property
    def hides_text(self) -> bool:
        return not self.in_result or self.name in _LISTINGS or self.name in _DRAWN

    def draw(self) -> str | None:
        """Returns what Word shows in place of a stored result, or None if that is not known."""
        match self.name:
            case "SYMBOL":
                return self.draw_symbol()
            case "EQ":
                text = _FRACTION.sub(lambda m: mark_fraction(m[1], m[2]), self.instruction.strip())
                text = _SCRIPT.sub(
                    lambda m: (mark_raised if m[1].lower() == "up" else mark_lowered)(m[2]), text
                )
                return None if "\\" in flatten(text) else text[2:].strip()
            case "FORMCHECKBOX":
                state = get_value(self.form, "w:checkBox/w:checked")
                state = get_value(self.form, "w:checkBox/w:default") if state is None else state
                return "☒" if is_on(state) else "☐"
            case "FORMDROPDOWN":
                choices = find(self.form, "w:ddList")
                at = get_integer(choices, "w:result", get_integer(choices, "w:default"))
                entries = find_all(choices, "w:listEntry")[at : at + 1]
                return "".join(get_attribute(entry, "w:val") for entry in entries)
            case "MACROBUTTON" | "GOTOBUTTON":
                return "".join(self.words[2:]).strip()
        return None if self.name in _COUNTERS | _NEED_RESULT and not self.in_result else ""

    def draw_symbol(self) -> str | None:
        if not (match := _SYMBOL.match(self.instruction)):
            return None
        code, font = int(match[1], 16 if "x" in match[1].lower() else 10), (match[2] or "").strip()
        return (decode_character(code, font) or None) if code < 0xFFFE else None


def decode_character(code: int, font: str) -> str:
    """Returns the character that a font shows for a code, or "" if that is not known."""
    valid = 0x20 <= code <= 0xFFFF and not 0xD800 <= code < 0xE000
    return decode_symbols(chr(code), font, font)[0] if valid else ""
