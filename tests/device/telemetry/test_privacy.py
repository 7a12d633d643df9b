"""Lowering the consent, and wiping, on the device and at the fleet."""

import json
import shutil

import pytest
from support.events import event, parquet_on_disk, queue, stored
from support.fleet import update, wait_for
from typer.testing import CliRunner

from jumpseat.cli import app
from jumpseat.device.folder import OUTBOX_FILE, Device
from jumpseat.device.telemetry import privacy
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.fleet.events.compaction import run_compaction

pytestmark = pytest.mark.slow


def run(*arguments):
    result = CliRunner().invoke(app, ["device", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def send(device):
    send_events(device, make_transport(device))


def on_disk(device):
    return b"".join(path.read_bytes() for path in device.folder.glob("*.*"))


def cut_off(proxy):
    proxy.meddle = lambda *_: None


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
    (car.folder / OUTBOX_FILE).write_bytes(b"my secret" * 2000)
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
    run_compaction(rig.fleet)
    assert stored(rig.fleet) == []
