"""A figure with its sign, its range and its unit, as words."""

import re
from math import gcd

from jumpseat.text.notation import is_gear
from jumpseat.text.quantities import respell_fraction
from jumpseat.text.units import UNITS
from jumpseat.voice.tts.normalize import numerals

_SIGNS = {"−": "minus", "+": "plus", "±": "plus or minus"}
_INCHES = UNITS["in"]
_CONTEXT = 24
_ARTICLE = re.compile(r"\ban? $", re.IGNORECASE)
_ONE = "^one (?=half|quarter)"
_EQUALS = re.compile(r" ?= ?\d")
_COUNTED = re.compile(r" (?:turn|inch|mile|hour|cup|tank|quart|pint|gallon|lit(?:er|re))\b")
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
    if not match["high"] and is_gear(match.string, match.start()):
        return f"{numerals.say_number(match['low'])} L"
    low = _say_measure(match, "low")
    if not match["high"]:
        return low
    # "7-3" names a page or a part, and "3 - 2 A" is two cells of a table.
    figures = [match[end].replace(",", "") for end in ("low", "high")]
    whole = all(figure.isdecimal() for figure in figures) and not match["low_sign"]
    falls = whole and float(figures[0]) >= float(figures[1])
    same_unit = match["low_unit"] in (None, match["high_unit"]) or match["low_unit"] == "°"
    if falls and (match["dash"] == "−" or _EQUALS.match(match.string, match.end())):
        joint = "minus"
    elif match["dash"] == " - " and (falls or not same_unit):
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
    # "A twelve volt battery", but "twelve volts".
    after_article = _ARTICLE.search(before)
    describes = bool(
        match[f"{end}_gap"] == "-" or after_article or _DESCRIBED.match(match.string, match.end())
    )
    name = say_unit(unit, one=figure == "1" or under_one or describes) if unit else ""
    if not under_one:
        return f"{sign} {words} {name}"
    if after_article:  # "a quarter turn"
        return f"{sign} {re.sub(_ONE, '', words)} {name}"
    following = match.string[match.end(end) : match.end(end) + _CONTEXT]
    if not describes and (unit or _COUNTED.match(following)):  # "three quarters of a turn"
        article = "an" if (name or following[1:]).startswith(("a", "i", "o", "hour")) else "a"
        return f"{sign} {'half' if words == 'one half' else f'{words} of'} {article} {name}"
    if words == "one half" and (unit or following.startswith((" a ", " an "))):
        words = "half"
    return f"{sign} {words} {name}"


def _say_amount(figure: str, unit: str | None) -> tuple[str, bool]:
    """Return the words, and whether they are a fraction of one."""
    if "/" not in (plain := respell_fraction(figure)):
        return numerals.say_number(figure), False
    *whole, top, bottom = re.split("[ /]", plain)
    typeset = "/" not in figure and int(bottom) > 1
    if not (typeset or _is_fraction(int(top), int(bottom), unit or ("in" if whole else None))):
        pair = f"{numerals.say_number(top)} slash {numerals.say_number(bottom)}"
        return " ".join([*map(numerals.say_number, whole), pair]), False
    words = numerals.say_fraction(int(top), int(bottom))
    if whole:
        words = re.sub(_ONE, "a ", words)
        return f"{numerals.say_number(whole[0])} and {words}", False
    return words, True


def _is_fraction(top: int, bottom: int, unit: str | None) -> bool:
    """3/4 and 4/32 in are fractions; 60/40, 12/24 V and 30/32 psi are pairs."""
    if not 0 < top < bottom:
        return False
    if bottom in (16, 32, 64):
        return UNITS.get(unit) == _INCHES if unit else top < 16
    return bottom in (2, 3, 4, 5, 8, 10) and gcd(top, bottom) == 1
