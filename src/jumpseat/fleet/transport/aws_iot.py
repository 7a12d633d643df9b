"""AWS IoT Core as the broker. The fleet still decides stages and halts, and sends AWS jobs."""

import json
import secrets
from contextlib import suppress
from itertools import groupby
from typing import Any

import boto3
from sqlalchemy import select

from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.tracking import record_version
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.object_store import translate_aws_errors
from jumpseat.fleet.storage.tables import AnyRow, Query, executions
from jumpseat.protocol import jobs
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.jobs import JobStatus

_SERVICE = "AWS IoT"
_THINGS_PER_JOB = 100  # AWS's limit on a job's targets
_STATUS_FROM_AWS = {"TIMED_OUT": JobStatus.FAILED, "REMOVED": JobStatus.CANCELED}


class AwsIot:
    """Manages the fleet's things, certificates, policy and jobs at AWS IoT Core."""

    def __init__(self, fleet: Fleet) -> None:
        self._database, self._policy_name = fleet.database, fleet.settings.aws_policy
        with translate_aws_errors(_SERVICE):
            self._iot = boto3.client("iot")
        self._errors = self._iot.exceptions

    def enroll(self, name: str) -> tuple[bytes, str]:
        """Creates a thing. Returns its key and certificate as PEM, and the certificate's id."""
        with translate_aws_errors(_SERVICE):
            prefix = self._iot.create_thing(thingName=name)["thingArn"].rpartition(":")[0]
            with suppress(self._errors.ResourceAlreadyExistsException):
                self._iot.create_policy(
                    policyName=self._policy_name, policyDocument=_build_policy(prefix)
                )
            created = self._iot.create_keys_and_certificate(setAsActive=True)
            self._iot.attach_policy(policyName=self._policy_name, target=created["certificateArn"])
            self._iot.attach_thing_principal(thingName=name, principal=created["certificateArn"])
        identity = f"{created['keyPair']['PrivateKey']}\n{created['certificatePem']}"
        return identity.encode(), created["certificateId"]

    def allow_events(self) -> bool:
        """Adds the events topic to a policy that we created without it.

        A policy that was edited is left alone. Returns False if such a one lacks the topic.
        """
        with translate_aws_errors(_SERVICE), suppress(self._errors.ResourceNotFoundException):
            found = self._iot.get_policy(policyName=self._policy_name)
            prefix, document = found["policyArn"].rpartition(":")[0], found["policyDocument"]
            if json.loads(document) != json.loads(_build_policy(prefix, events=False)):
                return "/events" in document
            self._iot.create_policy_version(
                policyName=self._policy_name,
                policyDocument=_build_policy(prefix),
                setAsDefault=True,
            )
        return True

    def revoke(self, certificate: str) -> None:
        with translate_aws_errors(_SERVICE):
            self._iot.update_certificate(certificateId=certificate, newStatus="REVOKED")

    def sync(self) -> None:
        """Imports results, cancels what is no longer offered, and creates jobs for what is.

        An execution's `aws_job` is set for as long as it may be open at AWS. The caller holds the
        lock.
        """
        sent = executions.c.aws_job.is_not(None)
        offered = executions.c.status.in_(control.OPEN_STATUSES) & (
            tables.rollouts.c.state == control.RolloutState.RUNNING
        )
        with translate_aws_errors(_SERVICE):
            for job in dict.fromkeys(row.aws_job for row in self._find_executions(sent)):
                self._import_results(job)
            for row in self._find_executions(sent & ~offered):
                with suppress(self._errors.InvalidStateTransitionException):  # it has just ended
                    self._iot.cancel_job_execution(
                        jobId=row.aws_job, thingName=row.device, force=True
                    )
                    self._set_aws_job([row], None)
            for _, group in groupby(
                self._find_executions(~sent & offered), lambda row: row.rollout
            ):
                rows = list(group)
                for start in range(0, len(rows), _THINGS_PER_JOB):
                    self._create_job(rows[start : start + _THINGS_PER_JOB])

    def _import_results(self, job: str) -> None:
        pages = self._iot.get_paginator("list_job_executions_for_job").paginate(jobId=job)
        try:
            self._iot.describe_job(jobId=job)
        except self._errors.ResourceNotFoundException:  # we crashed before creating it
            self._set_aws_job(self._find_executions(executions.c.aws_job == job), None)
            return
        found = {
            summary["thingArn"].rpartition("/")[2]: summary["jobExecutionSummary"]
            for summary in pages.search("executionSummaries[]")
        }
        reasons = {
            name: self._fetch_reason(job, name)
            for name in (row.device for row in self._find_executions(executions.c.aws_job == job))
            if found.get(name, {}).get("status") == JobStatus.REJECTED
        }
        ended = []
        with self._database.writing() as db:
            for row in db.execute(_select_executions(executions.c.aws_job == job)).all():
                aws_status = found.get(row.device, {}).get("status", row.status)
                status = _STATUS_FROM_AWS.get(aws_status) or JobStatus(aws_status)
                if (
                    status != row.status
                    and row.status in control.OPEN_STATUSES
                    and status != JobStatus.QUEUED
                ):
                    reason = reasons.get(row.device) or f"AWS reports {aws_status}."
                    control.update_execution(db, row, status, {"reason": reason})
                if status == JobStatus.SUCCEEDED:
                    since = found[row.device]["lastUpdatedAt"].timestamp()
                    record_version(db, row.device, row.version, since)
                if row.device in found and status not in control.OPEN_STATUSES:
                    ended.append(row)
        self._set_aws_job(ended, None)

    def _fetch_reason(self, job: str, name: str) -> str:
        execution = self._iot.describe_job_execution(jobId=job, thingName=name)["execution"]
        return str(execution.get("statusDetails", {}).get("detailsMap", {}).get("reason", ""))

    def _create_job(self, rows: list[AnyRow]) -> None:
        first = rows[0]
        job = f"jumpseat-{first.rollout}-{secrets.token_hex(6)}"
        prefix = self._iot.describe_thing(thingName=first.device)["thingArn"].rpartition("/")[0]
        self._set_aws_job(rows, job)
        self._iot.create_job(
            jobId=job,
            targets=[f"{prefix}/{row.device}" for row in rows],
            document=json.dumps(jobs.make_job_document(first.version)),
            description=f"Jumpseat release {first.version}",
            targetSelection="SNAPSHOT",
        )

    def _find_executions(self, condition: Any) -> list[AnyRow]:
        with self._database.reading() as db:
            return list(db.execute(_select_executions(condition)))

    def _set_aws_job(self, rows: list[AnyRow], job: str | None) -> None:
        with self._database.writing() as db:
            for row in rows:
                one = executions.update().filter_by(device=row.device, rollout=row.rollout)
                db.execute(one, {"aws_job": job})


def _select_executions(condition: Any) -> Query:
    joined = select(executions, tables.rollouts.c.version).join_from(executions, tables.rollouts)
    return joined.where(condition).order_by(executions.c.rollout)


def _build_policy(prefix: str, events: bool = True) -> str:
    """Returns an IoT policy that lets a certificate act only as the thing it is attached to."""
    thing = "${iot:Connection.Thing.ThingName}"
    own = jobs.jobs_topic(thing, "*")
    publishable = [own, jobs.status_topic(thing)] + [events_topic(thing)] * events
    allowed = {
        "iot:Connect": [f"client/{thing}"],
        "iot:Publish": [f"topic/{topic}" for topic in publishable],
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
