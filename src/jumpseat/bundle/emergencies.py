"""Storage of the fixed texts that a guide says in an emergency."""

from collections.abc import Mapping
from pathlib import Path

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.versioned import read_entries, write_entries
from jumpseat.text.languages import LANGUAGES

VERSION = 1


def write_emergencies(path: Path, texts: Mapping[str, str]) -> None:
    write_entries(path, VERSION, [{"kind": kind, "text": text} for kind, text in texts.items()])


def read_emergencies(bundle: Bundle) -> dict[str, str]:
    """Returns the text for each kind of emergency. Formats 1 and 2 get the language's defaults."""
    texts = LANGUAGES[bundle.manifest.language].list_emergency_texts()
    if bundle.has(Part.EMERGENCIES):
        path = bundle.path(Part.EMERGENCIES)
        texts.update(read_entries(path, VERSION, lambda row: (row["kind"], row["text"])))
    return texts
