"""One pass of the updater: send queued events, run the next job, and report to the fleet."""

import fcntl
import logging
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from jumpseat.device import launcher
from jumpseat.device.folder import Device
from jumpseat.device.ota import job_requests
from jumpseat.device.ota.installer import Installer, UpdateResult, finish_job
from jumpseat.device.ota.job_requests import UpdateJob
from jumpseat.device.ota.preflight import HealthCheck, run_health_check
from jumpseat.device.state import DeviceState
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.device.transport.base import ConnectionLost, Transport, UsbSource, read_all
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.errors import JumpseatError
from jumpseat.progress import Stages, ignore_progress
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import JobStatus, RequestRejected
from jumpseat.protocol.release import STICK, STICK_FILE
from jumpseat.protocol.stored import Json, lock_path

_FIRST_WAIT, _LONGEST_WAIT = 1800, 24 * 3600
_MAX_SETBACKS = 10
_STICK_FILE_BYTES = 65_536
_TAKEN_OVER = "The release's updater does not work, so the installed one stands in."
_log = logging.getLogger(__name__)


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
    with _lock_updater(device), closing(make_transport(device)) as transport:
        events_went = _try_sending_events(device, transport)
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
            job = job_requests.start_next(device, transport)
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
            else:
                if job and events_went:  # the guide has waited for the connection meanwhile
                    _try_sending_events(device, transport)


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


def _try_sending_events(device: Device, transport: Transport) -> bool:
    try:
        send_events(device, transport)
    except (JumpseatError, RequestRejected, OSError) as error:  # the update may still succeed
        _log.warning("Events wait for the next pass. %s", error)
        return False
    return True


def _run_job(
    device: Device, transport: Transport, installer: Installer, job: UpdateJob | None
) -> UpdateResult:
    earlier = device.state().incoming_job
    ended = earlier and not job and job_requests.has_ended(transport, earlier)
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
        return not job or job_requests.start_next(device, transport) == job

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
        is_busy = isinstance(error, RequestRejected) and error.is_temporary
        # Neither a lack of signal nor a busy fleet says anything about the release.
        if wasted_bytes or not (is_busy or isinstance(error, ConnectionLost)):
            wait = min(_FIRST_WAIT * 2 ** min(state.setbacks, _MAX_SETBACKS), _LONGEST_WAIT)
            state.not_before = time.time() + wait * random.uniform(0.5, 1)
            state.setbacks += 1
        return JumpseatError(state.problem)


def _send_reports(device: Device, transport: Transport, last_status: Json | None) -> Json:
    """Sends the queued job reports, and the device's status if it differs from `last_status`."""
    for job, (status, reason) in device.state().reports.items():
        job_requests.report(transport, job, status, reason)
        with device.edit_state() as state:
            del state.reports[job]
    if (current := _build_status(device.state())) != last_status:
        transport.send_status(current)
    return current


def _build_status(state: DeviceState) -> Json:
    """Returns the device's status, which covers what no job does: a USB install or a rollback."""
    version = state.active.version if state.active else None
    problem = jobs.to_status_detail(state.problem) if state.problem else None
    if not problem and launcher.has_taken_over():
        problem = _TAKEN_OVER
    return {"version": version, "since": state.since, "failed": state.failed, "problem": problem}
