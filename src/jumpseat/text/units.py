"""Units of measure: how they are written, and how they are said."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from jumpseat.text.languages import LANGUAGES


class Unit(NamedTuple):
    """A unit's English name, in the singular and the plural."""

    one: str
    several: str


# The name, with its plural ending in brackets or its plural after a bar, then the spellings.
# Case matters: mA is not MA, and nm is not Nm.
_SPELLINGS = {
    "millimeter(s)": "mm",
    "centimeter(s)": "cm",
    "meter(s)": "m",
    "kilometer(s)": "km, kms, Km, Kms, KM",
    "micrometer(s)": "μm, um",
    "nanometer(s)": "nm",
    "inch(es)": "in, \", ”, ″, ′′, ''",
    "foot|feet": "ft, ′",
    "yard(s)": "yd, yds",
    "mile(s)": "mi",
    "square millimeter(s)": "mm², mm^2, mm2",
    "square centimeter(s)": "cm², cm^2, cm2",
    "square meter(s)": "m², m^2, m2, sq m",
    "square inch(es)": "in², in^2, sq in, sq. in",
    "square foot|square feet": "ft², ft^2, sq ft, sq. ft",
    "cubic centimeter(s)": "cc, ccm, cm³, cm^3, cm3",
    "cubic meter(s)": "m³, m^3, m3",
    "cubic inch(es)": "in³, in^3, cu in, cu. in",
    "cubic foot|cubic feet": "ft³, ft^3, cu ft, cu. ft, cu.ft",
    "milliliter(s)": "ml, mL",
    "liter(s)": "L, l, ℓ, ltr, Ltr, ltrs, Ltrs",
    "pint(s)": "pt, pts",
    "quart(s)": "qt, qts",
    "gallon(s)": "gal",
    "fluid ounce(s)": "fl oz, fl. oz",
    "milligram(s)": "mg",
    "gram(s)": "g",
    "kilogram(s)": "kg, kgs, Kg, KG",
    "ounce(s)": "oz",
    "pound(s)": "lb, lbs, LBS",
    "microsecond(s)": "μs",
    "millisecond(s)": "ms",
    "second(s)": "s, sec, secs",
    "minute(s)": "min, mins",
    "hour(s)": "h, hr, hrs",
    "year(s)": "yr, yrs",
    "kilometer(s) per hour": "km/h, km/hr, kmh, kph, kmph, Km/h, KM/H, Kmph",
    "mile(s) per hour": "mph, MPH, mi/h",
    "meter(s) per second": "m/s",
    "meter(s) per second squared": "m/s², m/s^2",
    "kilometer(s) per liter": "kmpl",
    "mile(s) per gallon": "mpg, MPG",
    "liter(s) per hundred kilometers": "L/100 km, L/100km, l/100 km, l/100km",
    "kilowatt hour(s) per hundred kilometers": "kWh/100 km, kWh/100km",
    "R-P-M": "rpm, RPM, r/min, rev/min, min⁻¹, min^−1, U/min",
    "P-S-I": "psi, PSI, Psi, lbf/in², lbf/in^2, lbf/in2",
    "bar": "bar",
    "millibar(s)": "mbar",
    "kilopascal(s)": "kPa, kpa, KPa, KPA",
    "megapascal(s)": "MPa",
    "newton(s)": "N",
    "kilonewton(s)": "kN",
    "newton meter(s)": "Nm, N·m, N⋅m, N•m, N.m, N-m, N m",
    "kilogram(s) force": "kgf",
    "kilogram force meter(s)": "kgf·m, kgf-m, kgf.m, kgf m, kgfm",
    "pound foot|pound feet": "lb-ft, lb ft, lb. ft, lb.ft, lb.-ft, lb·ft, lbf·ft, lbf-ft, lbf ft, "
    "lb/ft, lbs-ft, lbs. ft, lbs ft",
    "foot pound(s)": "ft-lb, ft-lbs, ft lb, ft lbs, ft. lb, ft. lbs, ft.-lb, ft·lb, ft·lbf, ft/lbs",
    "inch pound(s)": "in-lb, in-lbs, in·lb, in. lb, lb-in, lb·in, lbf·in",
    "millivolt(s)": "mV",
    "volt(s)": "V, v",
    "kilovolt(s)": "kV",
    "volt(s) D-C": "VDC, Vdc",
    "volt(s) A-C": "VAC, Vac",
    "microamp(s)": "μA",
    "milliamp(s)": "mA",
    "amp(s)": "A",
    "milliamp hour(s)": "mAh",
    "amp hour(s)": "Ah, AH",
    "milliohm(s)": "mΩ",
    "ohm(s)": "Ω",
    "kilohm(s)": "kΩ, KΩ",
    "megohm(s)": "MΩ",
    "microfarad(s)": "μF",
    "milliwatt(s)": "mW",
    "watt(s)": "W",
    "kilowatt(s)": "kW, KW, kw",
    "watt hour(s)": "Wh",
    "kilowatt hour(s)": "kWh, KWh, kwh",
    "horsepower": "hp, HP, bhp, BHP",
    "hertz": "Hz",
    "kilohertz": "kHz",
    "megahertz": "MHz",
    "gigahertz": "GHz",
    "decibel(s)": "dB, dB(A), dBA",
    "lumen(s)": "lm",
    "part(s) per million": "ppm",
    "megabyte(s)": "MB",
    "gigabyte(s)": "GB",
    "terabyte(s)": "TB",
    "degree(s) Celsius": "°C, ° C, ℃, deg C, Deg C, deg. C",
    "degree(s) Fahrenheit": "°F, ° F, ℉, deg F, Deg F, deg. F",
    "degree(s)": "°, deg",
    "percent": "%",
}


def any_of(spellings: Iterable[str]) -> str:
    """Returns a pattern that matches any of the spellings, the longest first."""
    longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))
    return f"(?:{'|'.join(map(re.escape, longest_first))})"


def _parse_unit(name: str) -> Unit:
    one, _, several = name.partition("|")
    return Unit(re.sub(r"\(\w+\)", "", one), several or re.sub(r"[()]", "", one))


UNITS = {
    spelling: _parse_unit(name)
    for name, spellings in _SPELLINGS.items()
    for spelling in spellings.split(", ")
}

# Away from a figure, these are words, initials, names or punctuation.
NEED_A_FIGURE = {spelling for spelling in UNITS if len(spelling) == 1} - set("%°Ω℃℉") | {
    *("in", "min", "gal", "Ah", "AH", "VAC", "Vac", "HP", "GB", "MB", "TB", "N m", "m2", "m3"),
    *("''", "′′", "cc", "ms", "um", "pt", "pts"),
}

# From a unit's name in any language or spelling, in lower case, to its English singular.
UNIT_NAMES = {
    spelling.lower(): unit.one.lower()
    for unit in UNITS.values()
    for name in unit
    for spelling in (name, re.sub("(met|lit)er", r"\1re", name))
} | {
    name: unit
    for language in LANGUAGES.values()
    for unit, names in language.unit_names.items()
    for name in (unit, *names.split())
}


def unit_named(spelling: str) -> str:
    """Returns one name for "L", "litres" and "liter", or "" for an unknown unit."""
    symbol = UNITS.get(spelling)
    return symbol.one.lower() if symbol else UNIT_NAMES.get(spelling.lower(), "")
