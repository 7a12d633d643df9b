"""Installing one release: verify, stage, check and switch."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from jumpseat.device.folder import Device
from jumpseat.device.ota import preflight, staging
from jumpseat.device.ota.application import IncompatibleRelease, select_compatible_wheels
from jumpseat.device.ota.downloads import Downloader
from jumpseat.device.ota.metadata import verify_release
from jumpseat.device.state import CRASH_COUNT_FILE, STARTED_FILE, DeviceState, Slot
from jumpseat.device.transport.base import FileSource
from jumpseat.errors import JumpseatError
from jumpseat.progress import Stages
from jumpseat.protocol.jobs import SUPERSEDED, JobStatus, RequestRejected
from jumpseat.protocol.release import RELEASE, Release, hash_blobs

_MAX_INTERRUPTED_CHECKS = 3


@dataclass(frozen=True)
class UpdateResult:
    """How a pass of the updater ended, with a message for the user and the fleet."""

    status: JobStatus | None  # None if there was nothing to do
    message: str


class SupersededRelease(IncompatibleRelease):
    """A release that is older than the device's own. That does not count as its failure."""


def check_allowed(slot: Slot, state: DeviceState) -> None:
    """Refuses a release that has failed here, was never rolled out, or would be a downgrade."""
    if slot.digest in state.failed:
        raise IncompatibleRelease(f"It already failed on this device. {state.failed[slot.digest]}")
    if not slot.order:
        raise IncompatibleRelease("The fleet has not rolled it out.")
    if state.active and slot.order < state.active.order:
        raise SupersededRelease(
            f"The fleet rolled it out before {state.active.version}, and has not returned to it."
        )


def finish_job(state: DeviceState, job: str | None, outcome: UpdateResult) -> UpdateResult:
    """Ends a job. Its report waits in the state until the fleet has it."""
    if job and outcome.status:
        state.reports[job] = [outcome.status, outcome.message]
    state.problem = None if outcome.status == JobStatus.SUCCEEDED else outcome.message
    state.repair = None
    state.set_incoming(None)
    state.reset_counters_for(None)
    return outcome


class Installer:
    """Takes a release from a file source to the device's active slot."""

    def __init__(
        self, device: Device, source: FileSource, health: preflight.HealthCheck, stages: Stages
    ) -> None:
        self._device, self._health, self._stages = device, health, stages
        self.downloader = Downloader(source)
        self.release_bytes = 0

    def install(
        self, version: str, job: str | None, still_wanted: Callable[[], bool]
    ) -> UpdateResult:
        """Installs `version`. `still_wanted` is asked last, just before the switch, and the release
        stays staged if that raises."""
        device = self._device
        state = device.state()
        ready = state.staged and state.incoming and state.incoming.version == version
        # Asking the hook first spares hashing a staged release again on every pass.
        if ready and (reason := preflight.run_hook(device, version)):
            return self._defer(version, f"the vehicle: {reason}.")
        try:
            slot, release = self._stage(version, job)
        except IncompatibleRelease as error:
            return self._refuse(version, job, error)
        active = device.state().active
        if not active or active.digest != slot.digest:
            if reason := preflight.run_hook(device, version):
                return self._defer(version, f"the vehicle: {reason}.")
            if fault := self._check_health(slot, release):
                message = f"Release {version} failed its health check: {fault}"
                with device.edit_state() as state:
                    state.remember_failure(slot.digest, message)
                    return finish_job(state, job, UpdateResult(JobStatus.FAILED, message))
            try:
                wanted = still_wanted()
            except (JumpseatError, RequestRejected) as error:  # the rollout may have been halted
                return self._defer(version, f"the fleet to confirm its job. {error}")
            if not wanted:
                return UpdateResult(None, f"The fleet has withdrawn or paused release {version}.")
        return self._switch(slot, job)

    def _stage(self, version: str, job: str | None) -> tuple[Slot, Release]:
        device = self._device
        signed = verify_release(device, self.downloader.source, version, job)
        what = f"the document of release {version}"
        release = RELEASE.decode(self.downloader.read(signed.document, what), what)
        if (own := device.enrolment.product or signed.active_product) not in (
            None,
            release.product,
        ):
            raise IncompatibleRelease(f"It is for {release.product}, and this device is for {own}.")
        wheels = list(select_compatible_wheels(release.wheels).values())
        slot = Slot(version, release.digest, hash_blobs(wheels) if wheels else None, signed.order)
        with device.edit_state() as state:
            check_allowed(slot, state)
            state.set_incoming(slot, job)
        files = staging.stage_manifest(device, slot, release, self.downloader)
        self.release_bytes = sum(blob.bytes for blob in files.values())
        staging.fill_slot(device, slot, files, self.downloader, self._stages)
        return slot, release

    def _refuse(self, version: str, job: str | None, error: IncompatibleRelease) -> UpdateResult:
        outcome = UpdateResult(JobStatus.REJECTED, f"Refused release {version}. {error}")
        with self._device.edit_state() as state:
            if job and isinstance(error, SupersededRelease):
                message = f"{SUPERSEDED} release {version} is not needed. {error}"
                state.reports[job], state.problem = [JobStatus.REJECTED, message], None
                return UpdateResult(None, message)
            if job or version in (state.repair, state.incoming and state.incoming.version):
                finish_job(state, job, outcome)  # a stick that is refused leaves other work alone
        return outcome

    def _defer(self, version: str, awaited: str) -> UpdateResult:
        message = f"Release {version} is staged, and waits for {awaited}"
        with self._device.edit_state() as state:
            state.staged, state.problem, state.setbacks, state.not_before = True, message, 0, 0
        return UpdateResult(JobStatus.IN_PROGRESS, message)

    def _check_health(self, slot: Slot, release: Release) -> str | None:
        """Returns why the release is unhealthy, or None. An interrupted check raises, until that
        has happened too often."""
        device = self._device
        self._stages(f"Checking release {slot.version}")
        try:
            return self._health(device.bundle(slot), device.application(slot), release.checks)
        except preflight.HealthCheckInterrupted as error:
            with device.edit_state() as state:
                state.cut_checks += 1
            if state.cut_checks < _MAX_INTERRUPTED_CHECKS:
                raise
            return str(error)

    def _switch(self, slot: Slot, job: str | None) -> UpdateResult:
        for name in (CRASH_COUNT_FILE, STARTED_FILE):
            (self._device.bundle(slot) / name).unlink(missing_ok=True)
        with self._device.edit_state() as state:
            if not state.active:
                state.announced = slot.digest
            elif state.active.digest != slot.digest:
                state.previous = state.active
            state.activate(slot, time.time())
            outcome = UpdateResult(JobStatus.SUCCEEDED, f"Release {slot.version} is active.")
            return finish_job(state, job, outcome)
