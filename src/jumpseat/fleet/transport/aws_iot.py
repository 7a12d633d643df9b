"""AWS IoT Core as the broker. Stages and halts stay ours, and an open stage becomes jobs there."""

import json
import secrets
from contextlib import suppress
from itertools import groupby
from typing import Any

import boto3
from sqlalchemy import select

from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.tracking import note_version
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.object_store import aws_errors
from jumpseat.fleet.storage.tables import AnyRow, Query, executions
from jumpseat.protocol import jobs
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.jobs import Status

_SERVICE = "AWS IoT"
_THINGS_PER_JOB = 100  # AWS's limit on a job's targets
_OURS = {"TIMED_OUT": Status.FAILED, "REMOVED": Status.CANCELED}


class Iot:
    def __init__(self, fleet: Fleet) -> None:
        self._database, self._policy = fleet.database, fleet.settings.aws_policy
        with aws_errors(_SERVICE):
            self._iot = boto3.client("iot")
        self._errors = self._iot.exceptions

    def enroll(self, name: str) -> tuple[bytes, str]:
        """Returns the device's key with its certificate, and the certificate's id."""
        with aws_errors(_SERVICE):
            prefix = self._iot.create_thing(thingName=name)["thingArn"].rpartition(":")[0]
            with suppress(self._errors.ResourceAlreadyExistsException):
                self._iot.create_policy(policyName=self._policy, policyDocument=_policy(prefix))
            made = self._iot.create_keys_and_certificate(setAsActive=True)
            self._iot.attach_policy(policyName=self._policy, target=made["certificateArn"])
            self._iot.attach_thing_principal(thingName=name, principal=made["certificateArn"])
        identity = f"{made['keyPair']['PrivateKey']}\n{made['certificatePem']}"
        return identity.encode(), made["certificateId"]

    def allow_events(self) -> bool:
        """Widens a policy that we made with no topic for events. False if one was edited so."""
        with aws_errors(_SERVICE), suppress(self._errors.ResourceNotFoundException):
            found = self._iot.get_policy(policyName=self._policy)
            prefix, document = found["policyArn"].rpartition(":")[0], found["policyDocument"]
            if json.loads(document) != json.loads(_policy(prefix, events=False)):
                return "/events" in document
            self._iot.create_policy_version(
                policyName=self._policy, policyDocument=_policy(prefix), setAsDefault=True
            )
        return True

    def revoke(self, certificate: str) -> None:
        with aws_errors(_SERVICE):
            self._iot.update_certificate(certificateId=certificate, newStatus="REVOKED")

    def sync(self) -> None:
        """Takes in results, takes back what we no longer offer, and sends what we do.

        An execution names its job while that may be open at AWS. The caller holds the lock.
        """
        sent = executions.c.aws_job.is_not(None)
        offered = executions.c.status.in_(control.OPEN) & (
            tables.rollouts.c.state == control.State.RUNNING
        )
        with aws_errors(_SERVICE):
            for job in dict.fromkeys(row.aws_job for row in self._rows(sent)):
                self._collect(job)
            for row in self._rows(sent & ~offered):
                with suppress(self._errors.InvalidStateTransitionException):  # it has just ended
                    self._iot.cancel_job_execution(
                        jobId=row.aws_job, thingName=row.device, force=True
                    )
                    self._mark([row], None)
            for _, group in groupby(self._rows(~sent & offered), lambda row: row.rollout):
                rows = list(group)
                for start in range(0, len(rows), _THINGS_PER_JOB):
                    self._create(rows[start : start + _THINGS_PER_JOB])

    def _collect(self, job: str) -> None:
        pages = self._iot.get_paginator("list_job_executions_for_job").paginate(jobId=job)
        try:
            self._iot.describe_job(jobId=job)
        except self._errors.ResourceNotFoundException:  # we were cut before making it
            self._mark(self._rows(executions.c.aws_job == job), None)
            return
        found = {
            summary["thingArn"].rpartition("/")[2]: summary["jobExecutionSummary"]
            for summary in pages.search("executionSummaries[]")
        }
        reasons = {
            name: self._reason(job, name)
            for name in (row.device for row in self._rows(executions.c.aws_job == job))
            if found.get(name, {}).get("status") == Status.REJECTED
        }
        ended = []
        with self._database.writing() as db:
            for row in db.execute(_executions(executions.c.aws_job == job)).all():
                theirs = found.get(row.device, {}).get("status", row.status)
                status = _OURS.get(theirs) or Status(theirs)
                if status != row.status and row.status in control.OPEN and status != Status.QUEUED:
                    reason = reasons.get(row.device) or f"AWS reports {theirs}."
                    control.move(db, row, status, {"reason": reason})
                if status == Status.SUCCEEDED:
                    since = found[row.device]["lastUpdatedAt"].timestamp()
                    note_version(db, row.device, row.version, since)
                if row.device in found and status not in control.OPEN:
                    ended.append(row)
        self._mark(ended, None)

    def _reason(self, job: str, name: str) -> str:
        execution = self._iot.describe_job_execution(jobId=job, thingName=name)["execution"]
        return str(execution.get("statusDetails", {}).get("detailsMap", {}).get("reason", ""))

    def _create(self, rows: list[AnyRow]) -> None:
        first = rows[0]
        job = f"jumpseat-{first.rollout}-{secrets.token_hex(6)}"
        prefix = self._iot.describe_thing(thingName=first.device)["thingArn"].rpartition("/")[0]
        self._mark(rows, job)
        self._iot.create_job(
            jobId=job,
            targets=[f"{prefix}/{row.device}" for row in rows],
            document=json.dumps(jobs.document(first.version)),
            description=f"Jumpseat release {first.version}",
            targetSelection="SNAPSHOT",
        )

    def _rows(self, condition: Any) -> list[AnyRow]:
        with self._database.reading() as db:
            return list(db.execute(_executions(condition)))

    def _mark(self, rows: list[AnyRow], job: str | None) -> None:
        with self._database.writing() as db:
            for row in rows:
                one = executions.update().filter_by(device=row.device, rollout=row.rollout)
                db.execute(one, {"aws_job": job})


def _executions(condition: Any) -> Query:
    joined = select(executions, tables.rollouts.c.version).join_from(executions, tables.rollouts)
    return joined.where(condition).order_by(executions.c.rollout)


def _policy(prefix: str, events: bool = True) -> str:
    """Lets a certificate act as the thing that it is attached to, and as nothing else."""
    thing = "${iot:Connection.Thing.ThingName}"
    own = jobs.jobs_topic(thing, "*")
    told = [own, jobs.status_topic(thing)] + [events_topic(thing)] * events
    allowed = {
        "iot:Connect": [f"client/{thing}"],
        "iot:Publish": [f"topic/{topic}" for topic in told],
        "iot:Subscribe": [f"topicfilter/{own}"],
        "iot:Receive": [f"topic/{own}"],
    }
    attached = {"Bool": {"iot:Connection.Thing.IsAttached": "true"}}
    statements = [
        {"Effect": "Allow", "Action": action, "Resource": [f"{prefix}:{name}" for name in names]}
        | ({"Condition": attached} if action == "iot:Connect" else {})
        for action, names in allowed.items()
    ]
    return json.dumps({"Version": "2012-10-17", "Statement": statements})
