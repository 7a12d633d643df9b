"""Wherever an update dies, the device answers from one whole release, and then finishes."""

import random
import time
from itertools import count

import pytest
from support.cuts import died_updating
from support.fleet import answer_of, update, wheel

from jumpseat.bundle.manifest import Part

pytestmark = pytest.mark.slow


def ship(rig, number):
    """A release with a new model and a new application, both of which name it."""
    model = {Part.LANGUAGE_MODEL: random.Random(number).randbytes(600_000)}
    files = {"jumpseat/__init__.py": str(number)}
    return rig.ship(str(number), parts=model, wheels=[wheel(rig.folder, "9", files)])


def whole_release(car):
    answer = answer_of(car)
    application = car.application(car.state().active)
    assert (application / "jumpseat" / "__init__.py").read_text() == answer
    return int(answer)


def assert_recovers(rig, car, number, rollout):
    survivor = whole_release(car)
    assert survivor in (number - 1, number)
    update(car)
    assert whole_release(car) == number
    assert rig.view("rollout", rollout)["devices"] == {"succeeded": 1}
    assert len([*car.releases.iterdir(), *car.applications.iterdir()]) == 4
    assert not [*car.folder.rglob("*.part"), *car.folder.rglob("*.partial")]
    return survivor


@pytest.fixture
def car(rig, monkeypatch):
    monkeypatch.setattr(
        "jumpseat.fleet.transport.jobs_api.RateLimiter.take", lambda *_: True
    )  # many updates
    car = rig.enroll()
    for number in (0, 1):
        ship(rig, number)
        update(car)
    return car


@pytest.mark.parametrize("stride", [13, pytest.param(1, marks=pytest.mark.long)])
def test_a_cut_at_each_step_that_writes(rig, car, stride):
    switched = set()
    for number, step in enumerate(count(1, stride), 2):
        rollout = ship(rig, number)
        if not died_updating(car.folder, at_write=step):
            break
        switched.add(assert_recovers(rig, car, number, rollout) == number)
    assert switched == {False, True}


@pytest.mark.parametrize("kills", [5, pytest.param(200, marks=pytest.mark.long)])
def test_a_kill_at_random_moments(rig, car, kills):
    moments, longest = random.Random(8), 1.0
    for number in count(2):
        rollout, start = ship(rig, number), time.monotonic()
        if died_updating(car.folder, after_seconds=moments.uniform(0.001, longest)):
            kills, longest = kills - 1, longest * 1.03  # so that kills keep reaching the last steps
        else:
            longest = min(longest, time.monotonic() - start)
        assert_recovers(rig, car, number, rollout)
        if not kills:
            break
