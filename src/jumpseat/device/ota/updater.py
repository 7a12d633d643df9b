"""One pass of the updater: send queued events, run the next job, and report to the fleet."""

import fcntl
import logging
import random
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from jumpseat.device.folder import Device
from jumpseat.device.ota.installer import Installer, UpdateResult, finish_job
from jumpseat.device.ota.preflight import HealthCheck, run_health_check
from jumpseat.device.state import DeviceState
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.device.transport.base import ConnectionLost, Transport, UsbSource, read_all
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.errors import JumpseatError
from jumpseat.progress import Stages, ignore_progress
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import ErrorCode, JobStatus, RequestRejected
from jumpseat.protocol.release import STICK, STICK_FILE
from jumpseat.protocol.stored import Json, lock_path

_FIRST_WAIT, _LONGEST_WAIT = 1800, 24 * 3600
_MAX_SETBACKS = 10
_STICK_FILE_BYTES = 65_536
_JOB_ENDED_CODES = {
    ErrorCode.INVALID_STATE_TRANSITION,
    ErrorCode.TERMINAL_STATE,
    ErrorCode.NOT_FOUND,
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class UpdateJob:
    """A job from the fleet, and the release that it asks for."""

    id: str
    version: str | None  # None if the job is meant for another program, or a later Jumpseat


def is_backing_off(state: DeviceState, now: float) -> bool:
    """Whether to wait. A wait longer than any that we set means that the clock has gone back."""
    return 0 < state.not_before - now <= _LONGEST_WAIT


def should_give_up(state: DeviceState, release_bytes: int) -> bool:
    """Whether a job has failed too often, or discarded more bytes than its whole release has."""
    return state.setbacks >= _MAX_SETBACKS or 0 < release_bytes < state.wasted_bytes


def update(
    device: Device,
    timer: bool = False,
    health: HealthCheck = run_health_check,
    stages: Stages = ignore_progress,
) -> UpdateResult:
    """Runs one pass against the fleet. Only a pass from a `timer` backs off or gives up."""
    with _lock_updater(device):
        transport = make_transport(device)
        try:
            send_events(device, transport)
        except (JumpseatError, RequestRejected, OSError) as error:  # the update may still succeed
            _log.warning("Events wait for the next pass. %s", error)
        if timer and is_backing_off(device.state(), time.time()):
            return UpdateResult(None, "Backing off after a setback.")
        installer = Installer(
            device,
            transport if isinstance(transport, HttpsTransport) else HttpsTransport(device),
            health,
            stages,
        )
        try:
            last_status = _send_reports(device, transport, None)
            job = _fetch_next_job(transport)
        except (JumpseatError, RequestRejected) as error:
            raise _record_setback(device, error, 0) from error
        try:
            return _run_job(device, transport, installer, job)
        except (JumpseatError, OSError) as error:
            problem = _record_setback(device, error, installer.downloader.wasted_bytes)
            with device.edit_state() as state:
                if not (timer and should_give_up(state, installer.release_bytes)):
                    raise problem from error
                return finish_job(
                    state,
                    job.id if job else None,
                    UpdateResult(JobStatus.FAILED, f"Gave up. {problem}"),
                )
        finally:
            try:
                _send_reports(device, transport, last_status)
            except (JumpseatError, RequestRejected) as error:
                _log.warning("The fleet will be told on the next pass. %s", error)


def update_from_usb(
    device: Device,
    stick: Path,
    health: HealthCheck = run_health_check,
    stages: Stages = ignore_progress,
) -> UpdateResult:
    """Installs the release on a USB stick, with no network."""
    if not (stick / STICK_FILE).is_file():
        raise JumpseatError(f"{stick} holds no release. Write one with `jumpseat fleet export`.")
    source = UsbSource(stick)
    version = STICK.decode(read_all(source, STICK_FILE, _STICK_FILE_BYTES), stick / STICK_FILE)
    with _lock_updater(device):
        return Installer(device, source, health, stages).install(version, None, lambda: True)


@contextmanager
def _lock_updater(device: Device) -> Iterator[None]:
    device.check_owner()
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_path(device.folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise JumpseatError(
                f"Another update of {device.folder} is running. Wait for it to end."
            ) from error
        yield
        device.remove_unused()


def _run_job(
    device: Device, transport: Transport, installer: Installer, job: UpdateJob | None
) -> UpdateResult:
    earlier = device.state().incoming_job
    ended = earlier and not job and _has_ended(transport, earlier)
    with device.edit_state() as state:
        if ended:
            state.set_incoming(None)
        if job and not job.version:
            outcome = UpdateResult(
                JobStatus.REJECTED, f"Refused job {job.id}, which names no release."
            )
            return finish_job(state, job.id, outcome)
        version = job.version if job else state.repair
        state.reset_counters_for(job.id if job else version)
        if not version:
            state.problem = None
            running = f"Release {state.active.version} is active" if state.active else "No release"
            return UpdateResult(None, f"{running}, and the fleet has no job for this device.")

    def still_wanted() -> bool:
        with suppress(
            ConnectionLost, RequestRejected
        ):  # no word from the fleet is no reason to waste the download
            return not job or _fetch_next_job(transport) == job
        return True

    return installer.install(version, job.id if job else None, still_wanted)


def _record_setback(device: Device, error: Exception, wasted_bytes: int) -> JumpseatError:
    """Stores a failed attempt, extends the backoff, and returns the error to raise."""
    with device.edit_state() as state:
        state.problem = str(error)
        if isinstance(error, RequestRejected):
            state.problem = f"The fleet refused a request. {error}"
        if not state.knows_time(time.time()):
            state.problem += " This device's clock is unknown, which may be the cause."
        state.wasted_bytes += wasted_bytes
        if wasted_bytes or not isinstance(
            error, ConnectionLost
        ):  # a lack of signal costs nobody anything
            wait = min(_FIRST_WAIT * 2 ** min(state.setbacks, _MAX_SETBACKS), _LONGEST_WAIT)
            state.not_before = time.time() + wait * random.uniform(0.5, 1)
            state.setbacks += 1
        return JumpseatError(state.problem)


def _fetch_next_job(transport: Transport) -> UpdateJob | None:
    execution = transport.request(jobs.START_NEXT, {}).get("execution")
    if not execution:
        return None
    name = execution.get("jobId") if isinstance(execution, dict) else None
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise JumpseatError("Refused a job that has no valid id.")
    match execution.get("jobDocument"):
        case {"operation": jobs.OPERATION, "release": str(version)}:
            return UpdateJob(name, version)
    return UpdateJob(name, None)


def _has_ended(transport: Transport, job: str) -> bool:
    """Asks whether `job` is over. A paused job is not offered either, but keeps its downloads."""
    try:
        reply = transport.request(f"{job}/get", {})
    except RequestRejected as error:
        return error.reply.get("code") in _JOB_ENDED_CODES
    except ConnectionLost:
        return False
    match reply:
        case {"execution": {"status": JobStatus.QUEUED | JobStatus.IN_PROGRESS}}:
            return False
    return True


def _send_reports(device: Device, transport: Transport, last_status: Json | None) -> Json:
    """Sends the queued job reports, and the device's status if it differs from `last_status`."""
    for job, (status, reason) in device.state().reports.items():
        message = {"status": status, "statusDetails": {"reason": jobs.to_status_detail(reason)}}
        try:
            transport.request(f"{job}/update", message)
        except (
            RequestRejected
        ) as error:  # the job has ended: by a cancel, or by a report already sent
            if error.reply.get("code") not in _JOB_ENDED_CODES:
                raise
        with device.edit_state() as state:
            del state.reports[job]
    if (current := _build_status(device.state())) != last_status:
        transport.send_status(current)
    return current


def _build_status(state: DeviceState) -> Json:
    """Returns the device's status, which covers what no job does: a USB install or a rollback."""
    version = state.active.version if state.active else None
    problem = jobs.to_status_detail(state.problem) if state.problem else None
    return {"version": version, "since": state.since, "failed": state.failed, "problem": problem}
