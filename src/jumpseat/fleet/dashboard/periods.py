"""The time ranges that a page can show, each divided into slots for its charts."""

from dataclasses import dataclass

from jumpseat.fleet.dashboard.context import PageContext
from jumpseat.fleet.events.lake import now_ms
from jumpseat.fleet.queries.metrics import MetricsFilter, to_datetime
from jumpseat.fleet.queries.sql import DAY_MS, HOUR_MS, MINUTE_MS

_MAX_SLOTS = 90
_FIXED_PERIODS = {
    "hour": ("Last hour", MINUTE_MS, 60),
    "day": ("Last 24 hours", HOUR_MS, 24),
    "week": ("Last 7 days", 6 * HOUR_MS, 28),
    "month": ("Last 30 days", DAY_MS, 30),
}
NAMES = {key: name for key, (name, _, _) in _FIXED_PERIODS.items()} | {"all": "All time"}


@dataclass(frozen=True)
class Period:
    """A time range, named by `key` as in the `period` query parameter."""

    key: str
    slots: range  # the start of each, in milliseconds; the last is still open

    def label(self, slot: int) -> str:
        at = to_datetime(slot)
        day, clock = f"{at.day} {at:%b}", f"{at:%H:%M}"
        return {"hour": clock, "day": clock, "week": f"{day}, {clock}"}.get(self.key, day)


def make_period(key: str, first_ms: int, now: int) -> Period:
    """Returns the period `key`, or if that is unknown the shortest that reaches `first_ms`."""

    def slots(step: int, count: int) -> range:
        last = now - now % step
        return range(last - (count - 1) * step, last + 1, step)

    # The last slot is still open, so it takes one more to cover the whole period.
    choices = {key: slots(step, count + 1) for key, (_, step, count) in _FIXED_PERIODS.items()}
    step = DAY_MS * (1 + max(now - first_ms, 0) // (_MAX_SLOTS * DAY_MS))
    choices["all"] = slots(step, max(now // step - first_ms // step + 1, 7))
    if key not in choices:
        key = next(key for key, own in choices.items() if own.start <= first_ms)
    return Period(key, choices[key])


def read_filters(ctx: PageContext) -> tuple[Period, MetricsFilter]:
    """Returns the period and the filter that a request's query asks for."""
    now = now_ms()
    first = min((file.first_ms for file in ctx.site.refresher.files), default=now)
    found = make_period(ctx.query("period"), first, now)
    return found, MetricsFilter(found.slots.start, ctx.query("release"), ctx.query("group"))
