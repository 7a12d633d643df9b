"""AWS IoT Core as the broker. The fleet still decides stages and halts, and sends AWS jobs."""

import json
import time
from contextlib import suppress
from typing import Any

import boto3
from botocore.config import Config

from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.storage.object_store import translate_aws_errors
from jumpseat.fleet.transport.aws_jobs import JobSync
from jumpseat.protocol import jobs
from jumpseat.protocol.events import events_topic, receipts_topic
from jumpseat.protocol.stored import lock_path

_SERVICE = "AWS IoT"
_CONFIG = Config(
    retries={"mode": "standard", "max_attempts": 4}, connect_timeout=5, read_timeout=15
)
# A little under AWS's quotas, which hold for each operation.
_CALLS_PER_SECOND, _DESCRIBE_THING_PER_SECOND = 9, 300


class AwsIot:
    """Manages the fleet's things, certificates, policy and jobs at AWS IoT Core."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet, self._policy_name = fleet, fleet.settings.aws_policy
        with translate_aws_errors(_SERVICE):
            self._iot = boto3.client("iot", config=_CONFIG)
        self._errors = self._iot.exceptions
        self._next_call: dict[str, float] = {}
        self._iot.meta.events.register("before-send.iot", self._wait_for_quota)

    def enroll(self, name: str) -> tuple[bytes, str]:
        """Creates a thing. Returns its key and certificate as PEM, and the certificate's id."""
        with translate_aws_errors(_SERVICE):
            try:
                arn = self._iot.describe_thing(thingName=name)["thingArn"]
                self._check_thing_is_free(name)
            except self._errors.ResourceNotFoundException:
                arn = self._iot.create_thing(thingName=name)["thingArn"]
            with suppress(self._errors.ResourceAlreadyExistsException):
                self._iot.create_policy(
                    policyName=self._policy_name,
                    policyDocument=_build_policy(arn.rpartition(":")[0]),
                )
            created = self._iot.create_keys_and_certificate(setAsActive=True)
            self._iot.attach_policy(policyName=self._policy_name, target=created["certificateArn"])
            self._iot.attach_thing_principal(thingName=name, principal=created["certificateArn"])
        identity = f"{created['keyPair']['PrivateKey']}\n{created['certificatePem']}"
        return identity.encode(), created["certificateId"]

    def allow_events(self) -> bool:
        """Adds the topics of events and their receipts to a policy that we created without them.

        A policy that was edited is left alone. Returns False if such a one lacks a topic.
        """
        with translate_aws_errors(_SERVICE), suppress(self._errors.ResourceNotFoundException):
            found = self._iot.get_policy(policyName=self._policy_name)
            prefix, document = found["policyArn"].rpartition(":")[0], found["policyDocument"]
            earlier = (_build_policy(prefix, events, receipts=False) for events in (False, True))
            if json.loads(document) not in map(json.loads, earlier):
                return "/events/" in document
            self._iot.create_policy_version(
                policyName=self._policy_name,
                policyDocument=_build_policy(prefix),
                setAsDefault=True,
            )
        return True

    def revoke(self, certificate: str) -> None:
        with translate_aws_errors(_SERVICE), suppress(self._errors.ResourceNotFoundException):
            self._iot.update_certificate(certificateId=certificate, newStatus="REVOKED")

    def sync(self) -> None:
        """Brings AWS's jobs in step with the rollouts. If AWS refused a step, it raises at the end.

        It has a lock of its own. Do not hold the fleet's, since a large sync takes many seconds.
        """
        (lock := self._fleet.folder / "locks" / "aws").mkdir(parents=True, exist_ok=True)
        with lock_path(lock), translate_aws_errors(_SERVICE):
            sync = JobSync(self._fleet, self._iot)
            sync.run()
            if sync.errors:
                raise sync.errors[0]

    def _check_thing_is_free(self, name: str) -> None:
        """Refuses a thing that another program, such as Greengrass, connects as."""
        for principal in self._iot.list_thing_principals(thingName=name)["principals"]:
            policies = self._iot.list_attached_policies(target=principal)["policies"]
            if policies and all(policy["policyName"] != self._policy_name for policy in policies):
                raise JumpseatError(
                    f"Another program, such as Greengrass, connects to AWS as the thing {name}. "
                    f"The two would disconnect each other, so choose a name such as {name}-guide."
                )

    def _wait_for_quota(self, event_name: str, **_: Any) -> None:
        is_quick = event_name.endswith(".DescribeThing")
        time.sleep(max(0, self._next_call.get(event_name, 0) - time.monotonic()))
        rate = _DESCRIBE_THING_PER_SECOND if is_quick else _CALLS_PER_SECOND
        self._next_call[event_name] = time.monotonic() + 1 / rate


def _build_policy(prefix: str, events: bool = True, receipts: bool = True) -> str:
    """Returns an IoT policy that lets a certificate act only as the thing it is attached to."""
    thing = "${iot:Connection.Thing.ThingName}"
    own = jobs.jobs_topic(thing, "*")
    publishable = [own, jobs.status_topic(thing)] + [events_topic(thing)] * events
    readable = [own] + [receipts_topic(thing)] * receipts
    allowed = {
        "iot:Connect": [f"client/{thing}"],
        "iot:Publish": [f"topic/{topic}" for topic in publishable],
        "iot:Subscribe": [f"topicfilter/{topic}" for topic in readable],
        "iot:Receive": [f"topic/{topic}" for topic in readable],
    }
    attached = {"Bool": {"iot:Connection.Thing.IsAttached": "true"}}
    statements = [
        {"Effect": "Allow", "Action": action, "Resource": [f"{prefix}:{name}" for name in names]}
        | ({"Condition": attached} if action == "iot:Connect" else {})
        for action, names in allowed.items()
    ]
    return json.dumps({"Version": "2012-10-17", "Statement": statements})
