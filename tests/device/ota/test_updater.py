"""Updates that go well, and the faults of a vehicle's life."""

import json
import os
import random
import shutil
import time
from dataclasses import replace

import pytest
from support.fleet import (
    Reply,
    answer_of,
    healthy_unless_bad,
    text_of,
    tiny_bundle,
    update,
    validated,
)

from jumpseat.bundle.manifest import Part, PartSeries
from jumpseat.device.folder import Device
from jumpseat.device.ota import preflight, updater
from jumpseat.device.release_watcher import ReleaseWatcher
from jumpseat.device.transport import base, https
from jumpseat.errors import JumpseatError
from jumpseat.fleet.maintenance import run_maintenance
from jumpseat.fleet.releases import publishing, usb_export
from jumpseat.protocol.release import to_blob

pytestmark = pytest.mark.slow

MODEL = random.Random(1).randbytes(1_000_000)
WITH_MODEL = {Part.LANGUAGE_MODEL: MODEL}
MODEL_PATH = to_blob(MODEL).name
DAY = 24 * 3600


def set_clock(monkeypatch, seconds):
    monkeypatch.setattr(time, "time", lambda: seconds)


def test_a_device_takes_each_release_and_the_fleet_knows_when(rig, car):
    number = rig.ship("2")
    assert update(car).status == "SUCCEEDED"
    assert answer_of(car) == "2"
    assert update(car).status is None
    assert rig.view("rollout", number)["state"] == "finished"
    history = rig.view("device", "car")["history"]
    assert [entry["version"] for entry in history] == ["1", "2"]
    assert all(entry["since"] for entry in history)


def test_a_correction_among_a_thousand_answers_costs_little(rig, car, proxy):
    def answers(corrected):
        parts = {
            PartSeries.APPROVED.member(f"{n:012x}"): b"answer %d" % (n % 20) for n in range(1000)
        }
        parts |= {
            PartSeries.SPEECH.member(f"{n:012x}"): b"sound %d" % (n % 20) for n in range(1000)
        }
        parts[PartSeries.APPROVED.member(f"{500:012x}")] = corrected
        parts[PartSeries.SPEECH.member(corrected.hex())] = corrected.ljust(30_000)
        return parts | WITH_MODEL

    rig.ship("2", "same", answers(b"wrong"))
    update(car)
    rig.ship("3", "same", answers(b"right"))
    proxy.bytes = 0
    assert update(car).status == "SUCCEEDED"
    assert (car.bundle(car.state().active) / "manifest.json").stat().st_size > 300_000
    print(f"The correction cost {proxy.bytes:,} bytes")
    assert 30_000 < proxy.bytes < 120_000


def test_a_new_model_costs_only_its_own_size(rig, car, proxy):
    rig.ship("2", parts=WITH_MODEL)
    update(car)
    rig.ship("3", "2", WITH_MODEL | {Part.RERANKER: MODEL[:300_000]})
    proxy.bytes = 0
    update(car)
    assert 300_000 < proxy.bytes < 320_000


def test_a_bundle_of_format_1_installs(rig, car):
    path = tiny_bundle(rig.folder / "old", "old") / "manifest.json"
    fields = json.loads(path.read_text()) | {"version": 1}
    del fields["oldest_application"]
    path.write_text(json.dumps(fields, indent=2))
    publishing.publish(rig.fleet, validated(path.parent), "old", "ann")
    rig.roll_out("old")
    update(car)
    assert answer_of(car) == "old"


def test_a_cut_download_resumes(rig, car, proxy):
    rig.ship("2", parts=WITH_MODEL)
    cuts = iter([300_000, 300_000, 0, 0, 0])
    proxy.change(MODEL_PATH, lambda reply: replace(reply, cut_after=next(cuts)))
    with pytest.raises(JumpseatError, match="No connection"):
        update(car)
    assert answer_of(car) == "1"
    proxy.behave()
    assert update(car, timer=True).status == "SUCCEEDED"
    assert proxy.bytes < len(MODEL) + 40_000


def test_a_server_that_ignores_range_means_a_clean_restart(rig, car, proxy):
    rig.ship("2", parts=WITH_MODEL)
    cuts = iter([400_000, None])

    def meddle(path, headers, forward):
        headers.pop("Range", None)
        return replace(forward(), cut_after=next(cuts)) if MODEL_PATH in path else forward()

    proxy.meddle = meddle
    assert update(car).status == "SUCCEEDED"
    assert answer_of(car) == "2"


