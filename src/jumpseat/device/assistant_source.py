"""The assistant of whichever release is active in a device's folder."""

from collections.abc import Callable
from pathlib import Path

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.source import AssistantSource
from jumpseat.device.folder import Device, is_device
from jumpseat.device.release_watcher import ReleaseWatcher
from jumpseat.guide.answer import Answer


def open_source(folder: Path, load: Callable[[Path], Assistant]) -> AssistantSource:
    """Opens a bundle or a device's folder. `load` makes an assistant of a bundle."""
    return DeviceSource(folder, load) if is_device(folder) else AssistantSource(load(folder))


class DeviceSource(AssistantSource):
    """Follows a device's active release, and records each answer in its outbox."""

    def __init__(self, folder: Path, load: Callable[[Path], Assistant]) -> None:
        from jumpseat.device.telemetry.recorder import Recorder  # a plain bundle starts without it

        self._watcher = ReleaseWatcher(folder, load)
        super().__init__(self._watcher.loaded)
        self._recorder = Recorder(Device(folder))
        self._announced: str | None = None

    def current(self) -> Assistant:
        self._assistant = self._watcher.current()
        return self._assistant

    def record(self, answer: Answer, asker: str = "") -> None:
        self._recorder.record(answer, self._assistant, self._watcher.version, asker)

    def flush(self) -> None:
        self._recorder.flush()

    def take_announcement(self) -> str | None:
        if self._watcher.version == self._announced:
            return None
        self._announced = self._watcher.version
        return self._announced if self._watcher.claim_announcement() else None

    @property
    def needs_restart(self) -> bool:
        return self._watcher.needs_restart

    def close(self) -> None:
        self._recorder.close()
