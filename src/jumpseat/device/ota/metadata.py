"""Verifying the fleet's TUF metadata, and finding a release's document in it.

python-tuf's `Updater` does not sync the files that it writes, and judges expiry by the system clock
alone. So it works on a scratch copy of the device's `trust/` folder. This module then checks expiry
against the device's time floor too, and stores the files that changed.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tuf.api import exceptions
from tuf.api.metadata import Metadata, TargetFile  # type: ignore[attr-defined]
from tuf.ngclient.config import UpdaterConfig
from tuf.ngclient.fetcher import FetcherInterface
from tuf.ngclient.updater import Updater

from jumpseat.device.folder import Device
from jumpseat.device.transport.base import FileMissing, FileSource, UsbSource, read_all
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import FIRST_ROOT_FILE
from jumpseat.protocol.jobs import parse_rollout_number
from jumpseat.protocol.release import DEFAULT_PRODUCT, METADATA_LIFETIME, Blob
from jumpseat.protocol.stored import write_private

_TRUST = "trust"
_SCRATCH = "trust-scratch"  # in the device's folder, since there may be no temporary one
_TIMESTAMP = "timestamp.json"
_ONLINE_ROLES = (_TIMESTAMP, "snapshot.json", "targets.json")  # in the order of verification
# A fleet delegates to no other role, whose expiry would escape the check against the time floor.
_CONFIG = UpdaterConfig(max_delegations=0)


@dataclass(frozen=True)
class SignedRelease:
    """What the fleet's metadata says of a release, and of the one that the device runs."""

    document: Blob
    order: int  # the job's place in the order of rollouts
    active_product: str | None  # None if the device runs no release that the fleet knows


class _Fetcher(FetcherInterface):
    """Reads metadata from a source, or the timestamp from `own_timestamp` if that is given.

    It reads into memory, since the library's own way needs a temporary folder.
    """

    def __init__(self, source: FileSource, own_timestamp: Path | None = None) -> None:
        self._source, self._own_timestamp = source, own_timestamp

    def download_bytes(self, url: str, max_length: int) -> bytes:
        if self._own_timestamp and url.endswith(_TIMESTAMP):
            return self._own_timestamp.read_bytes()
        try:
            return read_all(self._source, url, max_length)
        except FileMissing as error:
            raise exceptions.DownloadHTTPError(f"{url} is missing", 404) from error

    def _fetch(self, url: str) -> Iterator[bytes]:
        raise NotImplementedError  # only downloads of targets come here, and we make our own


def verify_release(
    device: Device, source: FileSource, version: str, job: str | None
) -> SignedRelease:
    state = device.state()
    now = max(time.time(), state.time_floor)
    versions = [version, state.active.version if state.active else None]
    try:
        with _scratch_copy(device, now) as scratch:
            target, active = _find_targets(device, scratch, source, versions)
            for name in ("root.json", *_ONLINE_ROLES):
                if _read_expiry(scratch / name) <= now:
                    raise exceptions.ExpiredMetadataError(f"{name} is expired")
            signed_at = _read_expiry(scratch / _TIMESTAMP) - METADATA_LIFETIME.total_seconds()
    except exceptions.ExpiredMetadataError as error:
        raise JumpseatError(
            f"Refused the fleet's metadata, which is out of date ({error}). Check this device's "
            "clock. A running `jumpseat fleet serve` or a new export signs it afresh."
        ) from error
    except (exceptions.RepositoryError, exceptions.DownloadError) as error:
        from_stick = isinstance(source, UsbSource)
        raise JumpseatError(
            f"Refused the fleet's metadata ({error}). It is old, changed, or another fleet's."
            + (" Write the stick again with `jumpseat fleet export`." if from_stick else "")
        ) from error
    with device.edit_state() as state:
        # Metadata that has not expired bounds `now`, so a clock that jumps ahead cannot stick.
        state.time_floor = max(now, signed_at)
    if not target:
        raise JumpseatError(f"Refused release {version!r}: the fleet has not signed it.")
    order = target.custom.get("rollouts", {}).get(parse_rollout_number(job), target.custom["order"])
    product = active.custom.get("product", DEFAULT_PRODUCT) if active else None
    return SignedRelease(Blob(target.hashes["sha256"], target.length), order, product)


def _find_targets(
    device: Device, scratch: Path, source: FileSource, versions: list[str | None]
) -> list[TargetFile | None]:
    """Runs TUF's client workflow in `scratch`, starting from the device's first root."""
    root = (device.folder / FIRST_ROOT_FILE).read_bytes()

    def look_up(fetcher: _Fetcher) -> list[TargetFile | None]:
        updater = Updater(str(scratch), "metadata", fetcher=fetcher, config=_CONFIG, bootstrap=root)
        return [updater.get_targetinfo(version) if version else None for version in versions]

    try:
        return look_up(_Fetcher(source))
    except exceptions.BadVersionNumberError:
        if not isinstance(source, UsbSource):
            raise
        # A stick may be older than the device's own metadata, which then decides until it expires.
        # A wrong version in any role but the timestamp fails again.
        return look_up(_Fetcher(source, own_timestamp=scratch / _TIMESTAMP))


@contextmanager
def _scratch_copy(device: Device, now: float) -> Iterator[Path]:
    """Yields a copy of the trusted metadata, and stores the changes to it afterwards.

    The library writes only what it has verified, so changes are stored after an error too.
    Otherwise a device could forget a new root, and go on trusting the keys that it revokes.
    """
    trust, scratch = device.folder / _TRUST, device.folder / _SCRATCH
    for leftover in trust.rglob(".*.partial"):
        leftover.unlink()
    if scratch.exists():  # an earlier pass was cut short
        shutil.rmtree(scratch)
    if trust.exists():
        shutil.copytree(trust, scratch)
    try:
        yield scratch
    finally:
        _store_changes(scratch, trust, now)
        shutil.rmtree(scratch, ignore_errors=True)


def _store_changes(scratch: Path, trust: Path, now: float) -> None:
    """Stores each new or changed file durably. An expired root is kept, as a link in the chain."""
    roots = sorted(scratch.glob("root_history/*.json"))
    for path in filter(Path.exists, (*roots, *(scratch / name for name in _ONLINE_ROLES))):
        stored, data = trust / path.relative_to(scratch), path.read_bytes()
        changed = not stored.exists() or stored.read_bytes() != data
        if changed and (path in roots or _read_expiry(path) > now):
            write_private(stored, data)


def _read_expiry(path: Path) -> float:
    """Returns when a metadata file expires, in seconds since 1970."""
    return float(Metadata.from_file(str(path)).signed.expires.timestamp())