def test_an_expired_address_is_asked_for_again(rig, car, proxy):
    rig.ship("2", parts=WITH_MODEL)
    addresses, offsets = iter(["first", "expired", "fresh"]), []

    def meddle(path, headers, forward):
        if MODEL_PATH in path:
            return Reply(307, {"location": f"{proxy.url}/storage/{next(addresses)}"}, b"")
        if not path.startswith("/storage"):
            return forward()
        assert "Authorization" not in headers
        offsets.append(headers.get("Range"))
        rest = Reply(206, {"content-range": "bytes 1000-999999/1000000"}, MODEL[1000:])
        replies = {"first": Reply(200, {}, MODEL, 1000), "expired": Reply(403, {}, b"")}
        return replies.get(path.rpartition("/")[2], rest)

    proxy.meddle = meddle
    assert update(car).status == "SUCCEEDED"
    assert offsets == [None, "bytes=1000-", "bytes=1000-"]


def test_a_part_that_was_spoiled_on_the_disk_is_fetched_afresh(rig, car, proxy):
    rig.ship("2", parts=WITH_MODEL)
    cuts = iter([1000, 0, 0, 0])
    proxy.change(MODEL_PATH, lambda reply: replace(reply, cut_after=next(cuts)))
    with pytest.raises(JumpseatError):
        update(car)
    next(car.releases.glob("*/language_model*.part")).write_bytes(bytes(1000))
    proxy.behave()
    assert update(car).status == "SUCCEEDED"


def test_a_file_that_is_gone_means_backoff_and_then_giving_up(rig, car, proxy, monkeypatch):
    number = rig.ship("2", parts=WITH_MODEL)
    rig.fleet.store.locate(MODEL_PATH).unlink()
    waits = []
    for _ in range(9):
        with pytest.raises(JumpseatError, match="no longer has"):
            update(car, timer=True)
        proxy.paths = []
        assert "Backing off" in update(car, timer=True).message
        assert not proxy.paths
        waits.append(car.state().not_before - time.time())
        set_clock(monkeypatch, car.state().not_before)
    assert waits[0] < waits[2] < waits[4] < waits[8] <= DAY
    assert update(car, timer=True).status == "FAILED"
    assert rig.view("rollout", number)["devices"] == {"failed": 1}
    assert len(list(car.releases.iterdir())) == 1


def test_a_file_that_keeps_failing_has_a_byte_budget(rig, car, proxy, monkeypatch):
    rig.ship("2", parts=WITH_MODEL)
    rig.fleet.store.locate(MODEL_PATH).write_bytes(MODEL[::-1])
    with pytest.raises(JumpseatError, match="signed hash"):
        update(car, timer=True)
    set_clock(monkeypatch, car.state().not_before)
    assert update(car, timer=True).status == "FAILED"
    assert proxy.bytes < 2.1 * len(MODEL)


def test_a_run_by_hand_ignores_backoff_and_publishing_again_mends_the_store(rig, car):
    rig.ship("2", parts=WITH_MODEL)
    rig.fleet.store.locate(MODEL_PATH).write_bytes(MODEL[::-1])
    for _ in range(3):
        with pytest.raises(JumpseatError):
            update(car)
    rig.publish("2", parts=WITH_MODEL)
    assert update(car).status == "SUCCEEDED"


def test_a_failed_health_check_is_remembered_under_any_version(rig, car, proxy):
    number = rig.ship("2", "bad")
    assert update(car).status == "FAILED"
    assert rig.view("rollout", number)["state"] == "halted"
    assert "bad things" in rig.view("device", "car")["jobs"][-1]["details"]["reason"]
    rig.ship("3", "bad")
    assert update(car, health=pytest.fail).status == "REJECTED"
    assert answer_of(car) == "1"


def test_a_health_check_that_is_killed_counts_only_the_third_time(rig, car):
    def killed(*_):
        raise preflight.HealthCheckInterrupted("killed")

    rig.ship("2")
    for _ in range(2):
        with pytest.raises(JumpseatError, match="killed"):
            update(car, health=killed)
        assert not car.state().failed
    assert update(car, health=killed).status == "FAILED"


def test_releases_do_not_pile_up_and_no_temporary_folder_is_used(rig, car, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(rig.folder / "absent"))
    for version in ("2", "bad3", "bad4", "5", "bad6"):
        rig.ship(version)
        update(car)
    assert sorted(map(text_of, car.releases.iterdir())) == ["2", "5"]


