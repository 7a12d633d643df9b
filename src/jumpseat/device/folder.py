"""A device's folder: its credential, its state, and a slot for each release."""

import fcntl
import logging
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path

from jumpseat.bundle.manifest import Bundle
from jumpseat.device.ota.integrity import is_intact, list_wheels
from jumpseat.device.state import DeviceState, Slot
from jumpseat.device.state_file import StateFile
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import ENROLMENT, ENROLMENT_FILE, Enrolment
from jumpseat.protocol.events import Consent
from jumpseat.protocol.stored import lock_path

OUTBOX_FILE = "outbox.sqlite"
_RECOVERED = "Its state was damaged, and has been mended. Its consent is now none."
_log = logging.getLogger(__name__)


def is_device(path: Path) -> bool:
    return (path / ENROLMENT_FILE).is_file()


class Device:
    """An enrolled device's folder, with the paths of its releases and access to its state."""

    def __init__(self, folder: Path) -> None:
        if not is_device(folder):
            raise JumpseatError(
                f"{folder} is not a device's folder: it has no {ENROLMENT_FILE}. "
                "Make one with `jumpseat fleet enroll`."
            )
        self.folder = folder.resolve()
        self.releases = self.folder / "releases"
        self.applications = self.folder / "applications"
        self._state_file = StateFile(self.folder)

    @cached_property
    def enrolment(self) -> Enrolment:
        """It is read when first needed, so a guide answers even if it is damaged."""
        return ENROLMENT.read(self.folder / ENROLMENT_FILE)

    def state(self) -> DeviceState:
        """Reads the state from the disk. A damaged one is recovered, with no consent."""
        return self._read_state()[0]

    def check_owner(self) -> None:
        """Refuses any user but the folder's owner: the guide could not read what root wrote."""
        if (owner := self.folder.stat().st_uid) != os.geteuid():
            raise PermissionError(f"Only its owner, user {owner}, may change {self.folder}")

    @contextmanager
    def edit_state(self) -> Iterator[DeviceState]:
        """Yields the state under a lock, and writes it back if it changed.

        The updater and a running guide both write the state.
        """
        self.check_owner()
        with lock_path(self.folder / ENROLMENT_FILE):
            state, recovered = self._read_state()
            if recovered:
                _log.warning("%s: %s", self.folder, _RECOVERED)
                self.discard_outbox()
            before = deepcopy(state)
            yield state
            self._state_file.write(state, before, recovered)

    def mend_state(self) -> None:
        """Makes `state.json` sound and current if it can, since an older application reads only
        that."""
        with suppress(JumpseatError, OSError), self.edit_state():
            pass

    def discard_outbox(self) -> None:
        for path in self.folder.glob(f"{OUTBOX_FILE}*"):
            path.unlink()

    def bundle(self, slot: Slot) -> Path:
        return self.releases / slot.digest

    def application(self, slot: Slot | None) -> Path | None:
        return self.applications / slot.application if slot and slot.application else None

    def roll_back(self, slot: Slot, reason: str) -> None:
        """Returns to the previous release, because `slot` did not start.

        If its files were damaged on the device, the release is not marked as failed, and the next
        update repairs them.
        """
        try:
            Bundle(self.bundle(slot))
            application = self.application(slot)
            damaged = bool(
                application and not is_intact(application, list_wheels(self.bundle(slot)))
            )
        except JumpseatError:
            damaged = True
        with self.edit_state() as state:
            if state.active != slot:
                return
            if not state.previous:
                if damaged and not state.repair:
                    state.repair = slot.version
                return
            state.activate(state.previous, time.time())
            state.announced, state.previous = state.previous.digest, None
            state.problem = f"Release {slot.version} failed to start: {reason}"
            if damaged:
                state.repair = slot.version
            else:
                state.remember_failure(slot.digest, state.problem)

    def remove_unused(self) -> None:
        """Removes the releases and applications that neither the state nor a running guide uses."""
        with self.edit_state() as state:  # so that no write of the state is under way
            for path in (*self.folder.glob(".*.partial"), *self.releases.glob("*/.*.partial")):
                path.unlink()
        slots = [slot for slot in (state.active, state.previous, state.incoming) if slot]
        kept = {*map(self.bundle, slots), *map(self.application, slots)}
        for path in {*self.releases.glob("*/"), *self.applications.glob("*/")} - kept:
            with suppress(BlockingIOError), lock_path(path, fcntl.LOCK_EX | fcntl.LOCK_NB):
                trash = path.with_name(f".{secrets.token_hex(8)}")  # so none is seen half removed
                shutil.rmtree(path.rename(trash))

    def _read_state(self) -> tuple[DeviceState, bool]:
        state, recovered = self._state_file.read()
        state = state or DeviceState()
        self._state_file.apply_privacy_link(state)
        if not state.time_floor:
            with suppress(JumpseatError):
                state.time_floor = self.enrolment.enrolled
        if recovered:
            state.consent, state.problem = Consent.NONE, _RECOVERED
        return state, recovered
