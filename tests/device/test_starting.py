"""A running guide on a device, rollbacks, and releases that carry the application."""

import json
import mmap
import subprocess
import sys

import pytest
from support.fleet import answer_of, text_of, tiny_bundle, update, validated, wheel
from support.programs import jumpseat

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.device import launcher
from jumpseat.device.release_watcher import ReleaseWatcher
from jumpseat.errors import JumpseatError, NotOffered
from jumpseat.fleet.releases import publishing


def fussy(bundle):
    if text_of(bundle) == "2":
        raise RuntimeError("no memory")
    return text_of(bundle)


def application(folder, version, main):
    return wheel(folder, version, {"jumpseat/__init__.py": "", "jumpseat/__main__.py": main})


def test_a_guide_moves_between_questions_and_its_files_stay_while_it_speaks(rig, car):
    guide = ReleaseWatcher(car.folder, text_of)
    assert not guide.claim_announcement()
    path = Bundle(car.bundle(car.state().active)).path(Part.PASSAGES)
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        for version in ("2", "3", "4"):
            rig.ship(version)
            update(car)
        assert (mapped[:], text_of(path.parent)) == (b"1", "1")
    assert (guide.current(), guide.claim_announcement(), guide.claim_announcement()) == (
        "4",
        True,
        False,
    )
    update(car)
    assert not path.exists()


@pytest.mark.parametrize("running", [False, True])
def test_a_release_that_later_fails_to_start_is_rolled_back_once(rig, car, running):
    guide = ReleaseWatcher(car.folder, fussy) if running else None
    number = rig.ship("2")
    update(car)
    guide = guide or ReleaseWatcher(car.folder, fussy)
    assert (guide.current(), guide.claim_announcement(), answer_of(car)) == ("1", False, "1")
    update(car)
    assert rig.view("rollout", number)["state"] == "halted"
    assert [entry["version"] for entry in rig.view("device", "car")["history"]] == ["1", "2", "1"]
    rig.roll_out("2")
    assert "no memory" in update(car).message


def test_a_fault_that_stops_both_releases_blames_neither(rig, car):
    rig.ship("2")
    update(car)
    with pytest.raises(JumpseatError, match="does not start"):
        ReleaseWatcher(car.folder, lambda bundle: 1 / 0)
    assert (answer_of(car), car.state().failed) == ("2", {})


def test_three_crashes_in_a_row_roll_back(rig, car):
    rig.ship("2")
    update(car)
    crash = (
        "import os, pathlib, sys; from jumpseat.device.release_watcher import ReleaseWatcher;"
        "ReleaseWatcher(pathlib.Path(sys.argv[1]), lambda bundle: os._exit(139))"
    )
    for _ in range(3):
        assert answer_of(car) == "2"
        assert subprocess.run([sys.executable, "-c", crash, car.folder]).returncode == 139
    assert ReleaseWatcher(car.folder, text_of).current() == "1"


def test_a_file_that_is_damaged_on_the_device_is_fetched_again(rig, car):
    rig.ship("2")
    update(car)
    files = Bundle(car.bundle(car.state().active))
    files.path(Part.PASSAGES).write_text("x")
    assert ReleaseWatcher(car.folder, text_of).current() == "1"
    update(car)
    assert answer_of(car) == "2"
    files.path(Part.EMBEDDER).write_text("both releases share this one")
    with pytest.raises(JumpseatError, match="damaged"):
        ReleaseWatcher(car.folder, text_of)
    update(car)
    assert answer_of(car) == "2"


def test_the_launcher_runs_a_releases_application_and_rolls_it_back(rig, car):
    good = application(rig.folder, "8", "import sys; print('application 8', sys.argv[1:3])")
    rig.ship("2", wheels=[good])
    update(car)
    rig.ship("3", wheels=[application(rig.folder, "9", "raise ImportError('no such library')")])
    update(car)
    assert len(list(car.applications.iterdir())) == 2
    assert jumpseat("device", "update", car.folder).stdout == "application 8 ['device', 'update']\n"
    assert answer_of(car) == "2"
    assert "no such library" in car.state().problem


def test_a_guide_stays_on_its_release_until_it_can_restart_in_the_new_application(rig, car):
    guide = ReleaseWatcher(car.folder, text_of)
    rig.ship("2", wheels=[application(rig.folder, "8", "")])
    update(car)
    assert (guide.current(), guide.needs_restart) == ("1", True)


def test_a_bundle_that_needs_a_newer_application_must_carry_one(rig, car):
    path = tiny_bundle(rig.folder / "new", "new") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"oldest_application": "10.0"}))
    bundle = validated(path.parent)

    def ship(version, *wheels):
        publishing.publish(rig.fleet, bundle, version, "ann", wheels)
        rig.roll_out(version)
        return update(car).message

    assert "needs Jumpseat 10.0" in ship("2")
    with pytest.raises(JumpseatError, match=r"needs Jumpseat 10\.0"):
        ship("3", wheel(rig.folder, "9.0", {}))
    assert "no wheel" in ship("4", wheel(rig.folder, "10.0", {}, "py3-none-win_amd64"))
    assert "is active" in ship("5", wheel(rig.folder, "10.0", {}))


