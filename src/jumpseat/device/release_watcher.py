"""Keeping a running guide on its device's active release."""

import fcntl
import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Generic, TypeVar

from jumpseat.device import launcher
from jumpseat.device.folder import Device
from jumpseat.device.state import CRASH_COUNT_FILE, STARTED_FILE, Slot
from jumpseat.errors import JumpseatError, UnsupportedFeatureError
from jumpseat.protocol.stored import lock_path

T = TypeVar("T")
_MAX_CRASHES = 3
_log = logging.getLogger(__name__)


class ReleaseWatcher(Generic[T]):
    """Loads the active release's bundle with `load`, and loads again when the release changes.

    A release for which `load` raises is rolled back, if the previous one does load.
    """

    def __init__(self, folder: Path, load: Callable[[Path], T]) -> None:
        self._device, self._load = Device(folder), load
        self._slot_lock = ExitStack()
        self._attempted: Slot | None = None
        self._loaded: tuple[Slot, T] | None = None
        self._reported = ""
        self._switch_to_active()

    @property
    def version(self) -> str:
        assert self._loaded
        return self._loaded[0].version

    @property
    def loaded(self) -> T:
        assert self._loaded
        return self._loaded[1]

    @property
    def needs_restart(self) -> bool:
        """Whether the active release carries another application. `launcher.enter` starts it."""
        active = self._device.state().active
        return active != self._attempted and not self._is_application_running(active)

    def current(self) -> T:
        """Switches to a new release if there is one, and returns what is loaded.

        Call it between two questions. It costs one small read when nothing has changed.
        """
        try:
            if self._device.state().active != self._attempted and not self.needs_restart:
                self._switch_to_active()
        except (JumpseatError, OSError, MemoryError) as error:
            if (reason := str(error) or repr(error)) != self._reported:
                self._reported = reason
                _log.warning("Staying on release %s. %s", self.version, reason)
        return self.loaded

    def claim_announcement(self) -> bool:
        """Returns whether to announce the loaded release. That is true once for each update, across
        all of the device's processes."""
        assert self._loaded
        slot = self._loaded[0]
        with suppress(JumpseatError, OSError), self._device.edit_state() as state:
            if state.active != slot or state.announced == slot.digest:
                return False
            state.announced = slot.digest
            return True
        return False

    def close(self) -> None:
        self._slot_lock.close()

    def _is_application_running(self, slot: Slot | None) -> bool:
        return launcher.is_running(self._device.application(slot))

    def _switch_to_active(self) -> None:
        state = self._device.state()
        active, previous = state.active, state.previous
        if not active:
            raise JumpseatError(
                f"{self._device.folder} has no release yet. Roll one out, and run "
                "`jumpseat device update`."
            )
        self._attempted = active
        if reason := launcher.take_failure(active):
            self._fall_back(active, previous, reason)
            return
        try:
            self._load_release(active, may_give_up=bool(previous))
        except Exception as error:
            lacks_extra = isinstance(error.__cause__, ModuleNotFoundError)
            # The running release may be using the memory, so the new one is not at fault.
            lacks_memory = isinstance(error, MemoryError) and self._loaded
            if isinstance(error, UnsupportedFeatureError) or lacks_extra or lacks_memory:
                raise
            self._fall_back(active, previous, str(error) or repr(error))

    def _fall_back(self, active: Slot, previous: Slot | None, reason: str) -> None:
        """Rolls `active` back, provided that another release is running or does start."""
        if previous and not self._loaded and not self._is_application_running(previous):
            launcher.restart_in_previous(self._device.application(previous), active, reason)
        if previous and not self._loaded:
            with suppress(Exception):
                self._load_release(previous, may_give_up=False)
        if not self._loaded:
            with suppress(OSError), self._device.edit_state() as state:
                state.repair = active.version
            raise JumpseatError(
                f"Release {active.version} does not start. {reason} "
                "`jumpseat device update` fetches any damaged file again."
            )
        _log.warning("Release %s failed to start, so it is rolled back. %s", active.version, reason)
        with suppress(OSError):
            self._device.roll_back(active, reason)

    def _load_release(self, slot: Slot, may_give_up: bool) -> None:
        if self._loaded and self._loaded[0].digest == slot.digest:
            self._loaded = slot, self._loaded[1]
            return
        bundle = self._device.bundle(slot)
        with ExitStack() as lock:
            lock.enter_context(lock_path(bundle, fcntl.LOCK_SH))
            proven = (bundle / STARTED_FILE).exists()
            with nullcontext(0) if proven else _count_crashes(bundle / CRASH_COUNT_FILE) as crashes:
                if may_give_up and crashes >= _MAX_CRASHES:
                    raise JumpseatError(f"It crashed {crashes} times in a row while loading.")
                self._loaded = slot, self._load(bundle)
            if not proven:
                with suppress(OSError):
                    (bundle / STARTED_FILE).touch()
            self._slot_lock.close()
            self._slot_lock = lock.pop_all()


@contextmanager
def _count_crashes(path: Path) -> Iterator[int]:
    """Yields how many processes in a row died inside the block. A lock admits one at a time."""
    with ExitStack() as stack:
        crashes = 0
        with suppress(OSError):  # a full or read-only disk must not stop an answer
            file = stack.enter_context(path.open("ab", buffering=0))
            fcntl.flock(file, fcntl.LOCK_EX)
            stack.callback(file.truncate, 0)
            crashes = path.stat().st_size
            file.write(b".")
        yield crashes
