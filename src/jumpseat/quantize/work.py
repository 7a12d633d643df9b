"""The work folder: a hidden folder beside the target, where a job saves progress to resume from."""

import fcntl
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically

log = logging.getLogger(__name__)

_VERSION = 1  # of the folder's files. A folder of another version is not resumed.


@dataclass(frozen=True)
class WorkFolder:
    """A job's saved progress, as named parts. Each part is an .npz file of arrays."""

    folder: Path

    @property
    def f16_path(self) -> Path:
        """The source as F16, if it had to be converted."""
        return self.folder / "floats.gguf"

    def save(self, part: str, arrays: Mapping[str, Any]) -> None:
        with write_atomically(self._path(part)) as partial, partial.open("wb") as stream:
            np.savez(stream, **arrays)

    def read(self, part: str, name: str) -> NDArray[Any]:
        with np.load(self._path(part)) as arrays:
            return np.asarray(arrays[name])

    def load_or_compute(
        self, part: str, make: Callable[[], Mapping[str, Any]]
    ) -> dict[str, NDArray[Any]]:
        """Loads a part that an earlier run saved, or else computes it with `make` and saves it."""
        if not self._path(part).exists():
            self.save(part, make())
        with np.load(self._path(part)) as arrays:
            return dict(arrays)

    def check_free_space(self, size: int) -> None:
        """Checks for room for `size` bytes of results, less those that are saved already."""
        used = sum(path.stat().st_size for path in self.folder.iterdir() if path != self.f16_path)
        if (shortfall := size - used - shutil.disk_usage(self.folder).free) > 0:
            raise JumpseatError(
                f"The disk of {self.folder.parent} is too full to quantize on. "
                f"Free {shortfall // 10**6 + 1:,} MB or more, or write to another disk."
            )

    def _path(self, part: str) -> Path:
        return self.folder / f"{part}.npz"


@contextmanager
def open_work_folder(target: Path, job: str, keeps: bool = False) -> Iterator[WorkFolder]:
    """Opens and locks the work folder of `target`, for the job whose digest is `job`.

    The folder survives an interruption, and is removed when the job ends or fails. With `keeps`,
    saved progress survives a failure too.
    """
    folder = target.with_name(f".{target.name}.work")
    folder.mkdir(parents=True, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise JumpseatError(f"Another run is writing {target}. Name another file.") from error
        try:
            _claim(folder / f"job-{_VERSION}-{job}")
            yield WorkFolder(folder)
        except (JumpseatError, OSError):
            if not keeps or len(list(folder.iterdir())) <= 1:
                shutil.rmtree(folder)
            raise
        shutil.rmtree(folder)
    finally:
        os.close(lock)


def _claim(marker: Path) -> None:
    """Marks the folder as this job's, and deletes another job's files and any partial ones."""
    is_same_job, files = marker.exists(), list(marker.parent.iterdir())
    if is_same_job:
        log.warning("Resuming from %s.", marker.parent)
    elif files:
        log.warning("%s is of another model, text or setting. Starting again.", marker.parent)
    for path in files:
        if not is_same_job or path.suffix == ".partial":
            path.unlink()
    marker.touch()