def test_what_a_later_application_stored_survives_and_a_newer_format_is_refused(rig, car):
    path = car.folder / "state.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": [1]}))
    rig.ship("2")
    update(car)
    assert json.loads(path.read_text())["later"] == [1]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        car.state()


@pytest.mark.parametrize("fault", [NotOffered("no voice"), MemoryError()])
def test_a_fault_of_the_caller_is_not_held_against_the_release(rig, car, fault):
    def load(bundle):
        if text_of(bundle) == "2":
            raise fault
        return text_of(bundle)

    guide = ReleaseWatcher(car.folder, load)
    rig.ship("2")
    update(car)
    assert guide.current() == "1"
    if isinstance(fault, NotOffered):
        with pytest.raises(NotOffered):
            ReleaseWatcher(car.folder, load)
    assert (answer_of(car), car.state().failed) == ("2", {})


@pytest.mark.parametrize("previous_starts", [False, True])
def test_across_applications_blame_waits_for_the_previous_release(
    rig, car, monkeypatch, previous_starts
):
    def become(words):
        options = (words[at + 1] for at, word in enumerate(words) if word == "-X")
        monkeypatch.setattr(sys, "_xoptions", dict(option.split("=", 1) for option in options))
        raise SystemExit

    rig.ship("2", wheels=[application(rig.folder, "8", "")])
    update(car)
    monkeypatch.setattr(launcher, "_exec", become)
    for start in (lambda: launcher.enter(car.folder), lambda: ReleaseWatcher(car.folder, fussy)):
        with pytest.raises(SystemExit):
            start()
    launcher.enter(car.folder)
    if previous_starts:
        assert ReleaseWatcher(car.folder, fussy).current() == "1"
        assert "no memory" in car.state().failed.popitem()[1]
    else:
        with pytest.raises(JumpseatError, match="does not start"):
            ReleaseWatcher(car.folder, lambda bundle: 1 / 0)
        assert (answer_of(car), car.state().failed) == ("2", {})


def test_starts_that_are_cut_do_not_count_once_a_release_has_started(rig, car):
    def cut(bundle):
        counted.append((bundle / "starts").stat().st_size)

    counted = []
    rig.ship("2")
    update(car)
    for _ in range(2):
        ReleaseWatcher(car.folder, cut)
    assert counted == [1, 0]


@pytest.mark.parametrize("ending", ["1 / 0", "os.kill(os.getpid(), 11)", "sys.exit(1)"])
def test_the_installed_updater_takes_over_from_one_that_crashes(rig, car, ending):
    main = f"import os, sys\nif 'update' in sys.argv: {ending}"
    rig.ship("2", wheels=[application(rig.folder, "8", main)])
    update(car)
    done = jumpseat("device", "update", car.folder)
    expected = (1, False) if "exit" in ending else (0, True)
    assert (done.returncode, "Release 2 is active" in done.stdout) == expected


def test_an_application_that_hangs_is_rolled_back(rig, car, monkeypatch):
    rig.ship("2", wheels=[application(rig.folder, "8", "import signal; signal.pause()")])
    update(car)
    monkeypatch.setattr(launcher, "_START_SECONDS", 0.1)
    launcher.enter(car.folder)
    assert (answer_of(car), "did not start" in car.state().problem) == ("1", True)


def test_an_application_that_is_damaged_on_the_device_is_unpacked_again(rig, car):
    rig.ship("2", wheels=[application(rig.folder, "8", "pass")])
    update(car)
    main = car.application(car.state().active) / "jumpseat" / "__main__.py"
    main.write_text("pas(")
    launcher.enter(car.folder)
    assert (answer_of(car), car.state().failed) == ("1", {})
    update(car)
    assert (answer_of(car), main.read_text()) == ("2", "pass")
    assert len(list(car.applications.iterdir())) == 1


def test_a_wheel_that_is_renamed_or_damaged_is_refused(rig, car, monkeypatch):
    path = application(rig.folder, "9", "print('whole')")
    copy = path.with_stem(f"{path.stem} (1)")
    copy.write_bytes(path.read_bytes())
    with pytest.raises(JumpseatError, match=r"renamed|not a wheel"):
        rig.publish("2", wheels=[copy])
    path.write_bytes(path.read_bytes().replace(b"whole", b"holed"))
    with pytest.raises(JumpseatError, match="damaged"):
        rig.publish("2", wheels=[path])
    monkeypatch.setattr(publishing, "_application", lambda *_: "9")
    rig.ship("2", wheels=[path])
    assert "cannot be unpacked" in update(car).message
