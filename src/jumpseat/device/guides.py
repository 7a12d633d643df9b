"""The assistant of a bundle, or of whichever release is active in a device's folder."""

from collections.abc import Callable
from pathlib import Path

from jumpseat.device.assistant import Assistant
from jumpseat.device.folder import Device, is_device
from jumpseat.device.following import Follower
from jumpseat.guide.answer import Answer


class Guides:
    def __init__(self, folder: Path, load: Callable[[Path], Assistant]) -> None:
        self._source = Follower(folder, load) if is_device(folder) else load(folder)
        self._version: str | None = None
        self._recorder = None
        if isinstance(self._source, Follower):
            from jumpseat.device.events.recorder import Recorder

            self._recorder = Recorder(Device(folder))

    def current(self) -> Assistant:
        """Call between two questions, since it may move to a new release."""
        return self._source.current() if isinstance(self._source, Follower) else self._source

    def record(self, answer: Answer, asker: str = "") -> None:
        """Makes a device's event of the current assistant's answer, in the background.

        A repeat or a complaint flags only an answer to the same `asker`, which is never sent.
        """
        if self._recorder and isinstance(self._source, Follower):
            self._recorder.record(answer, self._source.loaded, self._source.version, asker)

    def settle(self) -> None:
        """Returns when the latest answer's event is on the disk."""
        if self._recorder:
            self._recorder.settle()

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()

    def news(self) -> str | None:
        """The version of a release that has not been announced on this device, once."""
        if not isinstance(self._source, Follower) or self._source.version == self._version:
            return None
        self._version = self._source.version
        return self._version if self._source.is_news() else None

    @property
    def needs_restart(self) -> bool:
        return isinstance(self._source, Follower) and self._source.needs_restart
