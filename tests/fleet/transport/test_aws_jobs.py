"""Rollouts as AWS IoT jobs, under AWS's quotas and errors."""

import threading
import time

import boto3
import pytest
from support.aws import SECONDS_PER_CANCELED_EXECUTION
from support.fleet import wait_for

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.storage.tables import executions
from jumpseat.fleet.transport import aws_jobs
from jumpseat.fleet.transport.aws_iot import AwsIot

pytestmark = pytest.mark.slow
NAMES = [*"abcd"]


def add_cars(aws, rig, names):
    with rig.fleet.database.writing() as db:
        for name in names:
            aws.registry.create_thing(name, None, None, None)
            credentials.add_device(db, name, None, None, None)


@pytest.fixture
def rig(aws, aws_rig):
    add_cars(aws, aws_rig, NAMES)
    aws_rig.publish("1")
    aws_rig.sync = AwsIot(aws_rig.fleet).sync
    return aws_rig


def offered(aws):
    return sorted((one.thing, aws.jobs[one.job].document["release"]) for one in aws.list_open())


def reason_of(rig, name):
    return rig.view("device", name)["jobs"][-1]["details"]["reason"]


def test_each_stage_becomes_a_job_at_aws_and_results_come_back(aws, rig):
    number = rig.roll_out("1", stages=[25, 100], soak_minutes=0)
    rig.sync()
    rig.sync()
    (job,) = aws.jobs.values()
    assert job.document == {"operation": "jumpseat-install", "release": "1"}
    (first,) = aws.list_open()
    first.report("SUCCEEDED")
    rig.sync()
    assert rig.view("device", first.thing)["version"] == "1"
    assert {one.thing for one in aws.list_open()} == {*NAMES} - {first.thing}
    for action, left in (("pause", 0), ("resume", 3)):
        rig.control(action)
        rig.sync()
        assert len(aws.list_open()) == left
    aws.list_open()[0].report("TIMED_OUT")
    rig.sync()
    assert (rig.view("rollout", number)["state"], aws.list_open()) == ("halted", [])


def test_a_superseded_job_is_no_failure_and_a_failed_one_has_its_reason(aws, rig):
    number = rig.roll_out("1")
    rig.sync()
    aws.list_open("a")[0].report("REJECTED", "Superseded: release 1 is not needed.")
    rig.sync()
    shown = rig.view("rollout", number)
    assert (shown["state"], shown["devices"]) == ("running", {"superseded": 1, "queued": 3})
    aws.list_open("b")[0].report("FAILED", "It says bad things.")
    rig.sync()
    assert (reason_of(rig, "b"), aws.list_open()) == ("It says bad things.", [])


def test_a_resume_while_aws_is_still_canceling_loses_no_car_and_no_result(aws, rig):
    number, aws.cancel_seconds = rig.roll_out("1"), 1000
    rig.sync()
    rig.control("pause")
    rig.sync()
    aws.list_open("a")[0].report("SUCCEEDED")
    rig.control("resume")
    rig.sync()
    assert len(aws.jobs) == 1
    for one in aws.list_open():
        one.canceled_at = 0
    rig.sync()
    assert offered(aws) == [(name, "1") for name in "bcd"]
    assert rig.view("rollout", number)["devices"] == {"succeeded": 1, "queued": 3}


def test_a_job_that_is_canceled_in_the_console_stays_canceled(aws, rig):
    number = rig.roll_out("1")
    rig.sync()
    boto3.client("iot").cancel_job(jobId=next(iter(aws.jobs)))
    rig.sync()
    assert (rig.view("rollout", number)["devices"], aws.list_open()) == ({"canceled": 4}, [])


def test_a_revoked_car_alone_loses_its_job(aws, rig):
    rig.roll_out("1")
    rig.sync()
    credentials.revoke(rig.fleet, "a", "ann")
    rig.sync()
    assert (offered(aws), len(aws.jobs)) == ([(name, "1") for name in "bcd"], 1)


