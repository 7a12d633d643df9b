"""Keeps AWS IoT's jobs in step with the fleet's rollouts.

An execution's `aws_job` names its job for as long as AWS may still have news of it. A sync first
withdraws what is no longer offered, then imports results, and last creates jobs. It looks for
withdrawals between its other steps too, so a halt never waits for them.

AWS allows 10 calls a second to each of these operations, so a halt cancels whole jobs.
"""

import hashlib
import json
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from botocore.exceptions import ClientError
from sqlalchemy import Connection, bindparam, select

from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.tracking import record_version
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.tables import AnyRow, devices, executions
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import JobStatus
from jumpseat.protocol.stored import Json

_THINGS_PER_JOB, _PAGE_SIZE = 100, 250  # AWS's limits
_MAX_SINGLE_CANCELS = 2  # in a job. Beyond that it is canceled, and the rest are offered again
_MAX_CANCEL_ATTEMPTS = 2  # for a job, in one sync
_MAX_REASONS = 100  # in one sync. Each takes a call
_MAX_SMALL_JOBS = 20  # for a rollout, as devices that are enrolled one by one would leave
_WITHDRAWN = "JUMPSEAT_WITHDRAWN"  # tells our cancels from those made in AWS's console
_STATUS_FROM_AWS = {"TIMED_OUT": JobStatus.FAILED, "REMOVED": JobStatus.CANCELED}

_IS_SENT = executions.c.aws_job.is_not(None)
_IS_OPEN = executions.c.status.in_(control.OPEN_STATUSES)
_IS_OFFERED = _IS_OPEN & (tables.rollouts.c.state == control.RolloutState.RUNNING)
_HAS_FAILED = executions.c.status == JobStatus.FAILED  # if it is sent, its reason is still to come
_UPDATE_EXECUTION = executions.update().where(
    executions.c.device == bindparam("name"), executions.c.rollout == bindparam("rollout_id")
)


