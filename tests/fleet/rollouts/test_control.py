import json
import random
import time
from collections import Counter

import pytest

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.maintenance import run_maintenance
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage import tables
from jumpseat.fleet.transport.jobs_api import JobsApi


def add_devices(rig, names, group=None, hardware=None):
    with rig.fleet.database.writing() as db:
        for name in names:
            credentials.add_device(db, name, group, hardware, None)
    return names


def send(rig, name, operation, **message):
    return JobsApi(rig.fleet.database).handle_job(name, operation, json.dumps(message).encode())


def take_job(rig, name, status=None):
    """The release that the device is offered. It reports `status`."""
    job = send(rig, name, "start-next").get("execution")
    if job and status:
        send(rig, name, f"{job['jobId']}/update", status=status)
    return job and job["jobDocument"]["release"]


def list_offered(rig, names):
    return [name for name in names if take_job(rig, name)]


@pytest.fixture
def cars(rig):
    rig.publish("1")
    rig.publish("2")
    return add_devices(rig, [f"car{n}" for n in range(40)])


def test_stages_open_as_the_earlier_ones_finish(rig, cars):
    number = rig.roll_out("1", stages=[5, 25, 100])
    for size in (2, 8, 30):
        stage = list_offered(rig, cars)
        assert len(stage) == size
        for name in stage[: -1 if size == 8 else None]:  # a parked car holds nobody up
            take_job(rig, name, "SUCCEEDED")
        cars = [name for name in cars if name not in stage]
    assert rig.view("rollout", number)["devices"] == {"succeeded": 39, "in_progress": 1}


def test_a_bad_release_halts_at_its_first_stage_until_it_is_resumed(rig, cars):
    number = rig.roll_out("2", stages=[50, 100])
    assert sum(bool(take_job(rig, name, "FAILED")) for name in cars) == 3
    assert rig.view("rollout", number)["devices"] == {"failed": 3, "queued": 17, "waiting": 20}
    assert rig.view("log")[-1]["action"] == "halt"
    rig.control("resume")
    assert len(list_offered(rig, cars)) == 17


def test_a_stage_soaks(rig, cars, monkeypatch):
    rig.roll_out("1", stages=[5, 100], soak_minutes=60)
    assert sum(bool(take_job(rig, name, "SUCCEEDED")) for name in cars) == 2
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    run_maintenance(rig.fleet)
    assert len(list_offered(rig, cars)) == 38


def test_pause_advance_and_cancel(rig, cars):
    rig.roll_out("1", stages=[10, 100])
    for action, reached in (("pause", 0), ("resume", 4), ("advance", 40), ("cancel", 0)):
        rig.control(action)
        assert len(list_offered(rig, cars)) == reached
    with pytest.raises(JumpseatError, match="canceled"):
        rig.control("resume")


def test_groups_and_hardware_narrow_and_new_devices_get_what_their_like_have(rig, cars):
    (
        add_devices(rig, ["a5"], "a", "pi5"),
        add_devices(rig, ["a4"], "a", "pi4"),
        add_devices(rig, ["b5"], "b", "pi5"),
    )
    rig.roll_out("1", stages=[100])
    rig.roll_out("2", groups=["a"], hardware=["pi5"])
    add_devices(rig, ["new-a5"], "a", "pi5"), add_devices(rig, ["new-b5"], "b", "pi5")
    found = {name: take_job(rig, name) for name in ("a5", "a4", "b5", "car0", "new-a5", "new-b5")}
    assert found == dict.fromkeys(found, "1") | {"a5": "2", "new-a5": "2"}
    with pytest.raises(JumpseatError, match=r"No device has the group 'A'.* a, b"):
        rig.roll_out("2", groups=["A"])


def test_more_than_20_devices_get_stages_and_a_soak_by_default(rig, cars):
    add_devices(rig, [f"van{n}" for n in range(20)], "vans")
    assert rig.view("rollout", rig.roll_out("1", groups=["vans"]))["devices"] == {"queued": 20}
    shown = rig.view("rollout", rig.roll_out("2"))
    assert (shown["stages"], shown["soak_minutes"]) == ([5, 25, 100], 60)
    assert shown["devices"] == {"queued": 3, "waiting": 57}


def test_no_device_takes_a_bad_release_during_a_staged_return(rig, cars):
    rig.roll_out("1", stages=[100])
    bad = rig.roll_out("2", stages=[100])
    take_job(rig, cars[0])
    rig.roll_out("1")
    cars += add_devices(rig, ["new"])
    assert {take_job(rig, name) for name in cars} == {"1", None}
    assert rig.view("rollout", bad)["state"] == "replaced"


def test_a_replaced_rollout_neither_resumes_nor_advances(rig, cars):
    halted = rig.roll_out("2", halt_percent=0)
    assert sum(bool(take_job(rig, name, "FAILED")) for name in cars) == 1
    waiting = rig.roll_out("1", stages=[5, 100])
    rig.roll_out("2")
    run_maintenance(rig.fleet)
    with pytest.raises(JumpseatError, match="has replaced"):
        rig.control("resume", halted)
    assert rig.view("rollout", waiting)["stage"] == 1


def test_whatever_happens_a_device_has_one_open_job_and_the_counts_are_true(rig, cars):
    chance = random.Random(8)
    rig.roll_out("1")
    for step in range(200):
        roll = chance.random()
        if roll < 0.05:
            rig.roll_out(chance.choice("12"), stages=[20, 100], halt_percent=30)
        elif roll < 0.15:
            try:
                rig.control(chance.choice(list(control.RolloutAction)), chance.choice([None, 1, 2]))
            except JumpseatError:
                continue
        elif roll < 0.2:
            cars += add_devices(rig, [f"late{step}"])
        else:
            take_job(rig, chance.choice(cars), chance.choice([None, "FAILED", *["SUCCEEDED"] * 3]))
        with rig.fleet.database.reading() as db:
            rows = db.execute(tables.executions.select()).all()
            assert {
                *Counter(r.device for r in rows if r.status in control.OPEN_STATUSES).values()
            } <= {1}
            for rollout in db.execute(tables.rollouts.select()):
                seen = Counter(row.status for row in rows if row.rollout == rollout.id)
                assert (rollout.succeeded, rollout.failed) == (seen["SUCCEEDED"], seen["FAILED"])
                assert rollout.offered == seen.total() - seen["WAITING"] - seen["CANCELED"]
