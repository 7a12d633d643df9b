"""Keeping a device's state on a disk that may damage it or fill up.

Beside `state.json` lies a spare copy, which holds no consent. If the state is damaged, the device
goes on from the copy, or failing that from what its slots show.

A driver can withdraw consent and wipe on a full disk too. The change is then stored in the name of
a hard link, which takes no space, and overrides `state.json` until that can be written again.
"""

import errno
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from jumpseat.device.ota.integrity import is_intact, list_wheels
from jumpseat.device.state import STARTED_FILE, STATE, DeviceState, Slot
from jumpseat.errors import JumpseatError
from jumpseat.files import fsync_path
from jumpseat.protocol.enrolment import FIRST_ROOT_FILE
from jumpseat.protocol.events import Consent

UNKNOWN_VERSION = "unknown"
_PRIVACY_LINK = "privacy"  # privacy.CONSENT.ERA.WIPING


class StateFile:
    """Reads and writes the state in a device's folder. Writers hold `Device.edit_state`'s lock."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path, self._spare = folder / "state.json", folder / "state-spare.json"

    def read(self) -> tuple[DeviceState | None, bool]:
        """Returns the state, or None for a new device, and whether it had to be recovered."""
        if state := _read_if_sound(self._path):
            return state, False
        state = _read_if_sound(self._spare)
        if not state or (state.active and not self._has_slot(state.active)):
            state = self._infer_from_slots(state)
        return state, bool(state) or self._path.exists()

    def apply_privacy_link(self, state: DeviceState) -> None:
        if link := self._find_privacy_link():
            _, state.consent, era, wiping = link.name.split(".")
            state.era, state.wiping = int(era), wiping == "1"

    def write(self, state: DeviceState, before: DeviceState, recovered: bool) -> None:
        """Stores what differs. With no space, only a change to consent or wiping succeeds."""
        link = self._find_privacy_link()
        try:
            if state != before or recovered or link:
                if link:  # so that it never overrides a later state
                    self._store_privacy_link(state)
                STATE.write(self._path, state.to_json())
                if link := self._find_privacy_link():
                    link.unlink()
                    fsync_path(self._folder)
        except (OSError, JumpseatError):
            privacy = {"consent": state.consent, "era": state.era, "wiping": state.wiping}
            if state != before:
                self._store_privacy_link(state)
            if state != replace(before, heard_ms=state.heard_ms, **privacy):  # type: ignore[arg-type]
                raise
        else:
            with suppress(OSError, JumpseatError):
                self._write_spare(state)

    def _write_spare(self, state: DeviceState) -> None:
        """Leaves out what changes with every upload or setback, so it is seldom written."""
        spare = replace(state, consent=Consent.NONE, heard_ms=0, problem=None)
        spare.reset_counters_for(None)
        if self._path.exists() and spare != _read_if_sound(self._spare):
            STATE.write(self._spare, spare.to_json())

    def _find_privacy_link(self) -> Path | None:
        return next(self._folder.glob(f"{_PRIVACY_LINK}.*.[0-9]*.[01]"), None)

    def _store_privacy_link(self, state: DeviceState) -> None:
        path = self._folder / f"{_PRIVACY_LINK}.{state.consent}.{state.era}.{state.wiping:d}"
        if earlier := self._find_privacy_link():
            earlier.rename(path)
        else:
            path.hardlink_to(self._folder / FIRST_ROOT_FILE)
        fsync_path(self._folder)

    def _has_slot(self, slot: Slot) -> bool:
        return (self._folder / "releases" / slot.digest).is_dir()

    def _infer_from_slots(self, known: DeviceState | None) -> DeviceState | None:
        """Activates the release that started last. One that never started may have been halted.

        A slot does not hold its version. The fleet sends a device's last job again when it reports
        an unknown one, which brings the version back.
        """
        markers = self._folder.glob(f"releases/[!.]*/{STARTED_FILE}")
        if not (latest := max(markers, key=lambda path: path.stat().st_mtime, default=None)):
            return known and replace(known, active=None)
        wheels = list_wheels(latest.parent)
        unpacked = (
            path for path in self._folder.glob("applications/[!.]*") if is_intact(path, wheels)
        )
        application = next((path.name for path in unpacked), None)
        order = known.active.order if known and known.active else 0
        slot = Slot(UNKNOWN_VERSION, latest.parent.name, application, order)
        return replace(known or DeviceState(), active=slot, previous=None, announced=slot.digest)


def _read_if_sound(path: Path) -> DeviceState | None:
    """Returns None for a file that is missing or damaged. A later format is still an error."""
    try:
        return STATE.read(path)
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.EIO):
            raise
    except JumpseatError as error:
        if not error.__cause__:
            raise
    return None