def test_space_is_checked_before_the_download(rig, car, proxy, monkeypatch):
    rig.ship("2", parts=WITH_MODEL)
    usage = shutil.disk_usage(car.folder)._replace(free=17_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(JumpseatError, match=r"needs 18 MB .* 17 MB is free"):
        update(car)
    assert proxy.bytes < 30_000
    assert "MB is free" in rig.view("device", "car")["problem"]


@pytest.mark.parametrize("arrived", [False, True])
def test_with_no_signal_after_an_update_the_report_waits(rig, car, proxy, arrived):
    def lose_signal(path, _, forward):
        return (arrived and forward() and None) if path.endswith("update") else forward()

    number, proxy.meddle = rig.ship("2"), lose_signal
    assert update(car).status == "SUCCEEDED"
    assert (answer_of(car), len(car.state().reports)) == ("2", 1)
    proxy.behave()
    assert update(car).status is None
    assert not car.state().reports
    assert rig.view("rollout", number)["devices"] == {"succeeded": 1}


def test_the_hook_holds_back_the_switch_but_not_the_download(rig, car, proxy):
    hook = car.folder / preflight.HOOK
    hook.write_text('#!/bin/sh\necho "not parked for $1"; exit 1\n')
    rig.ship("2", parts=WITH_MODEL)
    assert "cannot be run" in update(car, health=pytest.fail).message
    hook.chmod(0o700)
    assert "not parked for 2" in update(car, health=pytest.fail).message
    assert (answer_of(car), car.state().staged) == ("1", True)
    hook.write_text("#!/bin/sh\n")
    proxy.bytes = 0
    assert update(car).status == "SUCCEEDED"
    assert proxy.bytes < 20_000


def test_a_rollout_that_is_paused_during_the_download_is_not_switched_to(rig, car):
    rig.ship("2")
    assert "paused" in update(car, health=lambda *_: rig.control("pause")).message
    assert answer_of(car) == "1"
    rig.control("resume")
    assert update(car).status == "SUCCEEDED"


def refusal(code):
    return Reply(400, {}, json.dumps({"code": code}).encode())


@pytest.mark.parametrize(
    "reply", [None, refusal("RequestThrottled"), Reply(503, {}, b""), Reply(200, {}, b"<html>")]
)
def test_a_release_whose_job_cannot_be_confirmed_waits(rig, car, proxy, monkeypatch, reply):
    def halt_unheard(*_):
        rig.control("pause")
        proxy.meddle = lambda *_: reply

    monkeypatch.setattr(base, "_FIRST_BUSY_SECONDS", 0)
    rig.ship("2", parts=WITH_MODEL)
    assert "waits for the fleet to confirm" in update(car, health=halt_unheard).message
    proxy.behave()
    update(car)
    assert (answer_of(car), car.state().staged) == ("1", True)
    rig.control("resume")
    proxy.bytes = 0
    assert (update(car, timer=True).status, proxy.bytes < 20_000) == ("SUCCEEDED", True)


def test_a_busy_fleet_is_asked_again_and_is_no_setback(rig, car, proxy, monkeypatch):
    monkeypatch.setattr(base, "_FIRST_BUSY_SECONDS", 0)
    rig.ship("2")
    refusals = iter([refusal("RequestThrottled")] * 5)
    proxy.meddle = lambda path, _, forward: ("jobs" in path and next(refusals, None)) or forward()
    with pytest.raises(JumpseatError, match="RequestThrottled"):
        update(car, timer=True)
    assert update(car, timer=True).status == "SUCCEEDED"


def test_a_release_with_no_voice_does_not_replace_one_that_speaks(rig, car):
    rig.ship("2", parts={Part.VOICE: b"voice", Part.VOICE_SETTINGS: b"{}"})
    update(car)
    number = rig.ship("3")
    assert "no voice" in update(car).message
    assert (answer_of(car), rig.view("rollout", number)["state"]) == ("2", "halted")
    rig.roll_out("1")
    assert update(car).status == "SUCCEEDED"


def test_a_return_to_the_previous_release_fetches_no_files(rig, car, proxy):
    rig.ship("2", parts=WITH_MODEL)
    update(car)
    rig.ship("3")
    update(car)
    rig.roll_out("2")
    proxy.bytes = 0
    update(car)
    assert (answer_of(car), proxy.bytes < 20_000) == ("2", True)


def test_a_device_that_is_restored_from_an_image_gets_its_job_again(rig, car):
    image = Device(shutil.copytree(car.folder, rig.folder / "image"))
    number = rig.ship("2")
    update(car)
    assert (update(image).status, answer_of(image)) == ("SUCCEEDED", "2")
    assert rig.view("rollout", number)["devices"] == {"succeeded": 1}


def test_a_download_that_only_drips_ends_the_pass(rig, car, proxy, monkeypatch):
    def drip():
        while True:
            yield b"."
            time.sleep(0.05)

    def slowed(reply):
        monkeypatch.setattr(https, "_TIMEOUT_SECONDS", 0.2)
        return replace(reply, body=drip())

    rig.ship("2", parts=WITH_MODEL)
    proxy.change(MODEL_PATH, slowed)
    with pytest.raises(JumpseatError, match="too slow"):
        update(car)


def test_another_user_may_ask_but_not_update(rig, car, monkeypatch):
    rig.ship("2")
    monkeypatch.setattr(os, "geteuid", lambda: car.folder.stat().st_uid + 1)
    with pytest.raises(PermissionError, match="Only its owner"):
        update(car)
    assert ReleaseWatcher(car.folder, text_of).current() == "1"


def test_one_update_runs_at_a_time(rig, car):
    def second(*_):
        with pytest.raises(JumpseatError, match="Another update"):
            update(car)

    rig.ship("2")
    assert update(car, health=second).status == "SUCCEEDED"


def test_a_clock_at_1970_is_unknown_and_the_floor_stands_in(rig, car, monkeypatch):
    def from_stick(name):
        return updater.update_from_usb(car, rig.folder / name, healthy_unless_bad)

    now = time.time()
    for version in ("2", "3"):
        rig.publish(version)
        usb_export.export(rig.fleet, version, rig.folder / version, "ann")
    set_clock(monkeypatch, 60)
    assert not car.state().knows_time(time.time())
    assert from_stick("2").status == "SUCCEEDED"
    assert (car.state().since, car.state().time_floor > now - 60) == (None, True)
    with car.edit_state() as state:
        state.time_floor = now + 31 * DAY
    with pytest.raises(JumpseatError, match="out of date"):
        from_stick("3")


def test_a_clock_that_jumps_ahead_does_not_stick(rig, car, monkeypatch):
    rig.ship("2")
    with monkeypatch.context() as patch:
        set_clock(patch, time.time() + 5000 * DAY)
        with pytest.raises(JumpseatError, match="clock"):
            update(car)
    assert update(car, timer=True).status == "SUCCEEDED"


def test_expiry_blocks_updates_but_not_answers_until_the_server_signs(rig, car, monkeypatch):
    rig.ship("2")
    set_clock(monkeypatch, time.time() + 31 * DAY)
    with pytest.raises(JumpseatError, match="out of date"):
        update(car)
    assert ReleaseWatcher(car.folder, text_of).current() == "1"
    run_maintenance(rig.fleet)
    assert update(car).status == "SUCCEEDED"


def test_a_parked_device_catches_up_over_key_rotations_with_the_root_offline(rig, car, monkeypatch):
    safe, newer = rig.folder / "safe.pem", rig.folder / "newer.pem"
    (rig.fleet.keys / "root.pem").rename(safe)
    with pytest.raises(JumpseatError, match="--root-key"):
        publishing.rotate_keys(rig.fleet, None, None, "ann")
    publishing.rotate_keys(rig.fleet, safe, newer, "ann")
    with pytest.raises(JumpseatError, match="not this fleet's current root key"):
        publishing.rotate_keys(rig.fleet, safe, None, "ann")
    assert publishing.rotate_keys(rig.fleet, newer, None, "ann") == 3
    set_clock(monkeypatch, time.time() + 200 * DAY)
    rig.ship("2")
    assert update(car).status == "SUCCEEDED"


def test_a_stick_installs_the_same_release_with_no_network(rig, car, proxy):
    rig.publish("2", parts=WITH_MODEL)
    stick = rig.folder / "stick"
    usb_export.export(rig.fleet, "2", stick, "ann")
    (stick / MODEL_PATH).write_bytes(MODEL[::-1])
    with pytest.raises(JumpseatError, match="signed hash"):
        updater.update_from_usb(car, stick, healthy_unless_bad)
    usb_export.export(rig.fleet, "2", stick, "ann")
    assert updater.update_from_usb(car, stick, healthy_unless_bad).status == "SUCCEEDED"
    assert (answer_of(car), proxy.paths) == ("2", [])
    update(car)
    assert rig.view("device", "car")["version"] == "2"


def test_everything_is_on_the_disk_before_the_switch(rig, car, monkeypatch):
    synced, fsync = [], os.fsync

    def recording(descriptor):
        fsync(descriptor)
        synced.append((os.fstat(descriptor).st_ino, car.state().active.version))

    rig.ship("2", parts=WITH_MODEL)
    monkeypatch.setattr(os, "fsync", recording)
    update(car)
    slot = car.bundle(car.state().active)
    fresh = [path for path in slot.iterdir() if path.stat().st_nlink == 1]
    assert len(fresh) == 3
    for path in (*fresh, slot, car.releases):
        assert (path.stat().st_ino, "1") in synced
    assert next(inode for inode, version in synced if version == "2") == car.folder.stat().st_ino
