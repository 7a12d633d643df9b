"""Taking one release from a source to the active slot."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from jumpseat.device.folder import Device
from jumpseat.device.ota import preflight, staging
from jumpseat.device.ota.application import Unfit, wheels_for_here
from jumpseat.device.ota.downloads import Downloads
from jumpseat.device.ota.metadata import signed_release
from jumpseat.device.release_watcher import STARTED, STARTS
from jumpseat.device.state import Slot, State
from jumpseat.device.transport.base import Source
from jumpseat.progress import Stages
from jumpseat.protocol.jobs import SUPERSEDED, Status
from jumpseat.protocol.release import RELEASE, Release, digest_of_all

_MAX_CUT_CHECKS = 3


@dataclass(frozen=True)
class Outcome:
    status: Status | None  # None if there was nothing to do
    message: str


class Superseded(Unfit):
    """The device has a later release, which says nothing against this one."""


def check_allowed(slot: Slot, state: State) -> None:
    if slot.digest in state.failed:
        raise Unfit(f"It already failed on this device. {state.failed[slot.digest]}")
    if not slot.order:
        raise Unfit("The fleet has not rolled it out.")
    if state.active and slot.order < state.active.order:
        raise Superseded(
            f"The fleet rolled it out before {state.active.version}, and has not returned to it."
        )


def record(state: State, job: str | None, outcome: Outcome) -> Outcome:
    """Ends a job. Its report waits in the state until the fleet has it."""
    if job and outcome.status:
        state.reports[job] = [outcome.status, outcome.message]
    state.problem = None if outcome.status == Status.SUCCEEDED else outcome.message
    state.repair = None
    state.expect(None)
    state.count_for(None)
    return outcome


class Installer:
    def __init__(
        self, device: Device, source: Source, health: preflight.Health, stages: Stages
    ) -> None:
        self._device, self._health, self._stages = device, health, stages
        self.downloads = Downloads(source)
        self.release_bytes = 0

    def install(self, version: str, job: str | None, still_wanted: Callable[[], bool]) -> Outcome:
        device = self._device
        state = device.state()
        ready = state.staged and state.incoming and state.incoming.version == version
        if ready and (
            reason := preflight.objection(device, version)
        ):  # spares hashing it all again
            return self._wait(version, reason)
        try:
            slot, release = self._stage(version, job)
        except Unfit as error:
            return self._refuse(version, job, error)
        active = device.state().active
        if not active or active.digest != slot.digest:
            if reason := preflight.objection(device, version):
                return self._wait(version, reason)
            if fault := self._fault(slot, release):
                message = f"Release {version} failed its health check: {fault}"
                with device.changing() as state:
                    state.remember_failure(slot.digest, message)
                    return record(state, job, Outcome(Status.FAILED, message))
            if not still_wanted():
                return Outcome(None, f"The fleet has withdrawn or paused release {version}.")
        return self._switch(slot, job)

    def _stage(self, version: str, job: str | None) -> tuple[Slot, Release]:
        device = self._device
        document, order = signed_release(device, self.downloads.source, version, job)
        what = f"the document of release {version}"
        release = RELEASE.decode(self.downloads.read(document, what), what)
        wheels = list(wheels_for_here(release.wheels).values())
        slot = Slot(version, release.digest, digest_of_all(wheels) if wheels else None, order)
        with device.changing() as state:
            check_allowed(slot, state)
            state.expect(slot, job)
        files = staging.files_of(device, slot, release, self.downloads)
        self.release_bytes = sum(blob.bytes for blob in files.values())
        staging.fill(device, slot, files, self.downloads, self._stages)
        return slot, release

    def _refuse(self, version: str, job: str | None, error: Unfit) -> Outcome:
        outcome = Outcome(Status.REJECTED, f"Refused release {version}. {error}")
        with self._device.changing() as state:
            if job and isinstance(error, Superseded):
                message = f"{SUPERSEDED} release {version} is not needed. {error}"
                state.reports[job], state.problem = [Status.REJECTED, message], None
                return Outcome(None, message)
            if job or version in (state.repair, state.incoming and state.incoming.version):
                record(state, job, outcome)  # a stick that is refused leaves other work alone
        return outcome

    def _wait(self, version: str, reason: str) -> Outcome:
        message = f"Release {version} is staged, and waits for the vehicle: {reason}."
        with self._device.changing() as state:
            state.staged, state.problem, state.setbacks, state.not_before = True, message, 0, 0
        return Outcome(Status.IN_PROGRESS, message)

    def _fault(self, slot: Slot, release: Release) -> str | None:
        device = self._device
        self._stages(f"Checking release {slot.version}")
        try:
            return self._health(device.bundle(slot), device.application(slot), release.checks)
        except preflight.CheckCut as error:
            with device.changing() as state:
                state.cut_checks += 1
            if state.cut_checks < _MAX_CUT_CHECKS:
                raise
            return str(error)

    def _switch(self, slot: Slot, job: str | None) -> Outcome:
        for name in (STARTS, STARTED):
            (self._device.bundle(slot) / name).unlink(missing_ok=True)
        with self._device.changing() as state:
            if not state.active:
                state.announced = slot.digest
            elif state.active.digest != slot.digest:
                state.previous = state.active
            state.activate(slot, time.time())
            outcome = Outcome(Status.SUCCEEDED, f"Release {slot.version} is active.")
            return record(state, job, outcome)