class JobSync:
    """One round of syncing. AWS's refusal of one job is kept in `errors`, and stops no other."""

    def __init__(self, fleet: Fleet, iot: Any) -> None:
        self._database, self._iot = fleet.database, iot
        self._not_found = iot.exceptions.ResourceNotFoundException
        # In each job's id, since several fleets may share an account.
        self._fleet_mark = hashlib.sha256(fleet.authority.certificate).hexdigest()[:12]
        self._canceled: set[str] = set()
        self._cancel_attempts = Counter[tuple[str, int]]()
        self._next_withdrawal = 0.0
        self.errors: list[ClientError] = []

    def run(self) -> None:
        self._withdraw()
        with self._step():
            self._cancel_orphans()
        unexplained: list[AnyRow] = []
        for job in _group_by(self._find(_IS_SENT), "aws_job"):
            with self._step():
                unexplained += self._import_results(job)
        # A rejection counts towards a halt only once its reason shows that it is a failure.
        unexplained.sort(key=lambda row: row.status == JobStatus.FAILED)
        for row in unexplained[:_MAX_REASONS]:
            with self._step():
                self._import_reason(row)
        self._withdraw()
        self._merge_small_jobs()
        self._create_jobs()

    @contextmanager
    def _step(self) -> Iterator[None]:
        with self._keeping_errors():
            yield
        if time.monotonic() > self._next_withdrawal:
            self._withdraw()

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except ClientError as error:
            self.errors.append(error)

    def _withdraw(self) -> None:
        withdrawn = self._find(_IS_SENT & ~_IS_OFFERED & ~_HAS_FAILED)
        for job, rows in _group_by(withdrawn, "aws_job").items():
            attempt = job, len(rows)  # more rows mean that something new was withdrawn
            if job in self._canceled or self._cancel_attempts[attempt] >= _MAX_CANCEL_ATTEMPTS:
                continue
            self._cancel_attempts[attempt] += 1
            with self._keeping_errors():
                others = _IS_OFFERED & (executions.c.aws_job == job)
                if len(rows) > _MAX_SINGLE_CANCELS or not self._find(others):
                    self._cancel_job(job)
                else:
                    self._cancel_executions(job, rows)
        self._next_withdrawal = time.monotonic() + 1

    def _cancel_job(self, job: str) -> None:
        try:
            self._iot.cancel_job(jobId=job, reasonCode=_WITHDRAWN, force=True)
        except self._not_found:
            pass
        except self._iot.exceptions.InvalidRequestException:  # as for a job that has ended
            if self._iot.describe_job(jobId=job)["job"]["status"] == "IN_PROGRESS":
                raise
        self._canceled.add(job)

    def _cancel_executions(self, job: str, rows: list[AnyRow]) -> None:
        for row in rows:
            # One that AWS has yet to roll out is not found, and is canceled by a later sync.
            with suppress(self._not_found, self._iot.exceptions.InvalidStateTransitionException):
                self._iot.cancel_job_execution(jobId=job, thingName=row.device, force=True)
                self._set_aws_job([row], None)

    def _cancel_orphans(self) -> None:
        """Cancels this fleet's jobs that its database does not know, as after a restore."""
        known = _group_by(self._find(_IS_SENT), "aws_job")
        listing = self._iot.get_paginator("list_jobs")
        pages = listing.paginate(status="IN_PROGRESS", maxResults=_PAGE_SIZE)
        for job in list(pages.search("jobs[].jobId")):
            if f"-{self._fleet_mark}-" in job and job not in known:
                with self._step():
                    self._cancel_job(job)

    def _import_results(self, job: str) -> list[AnyRow]:
        """Records what AWS knows of a job. Returns the executions whose reasons are needed."""
        try:
            described = self._iot.describe_job(jobId=job)["job"]
            listing = self._iot.get_paginator("list_job_executions_for_job")
            found = {
                summary["thingArn"].rpartition("/")[2]: summary["jobExecutionSummary"]
                for page in listing.paginate(jobId=job, maxResults=_PAGE_SIZE)
                for summary in page["executionSummaries"]
            }
        except self._not_found:  # it was deleted, or we stopped before creating it
            described, found = {"status": None}, {}
        is_over = described["status"] != "IN_PROGRESS" and not described.get("isConcurrent")
        is_ours = described.get("reasonCode") == _WITHDRAWN or job in self._canceled
        settled, unexplained = [], set()
        with self._database.writing() as db:
            for row in _find(db, executions.c.aws_job == job):
                summary = found.get(row.device, {"status": JobStatus.QUEUED})
                status = _STATUS_FROM_AWS.get(summary["status"], summary["status"])
                is_open = row.status in control.OPEN_STATUSES
                if status == JobStatus.REJECTED and is_open:
                    unexplained.add(row.device)
                    continue
                is_withdrawn = status == JobStatus.CANCELED and is_ours
                if is_open and status not in (row.status, JobStatus.QUEUED) and not is_withdrawn:
                    reason = f"AWS reports {summary['status']}."
                    control.update_execution(db, row, status, {"reason": reason})
                if status == JobStatus.SUCCEEDED:
                    _record_success(db, row, summary["lastUpdatedAt"].timestamp())
                if summary["status"] == JobStatus.FAILED and (is_open or row.status == status):
                    unexplained.add(row.device)
                elif is_over or status not in control.OPEN_STATUSES:
                    settled.append(row)
            _set_aws_job(db, settled, None)
            rows = _find(db, executions.c.aws_job == job) if unexplained else []
        return [row for row in rows if row.device in unexplained]

    def _import_reason(self, row: AnyRow) -> None:
        found: Json = {}
        with suppress(self._not_found):
            found = self._iot.describe_job_execution(jobId=row.aws_job, thingName=row.device)
        details = found.get("execution", {}).get("statusDetails", {}).get("detailsMap", {})
        details = {"reason": details.get("reason") or "AWS reports no reason."}
        same = (executions.c.device == row.device) & (executions.c.aws_job == row.aws_job)
        with self._database.writing() as db:
            for current in _find(db, same):
                if current.status in control.OPEN_STATUSES:
                    control.update_execution(db, current, JobStatus.REJECTED, details)
                elif current.status == JobStatus.FAILED:
                    db.execute(_UPDATE_EXECUTION, _to_key(current) | {"details": details})
                _set_aws_job(db, [current], None)

    def _merge_small_jobs(self) -> None:
        """Withdraws many small jobs that no device has started. The next sync offers them again in
        full ones, so a halt's calls stay few."""
        for rows in _group_by(self._find(_IS_SENT & _IS_OFFERED), "rollout").values():
            small = [
                job
                for job, members in _group_by(rows, "aws_job").items()
                if len(members) < _THINGS_PER_JOB / 2
                and all(member.status == JobStatus.QUEUED for member in members)
            ]
            for job in small if len(small) > _MAX_SMALL_JOBS else ():
                with self._step():
                    self._cancel_job(job)

    def _create_jobs(self) -> None:
        unsent = ~_IS_SENT & _IS_OFFERED
        for rollout, rows in _group_by(self._find(unsent), "rollout").items():
            for start in range(0, len(rows), _THINGS_PER_JOB):
                names = [row.device for row in rows[start : start + _THINGS_PER_JOB]]
                wanted = (executions.c.rollout == rollout) & executions.c.device.in_(names)
                with self._step():
                    try:
                        self._create_job(self._find(unsent & wanted))  # unless it has just halted
                    except self._iot.exceptions.LimitExceededException as error:
                        self.errors.append(error)
                        return  # the account has too many jobs for now

    def _create_job(self, rows: list[AnyRow]) -> None:
        arn = next(filter(None, map(self._find_thing, rows)), None)
        if not arn:
            return
        try:
            self._send_job(rows, arn.rpartition("/")[0])
        except self._not_found:  # one deleted thing fails the whole job
            self._set_aws_job(rows, None)
            if present := [row for row in rows if self._find_thing(row)]:
                self._send_job(present, arn.rpartition("/")[0])

    def _send_job(self, rows: list[AnyRow], arn_prefix: str) -> None:
        first = rows[0]
        job = f"jumpseat-{first.rollout}-{self._fleet_mark}-{secrets.token_hex(6)}"
        self._set_aws_job(rows, job)
        with suppress(self._iot.exceptions.ResourceAlreadyExistsException):  # a reply was lost
            self._iot.create_job(
                jobId=job,
                targets=[f"{arn_prefix}/{row.device}" for row in rows],
                document=json.dumps(jobs.make_job_document(first.version)),
                description=f"Jumpseat release {first.version}",
                targetSelection="SNAPSHOT",
            )

    def _find_thing(self, row: AnyRow) -> str | None:
        """Returns the ARN of an execution's thing. If that is gone, it cancels the execution."""
        try:
            return str(self._iot.describe_thing(thingName=row.device)["thingArn"])
        except self._not_found:
            same = (executions.c.device == row.device) & (executions.c.rollout == row.rollout)
            reason = "AWS has no such thing. Revoke the device, and enrol it again."
            with self._database.writing() as db:
                for current in _find(db, same & _IS_OPEN):
                    control.update_execution(db, current, JobStatus.CANCELED, {"reason": reason})
            return None

    def _find(self, condition: Any) -> list[AnyRow]:
        with self._database.reading() as db:
            return _find(db, condition)

    def _set_aws_job(self, rows: list[AnyRow], job: str | None) -> None:
        with self._database.writing() as db:
            _set_aws_job(db, rows, job)


def _find(db: Connection, condition: Any) -> list[AnyRow]:
    joined = select(executions, tables.rollouts.c.version).join_from(executions, tables.rollouts)
    return list(db.execute(joined.where(condition).order_by(executions.c.rollout.desc())))


def _group_by(rows: list[AnyRow], column: str) -> dict[Any, list[AnyRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups


def _to_key(row: AnyRow) -> Json:
    return {"name": row.device, "rollout_id": row.rollout}


def _set_aws_job(db: Connection, rows: list[AnyRow], job: str | None) -> None:
    if rows:
        db.execute(_UPDATE_EXECUTION, [_to_key(row) | {"aws_job": job} for row in rows])


def _record_success(db: Connection, row: AnyRow, when: float) -> None:
    """Records the device's version, unless the device has reported one itself since then."""
    if (db.scalar(select(devices.c.seen).filter_by(name=row.device)) or 0) < when:
        record_version(db, row.device, row.version, when)
