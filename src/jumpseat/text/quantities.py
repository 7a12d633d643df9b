"""The parser of quantities: a figure with its sign, its range and its unit.

The voice puts a match of `QUANTITY` into words. The safety suite and the scorer compare what
`find_quantities` returns, which reads the same figures and also knows units by name. Both see
the text after `notation.standardize_figures`.
"""

import re
import unicodedata
from dataclasses import dataclass, field

from jumpseat.text.notation import ELLIPSIS, is_gear, standardize_figures
from jumpseat.text.units import NEED_A_FIGURE, UNIT_NAMES, UNITS, any_of, unit_named

# 4,695 and 1,00,000; then 2.9 and .5
NUMBER = (
    r"(?:(?:[1-9]\d{0,2}(?:,\d\d){0,3}(?:,\d{3}){1,6}(?!\d)|\d++)(?:\.\d++)?"
    r"|(?<![\w.])\.\d++)"
)

# "in" is a unit only before what can follow a length. Otherwise it is said as written, which
# misleads nobody.
_INCH = (
    r"(?:(?<! )in|in(?= ?(?:[^\w\s]|$)| (?:x|by|of|to|and|or|from|in|at|on|for|long|wide|deep|high"
    r"|tall|thick|across|apart|away|above|below|between|behind|wheels?|rims?|tires?|tyres?"
    r"|(?:touch)?screen|display|diameter|sockets?|wrench|spanner|drive|bolts?)\b))"
)
_ONE_UNIT = rf"(?:{any_of(UNITS.keys() - {'in'})}|{_INCH})"
_END = r"(?:(?<![^\W_])|(?![^\W_])|(?=x ?\d))"
_PER = r"(?:/(?:hr?|min|s|km|mi|kWh|[Ll]|kg|(?:cm|mm|m)\^?[23]))"
# An abbreviation's dot goes with it, unless it also ends the sentence.
_DOT = r"(?:\.(?=[,;)]| [a-z(]))?"
UNIT = rf"(?!A/C|A-[A-Za-z]|V-[a-z]){_ONE_UNIT}{_PER}?{_END}"
LONE_UNIT = rf"(?<![^\W_]){any_of(UNITS.keys() - NEED_A_FIGURE)}{_PER}?{_END}{_DOT}"

_SIGN = r"(?:[−±] ?|(?<![\w)%°])\+ ?)"
_WHOLE_PART = r"\d{1,3}[ -](?=(?:[123]/[234]|[1357]/8|\d?[13579]/(?:16|32|64))\b)"
_SLASHED = rf"(?:{_WHOLE_PART})?\d{{1,4}}/\d{{1,4}}(?![.,]?\d)"
# These can be nothing but fractions: 1½, 1¹⁄₂, and 1 1⁄2 with the fraction slash.
_TYPESET = (
    r"(?:\d{1,3}[ -]?)?(?:[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,2}[⁄/][₀-₉\d]{1,2})"
    r"|(?:\d{1,3}[ -])?\d{1,2}⁄\d{1,3}"
)
_NAMED_UNIT = rf"(?i:{any_of(UNIT_NAMES)})(?![A-Za-z])"
_AMOUNT = rf"(?:{_TYPESET}|{_SLASHED}|{NUMBER})"


def _measure_pattern(name: str) -> str:
    return (
        rf"(?P<{name}_sign>{_SIGN})?(?P<{name}>{_AMOUNT})"
        rf"(?:(?P<{name}_gap>[ -]?)(?P<{name}_unit>{UNIT}){_DOT})?"
    )


_DASH = rf"(?P<dash> ?(?:--|[-–—~]|{ELLIPSIS}) ?|(?<=\d)−(?=\d))"
QUANTITY = rf"{_measure_pattern('low')}(?:{_DASH}{_measure_pattern('high')})?"

# For comparing, a symbol is a unit wherever it follows a figure, since a false match is not spoken.
_POWER = r"(?:⁻?[⁰¹²³⁴-⁹]{1,2}|\^[-−]?\d\d?)"
_FIGURE = (
    rf"(?:[−+] ?)?(?:10{_POWER}|\d++(?:[.,/]\d++){{2,}}+|[\d.]++/\d++\.\d++|{_AMOUNT}(?:/\d++)?)"
)
_MEASURE_OR_CODE = re.compile(
    rf"(?<![A-Za-z0-9])(?:(?P<low>{_FIGURE})(?:(?: ?(?:to|bis) ?|{_DASH})(?P<high>{_FIGURE}))? ?"
    rf"(?P<unit>{_NAMED_UNIT}|{any_of(UNITS)})(?![A-Za-z]|-?\d)"
    rf"|(?P<bare>(?:− ?)?(?:10{_POWER}|{_TYPESET}|(?={_WHOLE_PART}){_SLASHED}))"
    r"|(?P<code>(?:− ?)?[A-Za-z]*\d[A-Za-z0-9]*(?:[.,/:-](?!\d*[¼-¾⅐-⅞])[A-Za-z0-9]+)*))",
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
    found, text = [], standardize_figures(text)
    for match in _MEASURE_OR_CODE.finditer(text):
        figures = filter(None, match.group("low", "high", "bare", "code"))
        number, unit = "-".join(map(_respell_figure, figures)), unit_named(match["unit"] or "")
        if is_gear(text, match.start()):
            number, unit = match[0].lower(), ""
        found.append(Quantity(number, unit, *match.span()))
    return found


def respell_fraction(figure: str) -> str:
    """Returns "1 1/2" for 1½, 1¹⁄₂ or 1-1/2. Any other figure comes back as it is."""
    apart = re.sub(r"(?<=[0-9])(?:-(?=\d+[/⁄])|-?(?=[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]+[/⁄]))", " ", figure)
    return unicodedata.normalize("NFKC", apart).replace("⁄", "/")


def _respell_figure(figure: str) -> str:
    if re.fullmatch(rf"(?:[−+] ?)?(?:{_TYPESET}|{_SLASHED})", figure):
        figure = respell_fraction(figure)
    figure = unicodedata.normalize("NFKC", re.sub("(?<=10)(?=[⁻⁰¹²³⁴-⁹])", "^", figure))
    figure = re.sub("− ?", "-", figure).lstrip("+ ").lower()
    figure = re.sub(r",(?=(?:\d\d,)*\d{3}\b)|(?<=\d)\.0+\b", "", figure)
    return re.sub(r"(?<!\w)\.", "0.", figure)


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
