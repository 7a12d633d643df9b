"""Storage of a bundle's tuning history, which also sets its default answer style."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.versioned import read_entries, write_entries

VERSION = 1
OLDEST_GENERATING_APPLICATION = "0.3.0"  # an earlier Jumpseat would quote instead


class AnswerStyle(StrEnum):
    """Whether answers quote the manual, or are reworded by the tuned model."""

    QUOTED = "quoted"
    GENERATED = "generated"


@dataclass(frozen=True)
class TuningRecord:
    """One run of `jumpseat tune`."""

    style: str  # the bundle's default
    examples: int
    steps: int
    seed: int


def write_tunings(folder: Path, tunings: list[TuningRecord]) -> None:
    write_entries(folder / Part.TUNING, VERSION, [asdict(tuning) for tuning in tunings])


def read_tunings(bundle: Bundle) -> list[TuningRecord]:
    """Returns a record for each time that the bundle was tuned. The last sets the default style."""
    if not bundle.has(Part.TUNING):
        return []
    return read_entries(bundle.path(Part.TUNING), VERSION, lambda row: TuningRecord(**row))
