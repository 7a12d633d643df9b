"""A running guide follows the active release, and rolls back one that does not start."""

import mmap
import subprocess
import sys

import pytest
from support.fleet import answer_of, text_of, update, wheel

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.device.release_watcher import ReleaseWatcher
from jumpseat.errors import JumpseatError, UnsupportedFeatureError

pytestmark = pytest.mark.slow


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


def test_a_guide_stays_on_its_release_until_it_can_restart_in_the_new_application(rig, car):
    guide = ReleaseWatcher(car.folder, text_of)
    rig.ship("2", wheels=[application(rig.folder, "8", "")])
    update(car)
    assert (guide.current(), guide.needs_restart) == ("1", True)


@pytest.mark.parametrize("fault", [UnsupportedFeatureError("no voice"), MemoryError()])
def test_a_fault_of_the_caller_is_not_held_against_the_release(rig, car, fault):
    def load(bundle):
        if text_of(bundle) == "2":
            raise fault
        return text_of(bundle)

    guide = ReleaseWatcher(car.folder, load)
    rig.ship("2")
    update(car)
    assert guide.current() == "1"
    if isinstance(fault, UnsupportedFeatureError):
        with pytest.raises(UnsupportedFeatureError):
            ReleaseWatcher(car.folder, load)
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