@pytest.mark.parametrize("deleted", ["job", "execution", "a", "c"])
def test_what_was_deleted_at_aws_stops_no_later_rollout(aws, rig, deleted):
    rig.roll_out("1")
    rig.sync()
    if deleted == "job":
        aws.jobs.clear()
    elif deleted == "execution":
        del next(iter(aws.jobs.values())).executions["a"]
        credentials.revoke(rig.fleet, deleted := "a", "ann")
        rig.sync()
    else:
        aws.registry.delete_thing(deleted)
    number = rig.ship("2")
    rig.sync()
    assert offered(aws) == [(name, "2") for name in NAMES if name != deleted]
    assert rig.view("rollout", number)["state"] == "running"
    rig.control("cancel")
    rig.sync()
    assert not aws.list_open()


def test_a_job_that_aws_keeps_refusing_is_reported_and_holds_up_no_other(aws, rig, monkeypatch):
    monkeypatch.setattr(aws_jobs, "_THINGS_PER_JOB", 1)
    rig.roll_out("1")
    rig.sync()
    stuck = aws.list_open("a")[0].job
    aws.faults = lambda _, arguments: arguments.get("jobId") == stuck and "InvalidRequestException"
    rig.ship("2")
    with pytest.raises(JumpseatError, match="InvalidRequestException"):
        rig.sync()
    assert offered(aws) == [("a", "1"), *((name, "2") for name in NAMES)]
    aws.faults = lambda *_: None
    rig.sync()
    assert offered(aws) == [(name, "2") for name in NAMES]


def test_passing_faults_and_a_full_account_only_delay_jobs(aws, rig, monkeypatch):
    monkeypatch.setattr(aws_jobs, "_THINGS_PER_JOB", 1)
    monkeypatch.setattr("botocore.retries.standard.ExponentialBackoff.delay_amount", lambda *_: 0)
    faults = iter(["ThrottlingException", "ServiceUnavailableException"])
    aws.faults = lambda operation, _: operation == "CreateJob" and next(faults, None)
    aws.max_active_jobs = 2
    rig.roll_out("1")
    with pytest.raises(JumpseatError, match="LimitExceeded"):
        rig.sync()
    for one in (done := aws.list_open()):
        one.report("SUCCEEDED")
    rig.sync()
    assert sorted(one.thing for one in (*done, *aws.list_open())) == NAMES


def test_jobs_that_the_database_has_forgotten_are_canceled_but_no_other_fleets(aws, rig):
    rig.roll_out("1")
    rig.sync()
    aws.add_job("jumpseat-1-0123456789ab-0123456789ab", {"release": "theirs"}, ["z"])
    with rig.fleet.database.writing() as db:
        db.execute(executions.delete())
    rig.sync()
    assert offered(aws) == [("z", "theirs")]


def test_the_jobs_of_cars_that_were_enrolled_one_by_one_are_merged(aws, rig, monkeypatch):
    monkeypatch.setattr(aws_jobs, "_MAX_SMALL_JOBS", 2)
    rig.roll_out("1")
    for name in "efg":
        rig.sync()
        add_cars(aws, rig, [name])
    for _ in range(2):
        rig.sync()
    assert [name for name, _ in offered(aws)] == [*"abcdefg"]
    assert len({one.job for one in aws.list_open()}) == 2


@pytest.mark.parametrize("cars", [600, pytest.param(10_000, marks=pytest.mark.long)])
def test_a_large_rollout_is_halted_within_a_minute(aws, rig, cars):
    """The rollout is paused while a sync reads results. A server may wait 30 s before that sync."""
    add_cars(aws, rig, [f"car-{number}" for number in range(cars - len(NAMES))])
    rig.roll_out("1", stages=[100])
    rig.sync()
    assert len(aws.list_open()) == cars
    aws.cancel_seconds = SECONDS_PER_CANCELED_EXECUTION
    syncing = threading.Thread(target=rig.sync)
    syncing.start()
    wait_for(lambda: aws.calls["DescribeJob"], "the sync to start")
    rig.control("pause")
    start = time.monotonic()
    syncing.join()
    last = max(one.canceled_at for job in aws.jobs.values() for one in job.executions.values())
    print(f"{cars} cars were halted in {last - start:.1f} s, with {aws.throttled} calls throttled")
    assert last - start < 30
    assert (aws.calls["CancelJob"], aws.calls["CancelJobExecution"]) == (cars / 100, 0)
