"""Telling whether an unpacked application is still what its wheels hold."""

import hashlib
import zipfile
from pathlib import Path

from jumpseat.protocol.release import BAD_ARCHIVE, Blob


def wheels_in(bundle: Path) -> list[Path]:
    return sorted(bundle.glob("*.whl"))


def is_whole(folder: Path, wheels: list[Path]) -> bool:
    files: dict[str, Blob] = {}  # of two with one name, the later was unpacked over the earlier
    try:
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                members = (member for member in archive.infolist() if not member.is_dir())
                files |= {member.filename: _blob(archive, member) for member in members}
        found = all(blob.is_at(folder / name) for name, blob in files.items())
    except (OSError, *BAD_ARCHIVE):
        return False
    return bool(wheels) and folder.is_dir() and found


def _blob(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Blob:
    with archive.open(member) as file:
        assert isinstance(file, zipfile.ZipExtFile)
        return Blob(hashlib.file_digest(file, "sha256").hexdigest(), member.file_size)
