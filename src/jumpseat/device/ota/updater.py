"""One pass of the updater: send what waits, take the next job, and tell the fleet."""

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
from jumpseat.device.ota.installer import Installer, Outcome, record
from jumpseat.device.ota.preflight import Health, ask_real_questions
from jumpseat.device.state import State
from jumpseat.device.telemetry.uploader import link_of, send_events
from jumpseat.device.transport.base import Cut, Link, Stick, read_whole
from jumpseat.device.transport.https import Server
from jumpseat.errors import JumpseatError
from jumpseat.progress import Stages, silent
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import Code, Rejected, Status
from jumpseat.protocol.release import STICK, STICK_FILE
from jumpseat.protocol.stored import Json, locked

_FIRST_WAIT, _LONGEST_WAIT = 1800, 24 * 3600
_MAX_SETBACKS = 10
_STICK_FILE_BYTES = 65_536
_SETTLED = {Code.INVALID_STATE_TRANSITION, Code.TERMINAL_STATE, Code.NOT_FOUND}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    id: str
    version: str | None  # None for a job of another agent's, or of a later one's


def backs_off(state: State, now: float) -> bool:
    """A wait that is longer than any that we set means that the clock has gone back."""
    return 0 < state.not_before - now <= _LONGEST_WAIT


def gives_up(state: State, release_bytes: int) -> bool:
    """A job may throw away as many bytes as its whole release has."""
    return state.setbacks >= _MAX_SETBACKS or 0 < release_bytes < state.wasted_bytes


def update(
    device: Device,
    timer: bool = False,
    health: Health = ask_real_questions,
    stages: Stages = silent,
) -> Outcome:
    """Only a pass from a `timer` backs off or gives up."""
    with _alone(device):
        link = link_of(device)
        try:
            send_events(device, link)
        except (JumpseatError, Rejected, OSError) as error:  # the update may still succeed
            _log.warning("Events wait for the next pass. %s", error)
        if timer and backs_off(device.state(), time.time()):
            return Outcome(None, "Backing off after a setback.")
        installer = Installer(
            device, link if isinstance(link, Server) else Server(device), health, stages
        )
        try:
            told = _report(device, link, None)
            job = _next_job(link)
        except (JumpseatError, Rejected) as error:
            raise _setback(device, error, 0) from error
        try:
            return _work(device, link, installer, job)
        except (JumpseatError, OSError) as error:
            problem = _setback(device, error, installer.downloads.wasted)
            with device.changing() as state:
                if not (timer and gives_up(state, installer.release_bytes)):
                    raise problem from error
                return record(
                    state, job.id if job else None, Outcome(Status.FAILED, f"Gave up. {problem}")
                )
        finally:
            try:
                _report(device, link, told)
            except (JumpseatError, Rejected) as error:
                _log.warning("The fleet will be told on the next pass. %s", error)


def update_from(
    device: Device, stick: Path, health: Health = ask_real_questions, stages: Stages = silent
) -> Outcome:
    if not (stick / STICK_FILE).is_file():
        raise JumpseatError(f"{stick} holds no release. Write one with `jumpseat fleet export`.")
    source = Stick(stick)
    version = STICK.decode(read_whole(source, STICK_FILE, _STICK_FILE_BYTES), stick / STICK_FILE)
    with _alone(device):
        return Installer(device, source, health, stages).install(version, None, lambda: True)


@contextmanager
def _alone(device: Device) -> Iterator[None]:
    device.check_owner()
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(device.folder, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise JumpseatError(
                f"Another update of {device.folder} is running. Wait for it to end."
            ) from error
        yield
        device.tidy()


def _work(device: Device, link: Link, installer: Installer, job: Job | None) -> Outcome:
    earlier = device.state().incoming_job
    ended = earlier and not job and _has_ended(link, earlier)
    with device.changing() as state:
        if ended:
            state.expect(None)
        if job and not job.version:
            outcome = Outcome(Status.REJECTED, f"Refused job {job.id}, which names no release.")
            return record(state, job.id, outcome)
        version = job.version if job else state.repair
        state.count_for(job.id if job else version)
        if not version:
            state.problem = None
            running = f"Release {state.active.version} is active" if state.active else "No release"
            return Outcome(None, f"{running}, and the fleet has no job for this device.")

    def still_wanted() -> bool:
        with suppress(Cut, Rejected):  # no word from the fleet is no reason to waste the download
            return not job or _next_job(link) == job
        return True

    return installer.install(version, job.id if job else None, still_wanted)


def _setback(device: Device, error: Exception, wasted: int) -> JumpseatError:
    with device.changing() as state:
        state.problem = str(error)
        if isinstance(error, Rejected):
            state.problem = f"The fleet refused a request. {error}"
        if not state.knows_time(time.time()):
            state.problem += " This device's clock is unknown, which may be the cause."
        state.wasted_bytes += wasted
        if wasted or not isinstance(error, Cut):  # a lack of signal costs nobody anything
            wait = min(_FIRST_WAIT * 2 ** min(state.setbacks, _MAX_SETBACKS), _LONGEST_WAIT)
            state.not_before = time.time() + wait * random.uniform(0.5, 1)
            state.setbacks += 1
        return JumpseatError(state.problem)


def _next_job(link: Link) -> Job | None:
    execution = link.request(jobs.START_NEXT, {}).get("execution")
    if not execution:
        return None
    name = execution.get("jobId") if isinstance(execution, dict) else None
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise JumpseatError("Refused a job that has no valid id.")
    match execution.get("jobDocument"):
        case {"operation": jobs.OPERATION, "release": str(version)}:
            return Job(name, version)
    return Job(name, None)


def _has_ended(link: Link, job: str) -> bool:
    """A paused job is not offered either, but what it has fetched is still needed."""
    try:
        reply = link.request(f"{job}/get", {})
    except Rejected as error:
        return error.reply.get("code") in _SETTLED
    except Cut:
        return False
    match reply:
        case {"execution": {"status": Status.QUEUED | Status.IN_PROGRESS}}:
            return False
    return True


def _report(device: Device, link: Link, told: Json | None) -> Json:
    """Sends the reports that wait, and the status unless it is the one already `told`."""
    for job, (status, reason) in device.state().reports.items():
        message = {"status": status, "statusDetails": {"reason": jobs.detail(reason)}}
        try:
            link.request(f"{job}/update", message)
        except Rejected as error:  # the job has ended: by a cancel, or by a report already sent
            if error.reply.get("code") not in _SETTLED:
                raise
        with device.changing() as state:
            del state.reports[job]
    if (current := _status(device.state())) != told:
        link.tell(current)
    return current


def _status(state: State) -> Json:
    """It tells what no job can: an install from a stick, or a later rollback."""
    version = state.active.version if state.active else None
    problem = jobs.detail(state.problem) if state.problem else None
    return {"version": version, "since": state.since, "failed": state.failed, "problem": problem}
