"""The parser of quantities: a figure with its sign, its range and its unit.

The voice puts a match of `QUANTITY` into words. The safety suite and the scorer compare what
`find_quantities` returns, which reads the same figures and also knows units by name.
"""

import re
from dataclasses import dataclass, field

from jumpseat.text.units import NEED_A_FIGURE, UNIT_NAMES, UNITS, any_of, unit_named

# 4,695 and 1,00,000 and 10 000; then 2.9 and .5
NUMBER = (
    r"(?:(?:[1-9]\d{0,2}(?:(?:,\d\d){0,3}(?:,\d{3}){1,6}|(?: 000){1,3})(?!\d)|\d++)(?:\.\d++)?"
    r"|(?<![\w.])\.\d++)"
)

# "in" is a unit only before what can follow a length. Otherwise it is said as written, which
# misleads nobody.
_INCH = (
    r"(?:(?<! )in|in(?= ?(?:[^\w\s]|$)| (?:x|by|of|to|and|or|from|in|at|on|for|long|wide|deep|high"
    r"|tall|thick|across|apart|away|above|below|between|behind|wheels?|rims?|tires?|tyres?"
    r"|(?:touch)?screen|display|diameter)\b))"
)
_ONE_UNIT = rf"(?:{any_of(UNITS.keys() - {'in'})}|{_INCH})"
_END = r"(?:(?<![^\W_])|(?![^\W_])|(?=x ?\d))"
_PER = r"(?:/(?:hr?|min|s|km|mi|kWh|[Ll]|kg|cm\^?2))"
# An abbreviation's dot goes with it, unless it also ends the sentence.
_DOT = r"(?:\.(?=[,;)]| [a-z(]))?"
UNIT = rf"(?!A/C|A-[A-Za-z]|V-[a-z]){_ONE_UNIT}{_PER}?{_END}"
LONE_UNIT = rf"(?<![^\W_]){any_of(UNITS.keys() - NEED_A_FIGURE)}{_PER}?{_END}{_DOT}"

_SIGN = r"(?:[−±] ?|(?<![\w)%°])[-–+])"
_WHOLE_PART = r"\d{1,3}[ -](?=(?:[123]/[234]|[1357]/8|\d?[13579]/(?:16|32))\b)"
_FRACTION = rf"(?:{_WHOLE_PART})?\d{{1,4}}/\d{{1,4}}(?![.,]?\d)"
_NAMED_UNIT = rf"(?i:{any_of(UNIT_NAMES)})(?![A-Za-z])"
_DECIMAL_COMMA = rf"(?<!\d,)\d{{1,3}},\d\d?(?= ?(?:{UNIT}|{_NAMED_UNIT}))"
_AMOUNT = rf"(?:{_FRACTION}|{_DECIMAL_COMMA}|{NUMBER})"


def _measure_pattern(name: str) -> str:
    return (
        rf"(?P<{name}_sign>{_SIGN})?(?P<{name}>{_AMOUNT})"
        rf"(?:(?P<{name}_gap>[ -]?)(?P<{name}_unit>{UNIT}){_DOT})?"
    )


# In "20 °C -30 °C" the dash is a sign.
_DASH = r"(?(low_unit)(?! [-–]\d))(?P<dash> ?[-–~] ?|—)"
QUANTITY = rf"{_measure_pattern('low')}(?:{_DASH}{_measure_pattern('high')})?"

# For comparing, a symbol is a unit wherever it follows a figure, since a false match is not spoken.
_FIGURE = rf"[-−]?(?:\d+(?:[.,/]\d+)+|{_AMOUNT})"
_MEASURE_OR_CODE = re.compile(
    rf"(?<![A-Za-z0-9])(?:(?P<number>{_FIGURE}(?: ?(?:to|bis|[-–]) ?{_FIGURE})?) ?"
    rf"(?P<unit>{_NAMED_UNIT}|{any_of(UNITS)})(?![A-Za-z]|-?\d)"
    r"|(?P<code>[-−]?[A-Za-z]*\d[A-Za-z0-9]*(?:[.,/:-][A-Za-z0-9]+)*))",
    re.ASCII,
)
_CONVERSION = re.compile(r" ?[(（/]? ?|\)?,? (?:or )?")


@dataclass(frozen=True)
class Quantity:
    """A figure and its unit, in a form that ignores how they are spelled."""

    number: str  # or a code, such as 235/55r18
    unit: str  # "" when it has none
    start: int = field(compare=False)
    end: int = field(compare=False)


def find_quantities(text: str) -> list[Quantity]:
    """Returns each figure or code in the text, with its unit if it has one."""
    found = []
    for match in _MEASURE_OR_CODE.finditer(text):
        number = re.sub(r" ?(?:to|bis|[-–−]) ?", "-", match["number"] or match["code"]).lower()
        number = re.sub(r"[, ](?=\d{3}\b)|\.0+\b", "", number)
        found.append(Quantity(number, unit_named(match["unit"] or ""), *match.span()))
    return found


def figure_groups(text: str) -> list[list[Quantity]]:
    """Groups each figure with its conversions to other units, as in "39 psi (2.7 bar)"."""
    groups: list[list[Quantity]] = []
    for figure in find_quantities(text):
        last = groups[-1][-1] if groups else figure
        converts = last.unit and figure.unit and last.unit != figure.unit
        if converts and _CONVERSION.fullmatch(text[last.end : figure.start]):
            groups[-1].append(figure)
        else:
            groups.append([figure])
    return groups
