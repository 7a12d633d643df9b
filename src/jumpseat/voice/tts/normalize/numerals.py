"""Figures as English words."""

import re

from num2words import num2words

_MAX_DIGITS = 15
_PARTS = {2: ("half", "halves"), 4: ("quarter", "quarters")}


def say_cardinal(value: int) -> str:
    # Without its commas and "and", one number cannot be heard as two.
    return str(num2words(value)).replace(",", "").replace(" and ", " ")


def say_ordinal(value: int) -> str:
    return str(num2words(value, to="ordinal")).replace(",", "").replace(" and ", " ")


def say_year(value: int) -> str:
    return str(num2words(value, to="year"))


_DIGITS = [say_cardinal(digit) for digit in range(10)]


def say_digits(figure: str) -> str:
    """Say each digit, with a pause between groups, as in a phone or part number."""
    groups = re.findall(r"\d+", figure)
    return ", ".join(" ".join(_DIGITS[int(digit)] for digit in group) for group in groups)


def say_number(figure: str) -> str:
    """Say a match of NUMBER. Decimals keep every digit, since 3.0 and 3 differ in precision."""
    whole, _, decimals = figure.replace(",", "").partition(".")
    if whole.startswith("0") or len(whole) > _MAX_DIGITS:
        words = say_digits(whole)
    else:
        words = say_cardinal(int(whole or 0))
    return f"{words} point {say_digits(decimals)}" if decimals else words


def say_fraction(numerator: int, denominator: int) -> str:
    part = say_ordinal(denominator)
    one, several = _PARTS.get(denominator, (part, f"{part}s"))
    return f"{say_cardinal(numerator)} {one if numerator == 1 else several}"


def say_in_pairs(figure: str) -> str:
    """Say the digits of a code as people do: 225 is "two twenty-five", 2032 "twenty thirty-two"."""
    if len(figure) <= 2:
        return say_number(figure)
    if len(figure) > 4 or figure.startswith("0"):
        return say_digits(figure)
    head, tail = int(figure[:-2]), int(figure[-2:])
    if tail == 0:
        return say_cardinal(int(figure))
    return f"{say_cardinal(head)} {'oh ' if tail < 10 else ''}{say_cardinal(tail)}"
