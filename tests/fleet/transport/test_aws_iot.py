"""AWS IoT's control plane, in moto. Nothing here reaches AWS."""

import json

import boto3
import pytest
from moto import mock_aws
from moto.iot.models import iot_backends
from support.fleet import Rig

from jumpseat.fleet.auth import credentials
from jumpseat.fleet.maintenance import run_maintenance
from jumpseat.fleet.rollouts import control

pytestmark = pytest.mark.slow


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
    run_maintenance(aws.fleet)
    run_maintenance(aws.fleet)
    (job,) = iot.list_jobs()["jobs"]
    document = json.loads(iot.get_job_document(jobId=job["jobId"])["document"])
    assert document == {"operation": "jumpseat-install", "release": "1"}
    ((first, execution),) = open_at_aws().items()
    execution.status = "SUCCEEDED"
    run_maintenance(aws.fleet)
    assert aws.view("device", first)["version"] == "1"
    assert open_at_aws().keys() == {*"abcd"} - {first}
    for action, left in (("pause", 0), ("resume", 3)):
        aws.control(action)
        run_maintenance(aws.fleet)
        assert len(open_at_aws()) == left
    open_at_aws().popitem()[1].status = "TIMED_OUT"
    run_maintenance(aws.fleet)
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
    run_maintenance(aws.fleet)
    execution = open_at_aws()["a"]
    execution.status = "REJECTED"
    details = {"detailsMap": {"reason": "Superseded: release 1 is not needed."}}
    described = execution.to_get_dict() | {"statusDetails": details}
    monkeypatch.setattr(execution, "to_get_dict", lambda: described)
    run_maintenance(aws.fleet)
    shown = aws.view("rollout", number)
    assert (shown["state"], shown["devices"]) == ("running", {"superseded": 1, "queued": 3})
