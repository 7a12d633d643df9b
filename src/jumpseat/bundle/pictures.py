"""Storage of the manual's pictures: a WebP file for each, and one list of captions and legends."""

from dataclasses import asdict, dataclass
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.versioned import read_entries, write_entries

VERSION = 1


@dataclass(frozen=True)
class PictureCaption:
    """What the manual prints with one picture."""

    key: str  # of its part
    caption: str
    legend: list[str]


def write_captions(path: Path, captions: list[PictureCaption]) -> None:
    write_entries(path, VERSION, list(map(asdict, captions)))


def read_captions(bundle: Bundle) -> dict[str, PictureCaption]:
    if not bundle.has(Part.CAPTIONS):
        return {}
    entries = read_entries(bundle.path(Part.CAPTIONS), VERSION, lambda row: PictureCaption(**row))
    return {entry.key: entry for entry in entries}
