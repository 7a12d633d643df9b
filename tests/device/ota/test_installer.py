"""Sticks, groups and rollouts that overtake one another."""

import pytest
from support.fleet import answer_of, healthy_unless_bad, update

from jumpseat.device.ota import preflight, updater
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.releases import usb_export

pytestmark = pytest.mark.slow


def exported(rig, version):
    usb_export.export(rig.fleet, version, rig.folder / f"stick-{version}", "ann")
    return rig.folder / f"stick-{version}"


def install(car, stick):
    return updater.update_from_usb(car, stick, healthy_unless_bad)


def staged(car):
    hook = car.folder / preflight.HOOK
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o700)
    assert update(car).status == "IN_PROGRESS"
    hook.unlink()


def test_a_job_that_a_stick_has_overtaken_is_no_failure(rig):
    car = rig.enroll()
    number = rig.ship("1")
    rig.publish("2")
    install(car, exported(rig, "2"))
    assert update(car).message.startswith("Superseded")
    assert rig.view("rollout", number)["devices"] == {"superseded": 1}
    assert update(rig.enroll("new")).status == "SUCCEEDED"


def test_a_device_that_is_enrolled_again_during_a_pause_halts_nothing(rig, car):
    rig.ship("2")
    update(car)
    rig.control("pause")
    credentials.revoke(rig.fleet, "car", "ann")
    assert update(rig.enroll()).message.startswith("Superseded")
    assert (answer_of(car), rig.view("rollout", 1)["state"]) == ("2", "finished")


def test_a_return_for_one_group_leaves_the_order_of_another(rig):
    a, b = rig.enroll("a", group="a"), rig.enroll("b", group="b")
    rig.ship("1")
    second = rig.ship("2")
    update(b)
    rig.control("pause", second)
    late = rig.enroll("late", group="a")
    rig.roll_out("1", groups=["b"])
    update(b), update(late)
    assert answer_of(late) == "1"
    rig.control("resume", second)
    update(a), update(late)
    assert [answer_of(car) for car in (a, late, b)] == ["2", "2", "1"]


def test_a_stick_installs_under_the_newer_metadata_that_the_device_has(rig, car):
    rig.publish("2")
    stick = exported(rig, "2")
    rig.roll_out("2")
    staged(car)
    assert install(car, stick).status == "SUCCEEDED"


def test_a_stick_that_is_refused_leaves_the_incoming_release(rig, car):
    old = exported(rig, "1")
    rig.ship("2")
    update(car)
    rig.ship("3")
    staged(car)
    assert "has not returned to it" in install(car, old).message
    (old / "release.json").write_bytes(b" " * 100_000)
    with pytest.raises(JumpseatError, match="longer than"):
        install(car, old)
    assert (car.state().incoming.version, car.state().staged) == ("3", True)


def test_a_staged_release_outlasts_a_pause_but_not_a_cancel(rig, car):
    rig.ship("2")
    staged(car)
    for action, kept in (("pause", True), ("cancel", False)):
        rig.control(action)
        update(car)
        assert (bool(car.state().incoming), car.state().staged) == (kept, kept)
        assert len(list(car.releases.iterdir())) == 1 + kept
