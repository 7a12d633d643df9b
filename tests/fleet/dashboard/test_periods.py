import pytest

from jumpseat.fleet.dashboard import periods
from jumpseat.fleet.queries.sql import DAY_MS, MINUTE_MS


@pytest.mark.parametrize("age_ms", [0, 61 * MINUTE_MS, 6 * DAY_MS, 29 * DAY_MS, 4000 * DAY_MS])
def test_the_first_period_shown_holds_every_event(age_ms):
    now = 1_800_000_123_456
    slots = periods.make_period("", now - age_ms, now).slots
    assert slots.start <= now - age_ms and now < slots[-1] + slots.step and len(slots) <= 91


def test_the_last_24_hours_are_whole():
    now = 20_000 * DAY_MS + 10 * MINUTE_MS
    assert periods.make_period("day", 0, now).slots.start <= now - DAY_MS
