"""Checking that an unpacked application still matches its wheels."""

import hashlib
import zipfile
from pathlib import Path

from jumpseat.protocol.release import ZIP_ERRORS, Blob


def list_wheels(bundle: Path) -> list[Path]:
    return sorted(bundle.glob("*.whl"))


def is_intact(folder: Path, wheels: list[Path]) -> bool:
    files: dict[str, Blob] = {}  # of two with one name, the later was unpacked over the earlier
    try:
        for wheel in wheels:
            with zipfile.ZipFile(wheel) as archive:
                members = (member for member in archive.infolist() if not member.is_dir())
                files |= {member.filename: _hash_member(archive, member) for member in members}
        found = all(blob.is_at(folder / name) for name, blob in files.items())
    except (OSError, *ZIP_ERRORS):
        return False
    return bool(wheels) and folder.is_dir() and found


def _hash_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Blob:
    with archive.open(member) as file:
        assert isinstance(file, zipfile.ZipExtFile)
        return Blob(hashlib.file_digest(file, "sha256").hexdigest(), member.file_size)
