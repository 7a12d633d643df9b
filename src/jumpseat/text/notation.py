"""The many ways to write a figure, brought to one: "– 1 850,5" becomes "− 1,850.5".

Whether a dash is a minus, and whether a point groups digits, depends on the words around it. That
is decided here, once, for the voice and for the checks. Each character is replaced by exactly one,
so a position in the result is also a position in the original.
"""

import re

from jumpseat.text.units import UNIT_NAMES, UNITS, any_of, unit_named

ELLIPSIS = r"(?:\.{2,3}|\. \. \.|…)"
# Words after which a figure names something, and has neither a unit nor further digits.
LABEL = r"(?i:step|figure|table|section|chapter|page|model|position|row|item|level|pin|type|group)"

_SAME = str.maketrans(
    dict.fromkeys("\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f", " ")
    | dict.fromkeys("‐‑﹣－", "-")
    | dict.fromkeys("˗➖", "−")
    | dict.fromkeys("º˚", "°")
    | dict(zip("‒―∕～〜\u00b5\u2126０１２３４５６７８９", "–—⁄~~μΩ0123456789", strict=True))
)
_CONTEXT = 60

_UNIT = rf"(?P<unit>(?i:{any_of(UNIT_NAMES)})|{any_of(UNITS)})"
# The unit of a figure, which in a range or a list follows the last one.
_UNIT_AHEAD = re.compile(
    rf"(?:(?: ?(?:[-–—~/±×x]|{ELLIPSIS}) ?| (?:to|and|or|bis) )[-–−+]? ?\d[\d.,]{{0,12}}){{0,2}}"
    rf" ?{_UNIT}(?![A-Za-z])"
)

_DASH_AND_FIGURE = re.compile(r"[-–—](?P<gap> ?)(?P<figure>\.?\d[\d.,]*+|[¼-¾⅐-⅞])")
_AFTER_A_MEASURE = re.compile(rf"[\d¼-¾⅐-⅞] ?{_UNIT}?\)? ?$")
_JOINED = re.compile(r"(?:[A-Za-z\d¼-¾⅐-⅞)%°℃℉\"”′″]|\+ ?/ ?|\+)$")
_WORD = re.compile(r" ?[A-Za-z]")
_AFTER_A_NEGATIVE = re.compile(r"[-–−] ?[\d.,]+ ?[^\s\d]{0,2} ?-$")
# A dash cannot be a pause after these, as what comes before it is unfinished.
_AWAITS_A_VALUE = re.compile(
    r"(?:\b(?:is|are|was|be|to|at|of|as|than|from|between|and|or|about|around|approx\.?"
    r"|approximately|reach(?:es)?|bis|bei|von|als|und|ist)"
    rf"|[(\[=<>≤≥≈~]|\d[^.]{{0,4}}{ELLIPSIS}) ?$",
    re.IGNORECASE,
)
_MAY_AWAIT_A_VALUE = re.compile(r"(?:\b(?:below|above|under|over|unter|über) ?|: )$", re.IGNORECASE)
_UPPER_LIMIT = re.compile(r"\b(?:max|maximum|highest|upper)\b[^\d,;:]*$", re.IGNORECASE)
_SIGNED = re.compile(r"\b(?:camber|toe|temp|freez|frost|cold|winter|lowest|min)", re.IGNORECASE)
_COLDEST = 70  # degrees below zero, on either scale, that a manual might name

