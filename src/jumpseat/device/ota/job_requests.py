"""A device's side of the Jobs protocol: taking a job, checking on it, and reporting its end."""

import re
from dataclasses import dataclass

from jumpseat.device.folder import Device
from jumpseat.device.transport.base import ConnectionLost, Transport
from jumpseat.errors import JumpseatError
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import ErrorCode, JobStatus, RequestRejected
from jumpseat.protocol.stored import Json

_JOB_ENDED_CODES = {
    ErrorCode.INVALID_STATE_TRANSITION,
    ErrorCode.TERMINAL_STATE,
    ErrorCode.NOT_FOUND,
}
_OPEN_STATUSES = (JobStatus.QUEUED, JobStatus.IN_PROGRESS)


@dataclass(frozen=True)
class UpdateJob:
    """A job from the fleet, and the release that it asks for."""

    id: str
    version: str | None  # None if the job is meant for a later Jumpseat


def start_next(device: Device, transport: Transport) -> UpdateJob | None:
    """Returns the job that the fleet offers now, and marks it as in progress."""
    if device.enrolment.public_broker:
        return _start_own_job(transport)
    execution = transport.request(jobs.START_NEXT, {}).get("execution")
    return _to_job(execution) if execution else None


def has_ended(transport: Transport, job: str) -> bool:
    """Asks whether `job` is over. A paused job is not offered either, but keeps its downloads."""
    try:
        return not _describe_if_open(transport, job)
    except (RequestRejected, ConnectionLost):
        return False


def report(transport: Transport, job: str, status: str, reason: str) -> None:
    """Reports a job's end, unless a cancel or an earlier report has ended it."""
    message = {"status": status, "statusDetails": {"reason": jobs.to_status_detail(reason)}}
    _request_if_open(transport, f"{job}/update", message)


def _start_own_job(transport: Transport) -> UpdateJob | None:
    """At AWS, a thing's queue may hold other programs' jobs, which `start-next` would take.

    Of Jumpseat's, it starts the latest rollout's. AWS may still be canceling an earlier one.
    """
    reply = transport.request("get", {})
    pending = [*reply.get("inProgressJobs", ()), *reply.get("queuedJobs", ())]
    names = [_to_job(summary).id for summary in pending]
    for name in sorted(names, key=lambda name: -int(jobs.parse_rollout_number(name) or 0)):
        match execution := _describe_if_open(transport, name):
            case {"jobDocument": {"operation": str(operation)}} if operation.startswith("jumpseat"):
                starting = {"status": JobStatus.IN_PROGRESS}
                if _request_if_open(transport, f"{name}/update", starting) is not None:
                    return _to_job(execution)
    return None


def _describe_if_open(transport: Transport, job: str) -> Json | None:
    match _request_if_open(transport, f"{job}/get", {}):
        case {"execution": {"status": status} as execution} if status in _OPEN_STATUSES:
            return dict(execution)
    return None


def _request_if_open(transport: Transport, operation: str, message: Json) -> Json | None:
    """Returns the reply, or None if the request's job has ended."""
    try:
        return transport.request(operation, message)
    except RequestRejected as error:
        if error.reply.get("code") not in _JOB_ENDED_CODES:
            raise
    return None


def _to_job(execution: object) -> UpdateJob:
    match execution:
        case {"jobId": str(name), **rest} if re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
            match rest.get("jobDocument"):
                case {"operation": jobs.OPERATION, "release": str(version)}:
                    return UpdateJob(name, version)
            return UpdateJob(name, None)
    raise JumpseatError("Refused a job that has no valid id.")
