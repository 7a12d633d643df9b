"""PostgreSQL and S3 for real, and AWS's control plane in moto. Nothing here reaches AWS."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import boto3
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from botocore.exceptions import BotoCoreError, ClientError
from moto import mock_aws
from moto.iot.models import iot_backends
from sqlalchemy import text
from support.fleet import Rig, answer_of, healthy_unless_bad, update, wait_for
from support.services import postgresql, seaweedfs

from jumpseat.bundle.manifest import Part
from jumpseat.device.ota import updater
from jumpseat.device.transport.https import Server
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.maintenance import chores
from jumpseat.fleet.releases import usb_export
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage import tables
from jumpseat.fleet.transport.jobs_api import JobsApi
from jumpseat.protocol.release import blob_of


def assert_migrations_give_the_tables(fleet):
    with fleet.database.reading() as db:
        context = MigrationContext.configure(db)
        assert context.get_current_revision() == tables.REVISION
        assert compare_metadata(context, tables.metadata) == []


def test_sqlite_is_migrated_and_a_newer_database_is_refused(rig):
    assert_migrations_give_the_tables(rig.fleet)
    with rig.fleet.database.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        Fleet(rig.fleet.folder)


def test_a_fleet_on_postgresql(tmp_path):
    with postgresql() as url, Rig(tmp_path, database=url) as rig:
        assert_migrations_give_the_tables(rig.fleet)
        car = rig.enroll()
        rig.ship("1")
        update(car)
        rig.ship("2", "bad")
        update(car)
        assert [r["state"] for r in rig.view("overview")["rollouts"]] == ["finished", "halted"]
        assert rig.view("device", "car")["version"] == "1"
        with pytest.raises(JumpseatError, match="cannot change"):
            rig.fleet.configure(database=None)

        with rig.fleet.database.writing() as db:
            names = [f"car{n}" for n in range(24)]
            for name in names:
                credentials.add_device(db, name, "many", None, None)
        number = rig.roll_out("1", groups=["many"])
        second = Fleet(rig.fleet.folder).database  # as another process would have
        rig.callback(second.close)

        def report(name):
            jobs_api = JobsApi(second if int(name[3:]) % 2 else rig.fleet.database)
            jobs_api.handle_job(name, f"rollout-{number}/update", b'{"status": "SUCCEEDED"}')

        with ThreadPoolExecutor(6) as pool:
            list(pool.map(report, names))
        with second.reading() as db:
            assert db.execute(tables.rollouts.select().filter_by(id=number)).one().succeeded == 24


@pytest.mark.long
def test_a_fleet_on_s3(tmp_path, dummy_aws, monkeypatch):
    model = random.Random(1).randbytes(9_000_000)  # enough for a multipart upload
    with seaweedfs(tmp_path / "s3") as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        s3 = boto3.client("s3")

        def takes_writes():
            with suppress(BotoCoreError, ClientError):
                s3.create_bucket(Bucket="fleet")
            with suppress(BotoCoreError, ClientError):
                return s3.put_object(Bucket="fleet", Key="probe", Body=b"1")

        wait_for(takes_writes, "SeaweedFS")
        with Rig(tmp_path, store="s3://fleet/cars") as rig:
            car = rig.enroll()
            rig.ship("1", parts={Part.LANGUAGE_MODEL: model})
            assert update(car).status == "SUCCEEDED"
            with Server(car).open(blob_of(model).name, 8_999_000) as (start, chunks):
                assert (start, b"".join(chunks)) == (8_999_000, model[8_999_000:])
            rig.publish("2")
            usb_export.export(rig.fleet, "2", tmp_path / "stick", "ann")
            updater.update_from(car, tmp_path / "stick", healthy_unless_bad)
            assert answer_of(car) == "2"
            assert not (rig.fleet.folder / "store").exists()


@pytest.fixture
def aws(tmp_path, dummy_aws):
    with mock_aws():
        boto3.client("s3").create_bucket(Bucket="fleet")
        settings = {"broker": "mqtts://127.0.0.1:1", "aws_policy": "cars", "store": "s3://fleet"}
        with Rig(tmp_path, **settings) as rig:
            for name in ("a", "b", "c", "d"):
                rig.enroll(name, "http://127.0.0.1:1")
            rig.publish("1")
            yield rig


def open_at_aws():
    """moto has no device side, so tests set the status of these as a device would."""
    found = iot_backends["123456789012"]["us-east-1"].job_executions
    return {thing: one for (_, thing), one in found.items() if one.status in control.OPEN_STATUSES}


def test_each_stage_becomes_a_job_at_aws_and_results_come_back(aws):
    number, iot = aws.roll_out("1", stages=[25, 100]), boto3.client("iot")
    chores(aws.fleet)
    chores(aws.fleet)
    (job,) = iot.list_jobs()["jobs"]
    document = json.loads(iot.get_job_document(jobId=job["jobId"])["document"])
    assert document == {"operation": "jumpseat-install", "release": "1"}
    ((first, execution),) = open_at_aws().items()
    execution.status = "SUCCEEDED"
    chores(aws.fleet)
    assert aws.view("device", first)["version"] == "1"
    assert open_at_aws().keys() == {*"abcd"} - {first}
    for action, left in (("pause", 0), ("resume", 3)):
        aws.control(action)
        chores(aws.fleet)
        assert len(open_at_aws()) == left
    open_at_aws().popitem()[1].status = "TIMED_OUT"
    chores(aws.fleet)
    assert (aws.view("rollout", number)["state"], open_at_aws()) == ("halted", {})


def test_a_device_gets_its_own_thing_and_a_revocable_certificate(aws):
    iot = boto3.client("iot")
    (principal,) = iot.list_thing_principals(thingName="a")["principals"]
    policy = json.loads(iot.get_policy(policyName="cars")["policyDocument"])
    assert all("Thing.ThingName}" in name for s in policy["Statement"] for name in s["Resource"])
    credentials.revoke(aws.fleet, "a", "ann")
    described = iot.describe_certificate(certificateId=principal.rpartition("/")[2])
    assert described["certificateDescription"]["status"] == "REVOKED"


def test_a_superseded_job_at_aws_is_no_failure(aws, monkeypatch):
    number = aws.roll_out("1")
    chores(aws.fleet)
    execution = open_at_aws()["a"]
    execution.status = "REJECTED"
    details = {"detailsMap": {"reason": "Superseded: release 1 is not needed."}}
    described = execution.to_get_dict() | {"statusDetails": details}
    monkeypatch.setattr(execution, "to_get_dict", lambda: described)
    chores(aws.fleet)
    shown = aws.view("rollout", number)
    assert (shown["state"], shown["devices"]) == ("running", {"superseded": 1, "queued": 3})
