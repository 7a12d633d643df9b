"""Finding a release's document through TUF."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from tuf.api import exceptions
from tuf.ngclient.fetcher import FetcherInterface
from tuf.ngclient.updater import Updater

from jumpseat.device.folder import Device
from jumpseat.device.transport.base import Missing, Source, Stick, read_whole
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import FIRST_ROOT
from jumpseat.protocol.jobs import rollout_of
from jumpseat.protocol.release import METADATA_LIFETIME, Blob
from jumpseat.protocol.stored import write_private


class _Fetcher(FetcherInterface):
    """In memory, since the library's own way needs a temporary folder."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def download_bytes(self, url: str, max_length: int) -> bytes:
        try:
            return read_whole(self._source, url, max_length)
        except Missing as error:
            raise exceptions.DownloadHTTPError(f"{url} is missing", 404) from error

    def _fetch(self, url: str) -> Iterator[bytes]:
        raise NotImplementedError  # only downloads of targets come here, and we make our own


class _Updater(Updater):
    """The library has no setting for the time, and does not sync what it stores."""

    def refresh_at(self, now: float) -> float:
        """Returns the time at which the fleet signed."""
        self._trusted_set.reference_time = datetime.fromtimestamp(now, UTC)
        self.refresh()
        return (self._trusted_set.timestamp.expires - METADATA_LIFETIME).timestamp()

    def _persist_file(self, filename: str, data: bytes) -> None:
        path = Path(filename)
        if not path.exists() or path.read_bytes() != data:
            write_private(path, data)

    def _update_root_symlink(self) -> None:
        """Nothing reads the link, since trust always starts from the first root."""


class _StickUpdater(_Updater):
    """Where the device's own metadata is newer than the stick's, it decides until it expires."""

    def _load_timestamp(self) -> None:
        with suppress(exceptions.BadVersionNumberError):
            super()._load_timestamp()


def signed_release(
    device: Device, source: Source, version: str, job: str | None
) -> tuple[Blob, int]:
    """The document of a release, and the job's place in the order of rollouts."""
    folder = device.folder / "trust"
    for leftover in folder.rglob(".*.partial"):
        leftover.unlink()
    now = max(time.time(), device.state().time_floor)
    from_stick = isinstance(source, Stick)
    try:
        root = (device.folder / FIRST_ROOT).read_bytes()
        kind = _StickUpdater if from_stick else _Updater
        updater = kind(str(folder), "metadata", fetcher=_Fetcher(source), bootstrap=root)
        signed = updater.refresh_at(now)
        target = updater.get_targetinfo(version)
    except exceptions.ExpiredMetadataError as error:
        raise JumpseatError(
            f"Refused the fleet's metadata, which is out of date ({error}). Check this device's "
            "clock. A running `jumpseat fleet serve` or a new export signs it afresh."
        ) from error
    except (exceptions.RepositoryError, exceptions.DownloadError) as error:
        raise JumpseatError(
            f"Refused the fleet's metadata ({error}). It is old, changed, or another fleet's."
            + (" Write the stick again with `jumpseat fleet export`." if from_stick else "")
        ) from error
    with device.changing() as state:
        # Metadata that has not expired bounds `now`, so a clock that jumps ahead cannot stick.
        state.time_floor = max(now, signed)
    if not target:
        raise JumpseatError(f"Refused release {version!r}: the fleet has not signed it.")
    order = target.custom.get("rollouts", {}).get(rollout_of(job), target.custom["order"])
    return Blob(target.hashes["sha256"], target.length), order
