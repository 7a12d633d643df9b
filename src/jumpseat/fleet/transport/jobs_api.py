"""The server's side of the AWS IoT Jobs protocol, and devices' status reports.

Writes here are not synced to disk. If one is lost, the device gets its job again and repeats its
report.
"""

import re
import time

from sqlalchemy import Connection, bindparam

from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.rollouts import control, tracking
from jumpseat.fleet.storage.database import Database
from jumpseat.fleet.storage.tables import AnyRow, executions
from jumpseat.fleet.storage.tables import rollouts as rollout_table
from jumpseat.fleet.transport.messages import (
    ClientTokenMessage,
    JobRequest,
    StatusMessage,
    make_rejection,
    parse_message,
)
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import ErrorCode, JobStatus, RequestRejected
from jumpseat.protocol.stored import Json

MESSAGES_PER_MINUTE = 1200  # from one device
_JOB_ID = re.compile(r"rollout-(\d{1,9})")

_PENDING_EXECUTION = tracking.DEVICE_EXECUTIONS.where(
    (executions.c.status == JobStatus.QUEUED) | (executions.c.status == JobStatus.IN_PROGRESS),
    rollout_table.c.state == control.RolloutState.RUNNING,
)
_EXECUTION_BY_ID = tracking.DEVICE_EXECUTIONS.where(
    executions.c.rollout == bindparam("rollout_id"), executions.c.status != control.WAITING
)


class JobsApi:
    """Answers a device's messages from any transport, which must have authenticated the device."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._rate_limiter = RateLimiter(MESSAGES_PER_MINUTE, 60)

    def handle_job(self, device: str, operation: str, payload: bytes) -> Json:
        """Returns the reply to a Jobs request such as `start-next`, or raises Rejected."""
        echo = _make_timestamp()
        try:
            echo |= parse_message(ClientTokenMessage, payload).model_dump(exclude_none=True)
            self._check_rate_limit(device)
            return echo | self._dispatch(device, operation, parse_message(JobRequest, payload))
        except RequestRejected as error:
            raise RequestRejected(error.reply | echo) from None

    def handle_status(self, device: str, payload: bytes) -> Json:
        """Records what a device runs, and any releases that it rolled back."""
        self._check_rate_limit(device)
        status = parse_message(StatusMessage, payload)
        with self._database.writing(synced=False) as db:
            tracking.record_contact(db, device, status.problem)
            if status.failed:
                tracking.record_rollbacks(db, device, status.failed)
            if tracking.record_version(db, device, status.version, status.since):
                tracking.requeue_if_restored(db, device, status.version)
        return _make_timestamp()

    def _dispatch(self, device: str, operation: str, request: JobRequest) -> Json:
        match operation.split("/"):
            case [jobs.START_NEXT]:
                return self._start_next(device, request)
            case [job, "update"]:
                with self._database.writing(synced=False) as db:
                    return _update_job(db, _find_execution(db, device, job), request)
            case ["get"]:
                row = self._find_pending(device)
                lists = {"inProgressJobs": JobStatus.IN_PROGRESS, "queuedJobs": JobStatus.QUEUED}
                return {
                    k: [_to_summary(row)] if row and row.status == s else []
                    for k, s in lists.items()
                }
            case ["$next", "get"]:
                return _describe_execution(self._find_pending(device), request)
            case [job, "get"]:
                with self._database.reading() as db:
                    return _describe_execution(_find_execution(db, device, job), request)
        raise make_rejection(ErrorCode.INVALID_TOPIC, "There is no such operation.")

    def _find_pending(self, device: str) -> AnyRow | None:
        with self._database.reading() as db:
            return db.execute(_PENDING_EXECUTION, {"name": device}).first()

    def _start_next(self, device: str, request: JobRequest) -> Json:
        row = self._find_pending(device)
        if row and row.status == JobStatus.QUEUED:
            with self._database.writing(synced=False) as db:
                if row := db.execute(_PENDING_EXECUTION, {"name": device}).first():
                    control.update_execution(
                        db, row, JobStatus.IN_PROGRESS, request.statusDetails or {}
                    )
                    row = db.execute(_PENDING_EXECUTION, {"name": device}).one()
        return _describe_execution(row, request)

    def _check_rate_limit(self, device: str) -> None:
        if not self._rate_limiter.take(device, 1, time.monotonic()):
            raise make_rejection(
                ErrorCode.THROTTLED, f"The limit is {MESSAGES_PER_MINUTE} a minute."
            )


def _update_job(db: Connection, row: AnyRow, request: JobRequest) -> Json:
    if not request.status:
        raise make_rejection(ErrorCode.INVALID_REQUEST, "An update needs a status.")
    if request.expectedVersion not in (None, row.number):
        raise make_rejection(
            ErrorCode.VERSION_MISMATCH, f"The version is {row.number}.", _to_execution_state(row)
        )
    if row.status not in control.OPEN_STATUSES:
        raise make_rejection(
            ErrorCode.INVALID_STATE_TRANSITION,
            f"The job is {row.status}.",
            _to_execution_state(row),
        )
    details = row.details if request.statusDetails is None else request.statusDetails
    control.update_execution(db, row, JobStatus(request.status), details)
    state = {"status": request.status, "statusDetails": details, "versionNumber": row.number + 1}
    reply: Json = {"executionState": state} if request.includeJobExecutionState else {}
    return reply | (
        {"jobDocument": jobs.make_job_document(row.version)} if request.includeJobDocument else {}
    )


def _find_execution(db: Connection, device: str, job: str) -> AnyRow:
    named = _JOB_ID.fullmatch(job)
    if named and (
        row := db.execute(_EXECUTION_BY_ID, {"name": device, "rollout_id": int(named[1])}).first()
    ):
        return row
    raise make_rejection(ErrorCode.NOT_FOUND, "This device has no such job.")


def _to_summary(row: AnyRow) -> Json:
    times = {"queuedAt": row.queued, "startedAt": row.started, "lastUpdatedAt": row.updated}
    numbers = {"jobId": f"rollout-{row.rollout}", "versionNumber": row.number, "executionNumber": 1}
    return numbers | {name: int(value) for name, value in times.items() if value}


def _to_execution_state(row: AnyRow) -> Json:
    status = JobStatus.REJECTED if row.status == control.SUPERSEDED else row.status
    return {"status": status, "statusDetails": row.details, "versionNumber": row.number}


def _describe_execution(row: AnyRow | None, request: JobRequest) -> Json:
    if not row:
        return {}
    execution = _to_summary(row) | _to_execution_state(row) | {"thingName": row.device}
    if request.includeJobDocument is not False:
        execution["jobDocument"] = jobs.make_job_document(row.version)
    return {"execution": execution}


def _make_timestamp() -> Json:
    return {"timestamp": int(time.time())}
