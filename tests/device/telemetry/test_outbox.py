"""Events on their way from a device, through a real server."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from urllib.request import urlopen

import pytest
from support.events import event, parquet_on_disk, queue, stored
from support.fleet import Reply, Rig, update, wait_for
from typer.testing import CliRunner

from jumpseat.cli import app
from jumpseat.device.folder import Device
from jumpseat.device.telemetry import clock, outbox, privacy
from jumpseat.device.telemetry.outbox import count_waiting
from jumpseat.device.telemetry.uploader import Sender, link_of, send_events
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.compaction import upkeep


def run(*arguments):
    result = CliRunner().invoke(app, ["device", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def send(device):
    send_events(device, link_of(device))


def on_disk(device):
    return b"".join(path.read_bytes() for path in device.folder.glob("*.*"))


def cut_off(proxy):
    proxy.meddle = lambda *_: None


def test_a_backlog_goes_in_batches_over_tls(tmp_path):
    with Rig(tmp_path, tls=True) as rig:
        car = rig.enroll()
        queue(car, *(event(n, answer="轮" * 2000 if n < 40 else "") for n in range(700)))
        update(car)
        assert (len(stored(rig.fleet)), count_waiting(car)) == (700, 0)


def test_a_lost_acknowledgement_and_a_restored_image_count_once(rig, car, proxy, tmp_path):
    queue(car, event(1), event(2))
    image = shutil.copytree(car.folder, tmp_path / "image")
    proxy.change("events", lambda _: None)
    update(car)
    assert count_waiting(car) == 2
    proxy.behave()
    for device in (car, Device(image)):
        update(device)
        assert count_waiting(device) == 0
    assert stored(rig.fleet) == ["run-1", "run-2"]


def test_the_metrics_count_what_arrives(rig, car):
    queue(car, event(1), event(2), event(3, page=-1))
    send(car)
    with urlopen(f"{rig.url}/metrics") as reply:
        lines = reply.read().decode().splitlines()
    for outcome, count in (("stored", 2.0), ("malformed", 1.0), ("duplicate", 0.0)):
        assert f'jumpseat_events_received_total{{outcome="{outcome}"}} {count}' in lines


def test_a_fleet_that_takes_no_events_still_updates_the_device(rig, car, proxy):
    queue(car, event(1))
    proxy.meddle = lambda path, _, forward: Reply(404, {}, b"") if "events" in path else forward()
    rig.ship("2")
    assert (update(car).status, count_waiting(car)) == ("SUCCEEDED", 1)


def test_an_event_that_is_too_large_is_dropped_and_holds_up_no_other(rig, car):
    queue(car, event(1), event(2, answer="x" * 140_000), event(3))
    send(car)
    assert (stored(rig.fleet), count_waiting(car)) == (["run-1", "run-3"], 0)


def test_batches_shrink_to_what_a_proxy_allows(rig, car, proxy):
    def small_only(path, headers, forward):
        return Reply(413, {}, b"") if int(headers["Content-Length"]) > 300 else forward()

    proxy.meddle = small_only
    queue(car, *map(event, range(5)))
    send(car)
    assert len(stored(rig.fleet)) == 5


@pytest.mark.parametrize(("limit", "value"), [("MAX_EVENTS", 3), ("MAX_BYTES", 250)])
def test_a_full_outbox_drops_its_oldest(rig, car, monkeypatch, limit, value):
    monkeypatch.setattr(outbox, limit, value)
    for number in range(8):
        queue(car, event(number))
    send(car)
    assert 3 <= len(kept := stored(rig.fleet)) <= 4 and kept[-3:] == ["run-5", "run-6", "run-7"]


def test_a_damaged_outbox_starts_afresh_and_a_newer_one_is_kept(rig, car):
    (car.folder / outbox.FILE).write_bytes(b"torn" * 2000)
    update(car)
    queue(car, event(1))
    with closing(sqlite3.connect(car.folder / outbox.FILE)) as db:
        db.execute("PRAGMA user_version = 2")
        with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
            send(car)
        db.execute("PRAGMA user_version = 1")
    send(car)
    assert stored(rig.fleet) == ["run-1"]


def test_events_from_a_clock_that_reads_1970_get_their_true_time(rig, car, monkeypatch):
    def queue_in_1970(number, boot, minutes_ago):
        with outbox.opened(car) as box:
            uptime = box.now.uptime_ms - 60_000 * minutes_ago
            box.add(event(number), clock.Instant(boot or box.now.boot, uptime, None))

    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: 86.0)
        assert clock.instant(car.state()).time_ms is None
    queue_in_1970(1, None, 600)
    queue_in_1970(2, "an earlier boot", 600)
    send(car)
    found = stored(rig.fleet, "id, (received_ms - asked_ms) // 3600000, dated")
    assert found == [("run-1", 10, True), ("run-2", 0, False)]


def test_less_consent_cuts_back_what_waits(rig, car):
    assert json.loads(run("status", car.folder, "--json"))["consent"] == "none"
    run("consent", car.folder, "TEXT")
    queue(car, event(1, question="my secret", page=3, latency_ms=7))
    assert b"my secret" in on_disk(car)
    run("consent", car.folder, "metrics")
    assert b"my secret" not in on_disk(car)
    send(car)
    queue(car, event(2))
    run("consent", car.folder, "none")
    send(car)
    assert stored(rig.fleet, "id, question, page, latency_ms") == [("run-1", None, None, 7)]


def test_consent_is_lowered_even_if_the_outbox_is_damaged(car):
    run("consent", car.folder, "text")
    (car.folder / outbox.FILE).write_bytes(b"my secret" * 2000)
    run("consent", car.folder, "metrics")
    assert car.state().consent == "metrics" and b"my secret" not in on_disk(car)


def test_a_wipe_leaves_no_malformed_words_in_the_fleets_database(rig, car):
    def in_the_database():
        return b"my secret" in on_disk(rig.fleet)

    queue(car, event(1, question="my secret", page=-1))
    send(car)
    assert in_the_database()
    run("wipe", car.folder)
    wait_for(lambda: not in_the_database(), "the words to go")


def test_a_wipe_while_offline_reaches_the_fleet_later_and_spares_what_follows(rig, car, proxy):
    queue(car, event(1))
    send(car)
    queue(car, event(2, question="my secret"))
    cut_off(proxy)
    assert "will be told" in run("wipe", car.folder)
    assert b"my secret" not in on_disk(car)
    queue(car, event(3))
    proxy.behave()
    update(car)
    wait_for(lambda: stored(rig.fleet) == ["run-3"], "the server to erase")
    wait_for(lambda: len(list(rig.fleet.folder.rglob("*.parquet"))) == 1, "the file to go")
    assert parquet_on_disk(rig.fleet) == ["run-3"]
    assert not car.state().wiping


def test_a_wipe_counts_even_after_one_that_was_dated_far_ahead(rig, car, monkeypatch, tmp_path):
    image = Device(shutil.copytree(car.folder, tmp_path / "image"))
    with monkeypatch.context() as patch:
        patch.setattr(privacy, "time", type("Ahead", (), {"time": lambda: 4e9}))
        privacy.wipe(car)
    queue(car, event(1))
    send(car)
    assert "has been told" in run("wipe", image.folder)
    upkeep(rig.fleet)
    assert stored(rig.fleet) == []


def test_the_sender_catches_up_when_the_signal_returns(rig, car, proxy):
    cut_off(proxy)
    queue(car, event(1))
    with closing(Sender(car)) as sender:
        wait_for(lambda: proxy.paths, "a first try")
        proxy.behave()
        wait_for(lambda: stored(rig.fleet), "the event")
        queue(car, event(2))
        sender.wake()
        wait_for(lambda: len(stored(rig.fleet)) == 2, "the next event")
