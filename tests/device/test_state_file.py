"""A device whose state is damaged, or whose disk is full."""

import json
import random
import resource
import subprocess

import pytest
from support.events import event, queue, stored
from support.fleet import answer_of, text_of, update, wait_for, wheel
from support.programs import command

from jumpseat.device import launcher
from jumpseat.device.folder import OUTBOX_FILE, Device
from jumpseat.device.release_watcher import ReleaseWatcher
from jumpseat.device.telemetry import privacy
from jumpseat.protocol.events import Consent

pytestmark = pytest.mark.slow


def ask(car):
    guide = ReleaseWatcher(car.folder, text_of)
    guide.close()
    return guide.loaded


def run_on_full_disk(*arguments):
    """No file may grow, so each write of data fails."""
    done = subprocess.run(
        command("device", *arguments),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_any_damage_is_mended_and_costs_the_consent(rig, car):
    for version in ("2", "bad"):
        rig.ship(version)
        update(car)
    privacy.set_consent(car, Consent.TEXT)
    privacy.wipe(car)
    path, before = car.folder / "state.json", car.state()
    whole, chance = path.read_bytes(), random.Random(21)
    fields = json.loads(whole)
    wrong_types = (fields | {name: [0]} for name in ("active", "failed", "era", "time_floor"))
    damaged = [whole[: chance.randrange(len(whole) - 1)] for _ in range(10)]
    damaged += [b"", b"{}", b"[]", bytes(len(whole)), chance.randbytes(500), None]
    for content in damaged + [json.dumps(one).encode() for one in wrong_types]:
        privacy.set_consent(car, Consent.TEXT)
        queue(car, event(1))
        path.unlink() if content is None else path.write_bytes(content)
        assert (ask(car), car.state().consent) == ("2", "none")
        launcher.enter(car.folder)
        mended = json.loads(path.read_text())
        for name in ("active", "previous", "failed", "era", "wiping"):
            assert mended[name] == before.to_json()[name]
        assert (mended["consent"], (car.folder / OUTBOX_FILE).exists()) == ("none", False)


def test_with_no_spare_the_release_that_started_last_answers_until_the_fleet_names_it(rig, car):
    ask(car)
    rig.ship("2", wheels=[wheel(rig.folder, "9", {"jumpseat/__init__.py": ""})])
    update(car)
    before = car.state().active
    (car.bundle(before) / "started").touch()
    rig.ship("3")
    update(car, health=lambda *_: rig.control("cancel"))
    rig.roll_out("2")
    for path in car.folder.glob("state*.json"):
        path.write_bytes(b"{")
    assert len(list(car.releases.iterdir())) == 3
    assert (answer_of(car), car.state().active.application) == ("2", before.application)
    update(car)
    assert car.state().active.version == "2"


def test_damaged_credentials_leave_the_guide_answering(car):
    (car.folder / "device.json").write_bytes(b"{")
    assert ask(Device(car.folder)) == "1"


def test_damaged_metadata_is_fetched_again(rig, car):
    for path in (car.folder / "trust").rglob("*.json"):
        path.write_bytes(path.read_bytes()[:99])
    rig.ship("2")
    assert update(car).status == "SUCCEEDED"


def test_on_a_full_disk_consent_is_withdrawn_and_a_wipe_reaches_the_fleet(rig, car, proxy):
    privacy.set_consent(car, Consent.TEXT)
    queue(car, event(1))
    update(car)
    queue(car, event(2))
    for level in ("metrics", "none"):
        run_on_full_disk("consent", car.folder, level)
        assert car.state().consent == level
    assert not (car.folder / OUTBOX_FILE).exists()
    assert "has been told" in run_on_full_disk("wipe", car.folder)
    wait_for(lambda: not stored(rig.fleet), "the server to erase")
    proxy.meddle = lambda *_: None
    assert "will be told" in run_on_full_disk("wipe", car.folder)
    launcher.enter(car.folder)
    written = json.loads((car.folder / "state.json").read_text())
    assert (written["consent"], written["wiping"], ask(car)) == ("none", True, "1")
    privacy.set_consent(car, Consent.METRICS)
    assert car.state().consent == "metrics"
