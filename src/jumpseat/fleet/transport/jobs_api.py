"""Answering devices' messages, whichever transport brought them and proved who sent them.

No write here waits for the disk. If one is lost, the device gets its job again, and says the same.
"""

import re
import time

from sqlalchemy import Connection, bindparam

from jumpseat.fleet.auth.rate_limit import Allowance
from jumpseat.fleet.rollouts import control, tracking
from jumpseat.fleet.storage.database import Database
from jumpseat.fleet.storage.tables import AnyRow, executions
from jumpseat.fleet.storage.tables import rollouts as rollout_table
from jumpseat.fleet.transport.messages import Echo, Request, StatusMessage, parse, rejection
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import Code, Rejected, Status
from jumpseat.protocol.stored import Json

MESSAGES_PER_MINUTE = 1200  # from one device
_JOB = re.compile(r"rollout-(\d{1,9})")

_PENDING = tracking.EXECUTIONS.where(
    (executions.c.status == Status.QUEUED) | (executions.c.status == Status.IN_PROGRESS),
    rollout_table.c.state == control.State.RUNNING,
)
_NAMED = tracking.EXECUTIONS.where(
    executions.c.rollout == bindparam("which"), executions.c.status != control.WAITING
)


class Desk:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._allowance = Allowance(MESSAGES_PER_MINUTE, 60)

    def job(self, device: str, operation: str, payload: bytes) -> Json:
        """Raises Rejected."""
        echo = _stamp()
        try:
            echo |= parse(Echo, payload).model_dump(exclude_none=True)
            self._count(device)
            return echo | self._operate(device, operation, parse(Request, payload))
        except Rejected as error:
            raise Rejected(error.reply | echo) from None

    def status(self, device: str, payload: bytes) -> Json:
        self._count(device)
        status = parse(StatusMessage, payload)
        with self._database.writing(synced=False) as db:
            tracking.note_seen(db, device, status.problem)
            if status.failed:
                tracking.note_rollbacks(db, device, status.failed)
            if tracking.note_version(db, device, status.version, status.since):
                tracking.offer_again(db, device, status.version)
        return _stamp()

    def _operate(self, device: str, operation: str, request: Request) -> Json:
        match operation.split("/"):
            case [jobs.START_NEXT]:
                return self._start_next(device, request)
            case [job, "update"]:
                with self._database.writing(synced=False) as db:
                    return _update(db, _find(db, device, job), request)
            case ["get"]:
                row = self._pending(device)
                lists = {"inProgressJobs": Status.IN_PROGRESS, "queuedJobs": Status.QUEUED}
                return {
                    k: [_summary(row)] if row and row.status == s else [] for k, s in lists.items()
                }
            case ["$next", "get"]:
                return _described(self._pending(device), request)
            case [job, "get"]:
                with self._database.reading() as db:
                    return _described(_find(db, device, job), request)
        raise rejection(Code.INVALID_TOPIC, "There is no such operation.")

    def _pending(self, device: str) -> AnyRow | None:
        with self._database.reading() as db:
            return db.execute(_PENDING, {"name": device}).first()

    def _start_next(self, device: str, request: Request) -> Json:
        row = self._pending(device)
        if row and row.status == Status.QUEUED:
            with self._database.writing(synced=False) as db:
                if row := db.execute(_PENDING, {"name": device}).first():
                    control.move(db, row, Status.IN_PROGRESS, request.statusDetails or {})
                    row = db.execute(_PENDING, {"name": device}).one()
        return _described(row, request)

    def _count(self, device: str) -> None:
        if not self._allowance.take(device, 1, time.monotonic()):
            raise rejection(Code.THROTTLED, f"The limit is {MESSAGES_PER_MINUTE} a minute.")


def _update(db: Connection, row: AnyRow, request: Request) -> Json:
    if not request.status:
        raise rejection(Code.INVALID_REQUEST, "An update needs a status.")
    if request.expectedVersion not in (None, row.number):
        raise rejection(Code.VERSION_MISMATCH, f"The version is {row.number}.", _state(row))
    if row.status not in control.OPEN:
        raise rejection(Code.INVALID_STATE_TRANSITION, f"The job is {row.status}.", _state(row))
    details = row.details if request.statusDetails is None else request.statusDetails
    control.move(db, row, Status(request.status), details)
    state = {"status": request.status, "statusDetails": details, "versionNumber": row.number + 1}
    reply: Json = {"executionState": state} if request.includeJobExecutionState else {}
    return reply | (
        {"jobDocument": jobs.document(row.version)} if request.includeJobDocument else {}
    )


def _find(db: Connection, device: str, job: str) -> AnyRow:
    named = _JOB.fullmatch(job)
    if named and (row := db.execute(_NAMED, {"name": device, "which": int(named[1])}).first()):
        return row
    raise rejection(Code.NOT_FOUND, "This device has no such job.")


def _summary(row: AnyRow) -> Json:
    times = {"queuedAt": row.queued, "startedAt": row.started, "lastUpdatedAt": row.updated}
    numbers = {"jobId": f"rollout-{row.rollout}", "versionNumber": row.number, "executionNumber": 1}
    return numbers | {name: int(value) for name, value in times.items() if value}


def _state(row: AnyRow) -> Json:
    status = Status.REJECTED if row.status == control.SUPERSEDED else row.status
    return {"status": status, "statusDetails": row.details, "versionNumber": row.number}


def _described(row: AnyRow | None, request: Request) -> Json:
    if not row:
        return {}
    execution = _summary(row) | _state(row) | {"thingName": row.device}
    if request.includeJobDocument is not False:
        execution["jobDocument"] = jobs.document(row.version)
    return {"execution": execution}


def _stamp() -> Json:
    return {"timestamp": int(time.time())}
