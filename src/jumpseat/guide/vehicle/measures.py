"""Picks this market's figure where the manual prints one measure in several units.

Nothing is converted. The sizes below only check that the figures are one measure, so that
"6 miles (2 km of it uphill)", or an imperial gallon in the US, is left as printed.
"""

import math
import re
from itertools import product
from typing import NamedTuple

from jumpseat.guide.vehicle.profile import Market
from jumpseat.text.units import NEED_A_FIGURE, UNIT_NAMES, UNITS, any_of, unit_named


class _Scale(NamedTuple):
    dimension: str
    size: float
    markets: str
    zero: float = 0


_SCALES = {
    "kilopascal": _Scale("pressure", 1, "metric"),
    "bar": _Scale("pressure", 100, "metric"),
    "p-s-i": _Scale("pressure", 6.895, "us uk"),
    "millimeter": _Scale("length", 0.001, "metric uk"),
    "centimeter": _Scale("length", 0.01, "metric uk"),
    "meter": _Scale("length", 1, "metric uk"),
    "kilometer": _Scale("length", 1000, "metric"),
    "inch": _Scale("length", 0.0254, "us"),
    "foot": _Scale("length", 0.3048, "us"),
    "yard": _Scale("length", 0.9144, "us uk"),
    "mile": _Scale("length", 1609, "us uk"),
    "kilometer per hour": _Scale("speed", 1, "metric"),
    "mile per hour": _Scale("speed", 1.609, "us uk"),
    "milliliter": _Scale("volume", 0.001, "metric uk"),
    "liter": _Scale("volume", 1, "metric uk"),
    "fluid ounce": _Scale("volume", 0.02957, "us"),
    "quart": _Scale("volume", 0.946, "us"),
    "gallon": _Scale("volume", 3.785, "us"),
    "cubic foot": _Scale("volume", 28.32, "us"),
    "gram": _Scale("mass", 0.001, "metric uk"),
    "kilogram": _Scale("mass", 1, "metric uk"),
    "ounce": _Scale("mass", 0.02835, "us"),
    "pound": _Scale("mass", 0.4536, "us"),
    "newton meter": _Scale("torque", 1, "metric uk"),
    "pound foot": _Scale("torque", 1.356, "us"),
    "foot pound": _Scale("torque", 1.356, "us"),
    "degree celsius": _Scale("temperature", 1, "metric uk"),
    "degree fahrenheit": _Scale("temperature", 5 / 9, "us", 32),
}
_ROUNDING, _ROUNDING_DEGREES = 0.12, 1.5

_NUMBER = r"\d+(?:[.,]\d+| \d00\b)*"
_FIGURES = rf"[-−–]?{_NUMBER}(?:(?: ?[-–~±x×] ?| (?:to|and|or|bis|und) )[-−–]?{_NUMBER}){{0,2}}"
_UNIT = rf"(?:(?i:{any_of(UNIT_NAMES)})|{any_of(UNITS)})(?![A-Za-z\d]|/[a-z])"
_MEASURE = rf"{_FIGURES}[ -]?(?:(?:US|U\.S\.|Imp\.?|UK) )?{_UNIT}"
_ONE = re.compile(rf"({_FIGURES})[ -]?(?:(US|U\.S\.|Imp\.?|UK) )?({_UNIT})")
_SEVERAL = re.compile(
    rf"(?<![A-Za-z\d.,/+±]){_MEASURE}(?:\.? ?[(（]{_MEASURE}\.?(?:(?:, | ?/ ?| or ){_MEASURE}\.?)"
    rf"{{0,2}}[)）]|(?: ?/ ?{_MEASURE}){{1,2}})"
)
_SHARES_THE_UNIT = re.compile(r"(?<![\w/])[\d.]+(?:,| ?\+/-) ?$")  # as the 3 of "3, 5 km (3 mi)"
_NAMED_UNIT = re.compile(
    rf"\b(?:{any_of({*UNIT_NAMES, *UNITS} - NEED_A_FIGURE)}|celsius|fahrenheit|metric|imperial)\b",
    re.IGNORECASE,
)


def choose_measures(text: str, market: Market) -> str:
    """Turns "2.2 bar (32 psi)" into "2.2 bar" or "32 psi"."""

    def choose(printed: re.Match[str]) -> str:
        measures = list(_ONE.finditer(printed[0]))
        scales = [scale for each in measures if (scale := _SCALES.get(unit_named(each[3])))]
        if len(scales) < len(measures) or _SHARES_THE_UNIT.search(text[: printed.start()][-20:]):
            return printed[0]
        pairs = [(each[1], scale) for each, scale in zip(measures, scales, strict=True)]
        if not all(_is_same(*pairs[0], *pair) for pair in pairs[1:]):
            return printed[0]
        own = (m[0] for m, s in zip(measures, scales, strict=True) if market in s.markets.split())
        return next(own, printed[0])

    return _SEVERAL.sub(choose, text)


def asks_for_other_unit(question: str, market: Market) -> bool:
    """Whether the question names a unit that the market does not use, as "in psi" may."""
    for name in map(str.lower, _NAMED_UNIT.findall(question)):
        scale = _SCALES.get(unit_named(name) or f"degree {name}")
        if name in ("metric", "imperial") or (scale and market not in scale.markets.split()):
            return True
    return False


def find_pressure_unit(text: str) -> tuple[str, float] | None:
    """Returns the unit of the text's first pressure, as it is printed, and its size in kPa."""
    scales = ((each[3], _SCALES.get(unit_named(each[3]))) for each in _ONE.finditer(text))
    return next(((unit, s.size) for unit, s in scales if s and s.dimension == "pressure"), None)


def _is_same(figures: str, scale: _Scale, others: str, other_scale: _Scale) -> bool:
    ours, theirs = _read_values(figures, scale), _read_values(others, other_scale)
    if scale.dimension != other_scale.dimension or len(ours) != len(theirs):
        return False
    slack = _ROUNDING_DEGREES * (scale.dimension == "temperature")
    return all(
        any(math.isclose(a, b, rel_tol=_ROUNDING, abs_tol=slack) for a, b in product(*pair))
        for pair in zip(ours, theirs, strict=True)
    )


def _read_values(figures: str, scale: _Scale) -> list[list[float]]:
    """Returns what each figure may be worth, since "1.500" is 1500 in German."""
    values = []
    for sign, number in re.findall(rf"((?<!\d)(?<!\d )[-−–])?({_NUMBER})", figures):
        whole, *decimals = re.split(r"[.,](?=\d+$)", number.replace(" ", ""))
        digits = re.sub(r"\D", "", whole)
        readings = [".".join([digits, *decimals])]
        readings += [digits + part for part in decimals if len(part) == 3]
        signed = (-float(each) if sign else float(each) for each in readings)
        values.append([(value - scale.zero) * scale.size for value in signed])
    return values
