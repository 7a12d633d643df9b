"""A figure with its sign, its range and its unit, as words."""

import re
from math import gcd

from jumpseat.text.units import UNITS
from jumpseat.voice.tts.normalize import numerals

_SIGNS = {"-": "minus", "–": "minus", "−": "minus", "+": "plus", "±": "plus or minus"}
_INCHES = UNITS["in"]
_CONTEXT = 24
_ARTICLE = re.compile(r"\ban? $", re.IGNORECASE)
_DESCRIBED = re.compile(
    r" (?:batter(?:y|ies)|fuses?|sockets?|outlets?|power|supply|system|chargers?|circuit|bulbs?"
    r"|wheels?|rims?|tires?|tyres?|wrench|spanner|motor|engine|tank|(?:touch)?screen)\b",
    re.IGNORECASE,
)


def say_unit(spelling: str, *, one: bool = False) -> str:
    if spelling in UNITS:
        return UNITS[spelling].one if one else UNITS[spelling].several
    top, _, bottom = spelling.rpartition("/")
    return f"{say_unit(top, one=one)} per {UNITS[bottom].one}"


def say_quantity(match: re.Match[str]) -> str:
    """Say a match of QUANTITY."""
    low = _say_measure(match, "low")
    if not match["high"]:
        return low
    # "7-3" names a page or a part, and "3 - 2 A" is two cells of a table.
    figures = [match[end].replace(",", "") for end in ("low", "high")]
    whole = all(figure.isdecimal() for figure in figures) and not match["low_sign"]
    falls = whole and float(figures[0]) >= float(figures[1])
    same_unit = match["low_unit"] in (None, match["high_unit"]) or match["low_unit"] == "°"
    if match["dash"] == " - " and (falls or not same_unit):
        joint = ","
    elif match["dash"] == "-" and falls and not match["high_unit"]:
        joint = "dash"
    else:
        joint = "to"
    return f"{low} {joint} {_say_measure(match, 'high')}"


def _say_measure(match: re.Match[str], end: str) -> str:
    figure, unit = match[end], match[f"{end}_unit"]
    sign = _SIGNS.get((match[f"{end}_sign"] or "").strip(), "")
    before = match.string[max(match.start() - _CONTEXT, 0) : match.start()]
    words, under_one = _say_amount(figure, unit or match["high_unit"])
    if not unit:
        return f"{sign} {words}"
    if under_one:
        name = say_unit(unit, one=True)
        article = "an" if name.startswith(("a", "i", "o", "hour")) else "a"
        if figure == "1/2":
            return f"{sign} half {article} {name}"
        return f"{sign} {words} of {article} {name}"
    # "A twelve volt battery", but "twelve volts".
    describes = (
        match[f"{end}_gap"] == "-"
        or _ARTICLE.search(before)
        or _DESCRIBED.match(match.string, match.end())
    )
    return f"{sign} {words} {say_unit(unit, one=figure == '1' or bool(describes))}"


def _say_amount(figure: str, unit: str | None) -> tuple[str, bool]:
    """Return the words, and whether they are a fraction of one."""
    if "/" not in figure:
        return numerals.say_number(re.sub(r",(?=\d\d?$)", ".", figure)), False
    *whole, top, bottom = re.split("[ /-]", figure)
    if not _is_fraction(int(top), int(bottom), unit):
        pair = f"{numerals.say_number(top)} slash {numerals.say_number(bottom)}"
        return " ".join([*map(numerals.say_number, whole), pair]), False
    words = numerals.say_fraction(int(top), int(bottom))
    if whole:
        return f"{numerals.say_number(whole[0])} and {words.replace('one half', 'a half')}", False
    return words, True


def _is_fraction(top: int, bottom: int, unit: str | None) -> bool:
    """3/4 and 4/32 in are fractions; 60/40, 12/24 V and 30/32 psi are pairs."""
    if not 0 < top < bottom:
        return False
    if bottom in (16, 32, 64):
        return UNITS.get(unit) == _INCHES if unit else top < 16
    return bottom in (2, 3, 4, 5, 8, 10) and gcd(top, bottom) == 1
