"""Writing a bundle atomically: its path always holds the old one or the new one, complete."""

import fcntl
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from packaging.version import Version

from jumpseat.bundle import manifest
from jumpseat.bundle.manifest import Bundle, Manifest, ManifestEntry, Part, PartSeries
from jumpseat.errors import JumpseatError
from jumpseat.files import fsync_path

_FORMAT_2_APPLICATION = "0.2.0"
_INNER_STAGE = ".partial"
# Nothing else in a folder is ever replaced or removed, but for the manifest.
_OWN_FILE = re.compile(
    "|".join(part.replace(".", r"-[0-9a-f]{12}\.") for part in (*Part, *PartSeries))
)


@contextmanager
def stage_bundle(
    target: Path,
    language: str,
    models: dict[str, str],
    oldest: str = manifest.OLDEST_APPLICATION,
    product: str = "",
    version: int = manifest.VERSION,
) -> Iterator[Path]:
    """Yields a folder beside `target`, in which the caller writes each part under its own name.

    They become the bundle if the block ends without an error.
    """
    check_replaceable(target)
    target = target.resolve()
    # Files must reach the target by renaming, which cannot cross into a mounted card or volume.
    inside = target.is_mount() or (target.exists() and not os.access(target.parent, os.W_OK))
    stage = target / _INNER_STAGE if inside else target.with_name(f".{target.name}.partial")
    with _lock_stage(stage, target):
        yield stage
        files = {path.name: _rename_by_hash(path) for path in sorted(stage.iterdir())}
        text = Manifest(language, models, files, oldest, product, version).to_json()
        (stage / manifest.NAME).write_text(text, "utf-8")
        _publish(stage, target, {entry.path for entry in files.values()})


@contextmanager
def restage_bundle(bundle: Bundle, target: Path, oldest: str | None = None) -> Iterator[Path]:
    """Like `stage_bundle`, but the folder starts with a copy of every part of `bundle`.

    It keeps its format, so that devices which run the old bundle can take the new one. Only format
    1 becomes 2, which added the parts that a caller may now write.
    """
    old = bundle.manifest
    oldest = max(oldest or "0", old.oldest_application, _FORMAT_2_APPLICATION, key=Version)
    with stage_bundle(
        target, old.language, old.models, oldest, old.product, max(old.version, 2)
    ) as stage:
        for part in old.files:
            shutil.copyfile(bundle.path(part), stage / part)
        yield stage


def check_replaceable(target: Path) -> None:
    """Raises unless `target` is absent, an empty folder or a bundle."""
    if target.is_dir():
        names = [path.name for path in target.iterdir() if path.name != _INNER_STAGE]
        if not names or any(map(_OWN_FILE.fullmatch, names)):
            return
    if target.exists():
        raise JumpseatError(f"{target} exists and is not a bundle. Name a new or empty folder.")


@contextmanager
def _lock_stage(stage: Path, target: Path) -> Iterator[None]:
    """Locks and empties the staging folder, and removes it afterwards.

    The lock dies with its process, so the next build clears what a killed one left.
    """
    try:
        stage.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise JumpseatError(f"Cannot write beside {target}: {error.strerror}.") from error
    lock = os.open(stage, os.O_RDONLY)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise JumpseatError(
                f"Another build is writing {target}. Wait for it to end."
            ) from error
        try:
            for leftover in stage.iterdir():
                leftover.unlink()
            yield
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    finally:
        os.close(lock)


def _rename_by_hash(path: Path) -> ManifestEntry:
    digest = manifest.sha256_of(path)
    path = path.rename(path.with_stem(f"{path.name.partition('.')[0]}-{digest[:12]}"))
    return ManifestEntry(path.name, path.stat().st_size, digest)


def _publish(stage: Path, target: Path, names: set[str]) -> None:
    """Moves the staged files into `target`, and then removes the old bundle's other files."""
    for path in (*stage.iterdir(), stage):
        fsync_path(path)
    if not target.exists():
        stage.rename(target)
        fsync_path(target.parent)
        return
    for name in (*names, manifest.NAME):  # the manifest's rename is the commit point
        (stage / name).replace(target / name)
        fsync_path(target)
    for path in target.iterdir():
        if _OWN_FILE.fullmatch(path.name) and path.name not in names:
            path.unlink()
