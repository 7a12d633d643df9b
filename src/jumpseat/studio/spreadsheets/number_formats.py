"""Shows a workbook's numbers, dates and times as their cells do."""

import re
from datetime import datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

_LITERAL = r'(?:"[^"]*"|\\.|[ %$€£¥])*'
_PLAIN_FORMAT = re.compile(rf"({_LITERAL})(#,##0|0+|General)(?:\.(0{{1,12}}))?({_LITERAL})")
_FRACTION_FORMAT = re.compile(
    rf'({_LITERAL})([#0](?:\\? |" "))?[?#]{{1,3}}/([?#]{{1,3}}|[1-9]\d{{0,2}})({_LITERAL})'
)
_MASK_TOKEN = re.compile(r'"([^"]*)"|\\(.)|([-()+/ ])|([0#])')  # as in a phone number's format
_CONDITION = re.compile(r"\[<=(\d+)\]([^;]*);(.*)")


def format_cell(value: object, number_format: str | None) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, time):
        return value.isoformat("minutes")
    if isinstance(value, timedelta):
        return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
    if isinstance(value, int | float) and not isinstance(value, bool):
        number_format = number_format or ""
        if condition := _CONDITION.fullmatch(number_format):
            number_format = condition[2 if value <= int(condition[1]) else 3]
        return _format_number(Decimal(f"{value:.15g}"), number_format.partition(";")[0])
    if value is None or re.fullmatch(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL)!)", str(value)):
        return ""
    return str(value)


def _format_number(value: Decimal, number_format: str) -> str:
    """Applies a number format, which can hold the unit: 0.8 shows as 80%, and 2.5 as 2.50 bar."""
    number_format = re.sub(r"\[\$([^\]-]*)[^\]]*\]|_.", r"\1", number_format)
    if parts := _FRACTION_FORMAT.fullmatch(number_format):
        before, whole, denominator, after = parts.groups("")
        return re.sub(
            r'["\\]', "", before + _format_fraction(value, bool(whole), denominator) + after
        )
    if not (parts := _PLAIN_FORMAT.fullmatch(number_format)):
        return _fill_mask(value, number_format) or f"{value:f}"
    before, whole, decimals, after = parts.groups("")
    if "%" in re.sub(r'"[^"]*"|\\.', "", before + after):
        value = value.scaleb(2)
    if whole != "General":
        steps = int(value.scaleb(len(decimals)).to_integral_value(ROUND_HALF_UP))
        value = Decimal(steps).scaleb(-len(decimals))
    digits = f"{value:,f}" if "," in whole else f"{value:f}".zfill(whole.count("0"))
    return re.sub(r'["\\]', "", before + digits + after)


def _format_fraction(value: Decimal, is_mixed: bool, denominator: str) -> str:
    """`denominator` is a fixed number, or a placeholder for each digit that it may have."""
    if denominator.isdecimal():
        above, below = round(abs(value) * int(denominator)), int(denominator)
    else:
        nearest = Fraction(abs(value)).limit_denominator(10 ** len(denominator) - 1)
        above, below = nearest.as_integer_ratio()
    whole, above = divmod(above, below) if is_mixed else (0, above)
    parts = [str(whole)] * bool(whole or not above) + [f"{above}/{below}"] * bool(above)
    return "-" * (value < 0) + " ".join(parts)


def _fill_mask(value: Decimal, mask: str) -> str:
    """Puts a whole number's digits into a format such as 000-000-0000, or gives nothing."""
    tokens = _MASK_TOKEN.findall(mask)
    places = [at for at, token in enumerate(tokens) if token[3]]
    if _MASK_TOKEN.sub("", mask) or not places or value < 0 or value != int(value):
        return ""
    shown, digits = ["".join(token[:3]) for token in tokens], str(int(value))
    for at in reversed(places):
        count = len(digits) if at == places[0] else 1  # the first takes all that are left
        shown[at] = digits[-count:] or "0" * (tokens[at][3] == "0")
        digits = digits[:-count]
    return "".join(shown)