_SPACED = re.compile(
    r"(?<![^\s(\[−+±~<>≤≥=/:–-])(?<![A-Za-z]-)(?<!\d )(?<![\d)] [-+])"
    r"(?:[1-9]\d?(?: \d{3}){1,3}|[1-9]\d\d(?: \d{3}|(?: \d{3}){1,2} 000))(?!\d|/\d\d ?[A-Z]| \d)"
)
_LABELLED = re.compile(rf"(?:\b{LABEL}|\b(?i:fuse|no\.|qty\.?:?|call|dial)|#) ?$")
_APOSTROPHES = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:['’ʼ]\d{3}){1,3}(?!\d)")
_POINTS = re.compile(r"(?<![A-Za-z\d,])(?<!\d\.)[1-9]\d{0,2}(?:\.\d{3}){1,3}(?!\.?\d)")
# Nobody gives the first to a thousandth. The second may be exact conversions, as 1.609 km is.
_WHOLE_UNITS = {"r-p-m", "cubic centimeter"}
_COARSE_UNITS = {"kilometer", "mile", "kilogram", "pound", "hour", "watt", "newton", "newton meter"}
_DECIMAL_COMMA = re.compile(
    r"(?<![A-WYZa-wyz\d])(?<!\d[.,])"
    r"(?:0(?P<zero>,)\d++|(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d++)(?P<comma>,)\d\d?)(?![.,]?\d)"
)
_LISTED = re.compile(
    rf"\b(?:{LABEL}|fuse|gear|cylinder|seat|button|note|no)s?\.? ?$", re.IGNORECASE
)
_LIST_GOES_ON = re.compile(r",? (?:and|or|&) \d++(?!,\d)")

_LOW_GEAR = re.compile(r"[1-4]L\b(?! of\b|/100)")
_GEARS = re.compile(r"\b(?:\w*shift\w*|select\w*|gears?|lever|engag\w+|[24]H|4WD|mode)\b", re.I)
_FLUIDS = re.compile(
    r"\b(?:oil|fuel|fluid|coolant|water|capacity|volume|tank|engine|bottle|add|holds|takes"
    r"|(?:re)?fill|pour|drain)",
    re.IGNORECASE,
)


def standardize_figures(text: str) -> str:
    """Returns the text with "−" for a minus, "," between digit groups and "." before decimals."""
    text = mark_minus_signs(text)
    decimal_commas = [
        match.start("zero" if match["zero"] else "comma")
        for match in _DECIMAL_COMMA.finditer(text)
        if _is_decimal(match)
    ]
    text = _POINTS.sub(_join_at_points, text)
    text = _APOSTROPHES.sub(lambda match: re.sub(r"\D", ",", match[0]), text)
    characters = list(_SPACED.sub(_join_at_spaces, text))
    for place in decimal_commas:
        characters[place] = "."
    return "".join(characters)


def mark_minus_signs(text: str) -> str:
    """Returns the text with "−" for each dash that is a minus, and not a range's or a pause."""
    return _DASH_AND_FIGURE.sub(
        lambda match: f"−{match[0][1:]}" if _is_minus(match) else match[0], text.translate(_SAME)
    )


def is_gear(text: str, start: int) -> bool:
    """Whether the figure at `start` is a low gear, as in "Shift to 4L", and not a volume."""
    if not (gear := _LOW_GEAR.match(text, start)):
        return False
    before = re.split(r"[.;!?] ", text[max(start - _CONTEXT, 0) : start])[-1]
    after = re.split(r"[.;!?] ", text[gear.end() : gear.end() + _CONTEXT])[0]
    around = f"{before} {after}"
    gears, fluids = (
        min((abs(word.start() - len(before)) for word in words.finditer(around)), default=_CONTEXT)
        for words in (_GEARS, _FLUIDS)
    )
    return gears < fluids or (gears == fluids and gear[0] == "4L")


def _get_text_before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - _CONTEXT, 0) : match.start()]


def _find_unit_ahead(match: re.Match[str]) -> str:
    found = _UNIT_AHEAD.match(match.string, match.end())
    return unit_named(found["unit"]) if found else ""


def _is_minus(dash: re.Match[str]) -> bool:
    before, unit = _get_text_before(dash), _find_unit_ahead(dash)
    joined = _JOINED.search(before)
    if before.endswith(("-", "–", "—")):  # the end of "-30--20", but not of "10--15"
        return bool(_AFTER_A_NEGATIVE.search(before)) or before[-1] != dash[0][0]
    # In "Tools: - 4 bolts", the figure counts things.
    measures = bool(unit) or not _WORD.match(dash.string, dash.end())
    if _AWAITS_A_VALUE.search(before) or (measures and _MAY_AWAIT_A_VALUE.search(before)):
        return not joined or unit.startswith("degree")  # but not in "AT-5" or "one-to-1"
    if measure := _AFTER_A_MEASURE.search(before):
        # "5 °C -3 °C" is two readings. "40 -60", "5 mm -8 mm" and "5 °C - 25 °C" are ranges.
        first = unit_named(measure["unit"] or "")
        two_readings = bool(first) and (first != unit or unit.startswith("degree"))
        return two_readings and not joined and not dash["gap"]
    if joined or not dash["gap"]:
        return not joined
    # Set off by a space, the dash may also be a bullet, or a pause as in "Torque - 25 Nm".
    if unit.startswith("degree"):
        return _may_be_below_zero(before, dash["figure"], unit)
    return measures and not before and dash[0][0] != "-"


def _may_be_below_zero(name: str, degrees: str, unit: str) -> bool:
    """Whether a temperature or an angle of this name and size is often negative."""
    whole = re.split("[.,]", degrees)[0]
    if _UPPER_LIMIT.search(name) or (whole.isdecimal() and float(whole) > _COLDEST):
        return False
    return unit != "degree" or not name.rstrip()[-1:].isalpha() or bool(_SIGNED.search(name))


def _is_decimal(match: re.Match[str]) -> bool:
    """2,5 is a decimal, except in a list such as "fuses 2,5 and 7"."""
    listed = _LISTED.search(_get_text_before(match)) or _LIST_GOES_ON.match(
        match.string, match.end()
    )
    return bool(_find_unit_ahead(match) or not listed)


def _join_at_points(match: re.Match[str]) -> str:
    """15.000 km is fifteen thousand. 1.250 in, and any other figure in doubt, stays a decimal."""
    figure, unit = match[0], _find_unit_ahead(match)
    groups = (
        re.match(r",\d\d?(?!\d)", match.string[match.end() : match.end() + 4])
        or (figure.count(".") > 1 and (unit or figure.endswith("000")))
        or unit in _WHOLE_UNITS
        or (unit in _COARSE_UNITS and figure[-1] in "05")
    )
    return figure.replace(".", ",") if groups else figure


def _join_at_spaces(match: re.Match[str]) -> str:
    """1 850 is one number, but "Model 3 100 km" holds two."""
    return match[0] if _LABELLED.search(_get_text_before(match)) else match[0].replace(" ", ",")
