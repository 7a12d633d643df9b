"""The Jinja environment, which escapes every value, and its filters for numbers and times."""

import time

from jinja2 import Environment, PackageLoader, StrictUndefined

from jumpseat.fleet.queries.metrics import to_datetime

NO_VALUE = "–"
REASON_LABELS = {
    "irrelevant": "Off the question",
    "unsupported": "Unsupported",
    "declined": "Declined",
    "failed_check": "Failed a check",
    "slow": "Slow",
    "asked_again": "Asked again",
    "unhelpful": "Did not help",
}


def format_number(value: float | None) -> str:
    return NO_VALUE if value is None else f"{value:,.0f}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_percent(share: float | None) -> str:
    return NO_VALUE if share is None else f"{share:.1%}"


def format_duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return NO_VALUE
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.3g} s"


def format_time(seconds: float) -> str:
    return f"{to_datetime(1000 * seconds):%Y-%m-%d %H:%M} UTC"


def format_age(seconds: float) -> str:
    for length, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if (count := int((time.time() - seconds) // length)) > 0:
            return f"{format_count(count, unit)} ago"
    return "just now"


TEMPLATES = Environment(
    loader=PackageLoader("jumpseat.fleet.dashboard"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "number": format_number,
    "counted": format_count,
    "percent": format_percent,
    "duration": format_duration,
    "datetime": format_time,
    "age": format_age,
}
TEMPLATES.filters["reason"] = lambda name: REASON_LABELS.get(name, name)
