"""The device's queue of events: its limits, its damage and its dates."""

import sqlite3
import time
from contextlib import closing

import pytest
from support.events import event, queue, stored
from support.fleet import update

from jumpseat.device.folder import OUTBOX_FILE
from jumpseat.device.telemetry import clock, outbox
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.errors import JumpseatError


def send(device):
    send_events(device, make_transport(device))


@pytest.mark.parametrize(("limit", "value"), [("MAX_EVENTS", 3), ("MAX_BYTES", 250)])
def test_a_full_outbox_drops_its_oldest(rig, car, monkeypatch, limit, value):
    monkeypatch.setattr(outbox, limit, value)
    for number in range(8):
        queue(car, event(number))
    send(car)
    assert 3 <= len(kept := stored(rig.fleet)) <= 4 and kept[-3:] == ["run-5", "run-6", "run-7"]


def test_a_damaged_outbox_starts_afresh_and_a_newer_one_is_kept(rig, car):
    (car.folder / OUTBOX_FILE).write_bytes(b"torn" * 2000)
    update(car)
    queue(car, event(1))
    with closing(sqlite3.connect(car.folder / OUTBOX_FILE)) as db:
        db.execute("PRAGMA user_version = 2")
        with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
            send(car)
        db.execute("PRAGMA user_version = 1")
    send(car)
    assert stored(rig.fleet) == ["run-1"]


def test_events_from_a_clock_that_reads_1970_get_their_true_time(rig, car, monkeypatch):
    def queue_in_1970(number, boot, minutes_ago):
        with outbox.open_outbox(car) as box:
            uptime = box.now.uptime_ms - 60_000 * minutes_ago
            box.add(event(number), clock.Instant(boot or box.now.boot, uptime, None))

    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 86.0)
        assert clock.read_clock(car.state()).time_ms is None
    queue_in_1970(1, None, 600)
    queue_in_1970(2, "an earlier boot", 600)
    send(car)
    found = stored(rig.fleet, "id, (received_ms - asked_ms) // 3600000, dated")
    assert found == [("run-1", 10, True), ("run-2", 0, False)]
