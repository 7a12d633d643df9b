"""Storage of approved answers, the maker's FAQ. It is sharded, so a correction changes one file."""

import base64
import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import Bundle, PartSeries
from jumpseat.bundle.versioned import read_entries, write_entries

VERSION = 1
_SHARDS = 64


@dataclass(frozen=True)
class GroundingPassage:
    """A passage of the manual that supports an approved answer."""

    file: str
    headings: tuple[str, ...]
    pages: tuple[int | None, ...]
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class ApprovedAnswer:
    """A question with the answer that the maker approved for it."""

    question: str
    answer: str
    vector: bytes  # the question's embedding in the index's fixed point, as little-endian int16
    grounds: tuple[GroundingPassage, ...] = ()
    held: str = ""  # why it awaits review; a held answer is never spoken
    reviewed: str = ""  # the maker's latest review mark


def list_speakable_answers(entries: Iterable[ApprovedAnswer]) -> list[str]:
    """Returns the distinct texts of the answers that are not held for review."""
    return list(dict.fromkeys(entry.answer for entry in entries if not entry.held))


def write_approved(folder: Path, entries: Iterable[ApprovedAnswer]) -> None:
    shards: dict[int, list[dict[str, Any]]] = {}
    for entry in sorted(entries, key=lambda entry: entry.question):
        shard = hashlib.sha256(entry.question.encode()).digest()[0] % _SHARDS
        vector = base64.b64encode(entry.vector).decode()
        shards.setdefault(shard, []).append(asdict(entry) | {"vector": vector})
    for shard, rows in shards.items():
        write_entries(folder / PartSeries.APPROVED.member(f"{shard:02}"), VERSION, rows)


def read_approved(bundle: Bundle) -> list[ApprovedAnswer]:
    """Returns all approved answers, including held ones, sorted by question."""
    paths = bundle.members(PartSeries.APPROVED).values()
    entries = [entry for path in paths for entry in read_entries(path, VERSION, _parse_entry)]
    return sorted(entries, key=lambda entry: entry.question)


def _parse_entry(row: dict[str, Any]) -> ApprovedAnswer:
    grounds = tuple(
        GroundingPassage(g["file"], tuple(g["headings"]), tuple(g["pages"]), tuple(g["sentences"]))
        for g in row["grounds"]
    )
    vector = base64.b64decode(row["vector"])
    return ApprovedAnswer(
        row["question"], row["answer"], vector, grounds, row["held"], row["reviewed"]
    )
