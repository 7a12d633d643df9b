"""Things, certificates and the policy at AWS IoT, in moto on loopback."""

import json

import boto3
import pytest

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.transport.aws_iot import AwsIot

pytestmark = pytest.mark.slow
NOWHERE = "http://127.0.0.1:1"


def test_a_device_gets_its_own_thing_and_a_revocable_certificate(aws_rig):
    aws_rig.enroll("a", NOWHERE)
    iot = boto3.client("iot")
    (principal,) = iot.list_thing_principals(thingName="a")["principals"]
    document = iot.get_policy(policyName="cars")["policyDocument"]
    statements = json.loads(document)["Statement"]
    assert all("Thing.ThingName}" in name for s in statements for name in s["Resource"])
    assert len("".join(document.split())) <= 2048
    credentials.revoke(aws_rig.fleet, "a", "ann")
    described = iot.describe_certificate(certificateId=principal.rpartition("/")[2])
    assert described["certificateDescription"]["status"] == "REVOKED"
    aws_rig.enroll("a", NOWHERE)
    assert len(iot.list_thing_principals(thingName="a")["principals"]) == 2


def test_the_thing_of_another_program_is_not_shared(aws_rig):
    iot = boto3.client("iot")
    iot.create_thing(thingName="core")
    iot.create_policy(policyName="greengrass", policyDocument="{}")
    theirs = iot.create_keys_and_certificate(setAsActive=True)["certificateArn"]
    iot.attach_policy(policyName="greengrass", target=theirs)
    iot.attach_thing_principal(thingName="core", principal=theirs)
    with pytest.raises(JumpseatError, match="core-guide"):
        aws_rig.enroll("core", NOWHERE)
    assert iot.list_thing_principals(thingName="core")["principals"] == [theirs]


@pytest.mark.parametrize("lacking", ["/events", "/events/accepted"])
def test_an_earlier_policy_is_widened_and_an_edited_one_is_left(aws, aws_rig, lacking):
    aws_rig.enroll("a", NOWHERE)
    current = aws.read_policy("cars")
    earlier = aws.narrow_policy("cars", lacking)
    assert earlier != current
    assert AwsIot(aws_rig.fleet).allow_events()
    assert aws.read_policy("cars") == current
    aws.write_policy("cars", edited := earlier.replace("iot:Receive", "iot:RetainPublish"))
    assert not AwsIot(aws_rig.fleet).allow_events()
    assert aws.read_policy("cars") == edited
