"""Training examples, and the JSON Lines file in which people read and edit them."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from jumpseat.bundle.text import Passage
from jumpseat.errors import JumpseatError
from jumpseat.files import replacing
from jumpseat.guide.generation.prompt import REFUSAL
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    Column,
    Row,
    comparable,
    read_rows,
)

VERSION = 1
MODEL, MAKER = "model-labelled", "maker"
_HELD_OUT = 10  # one section in so many
_MOST_CHARACTERS = 2000  # of a cell
_HELD_OUT_NAMES = ("test", "validation", "valid", "val", "dev", "eval")
_COLUMNS = (
    QUESTION,
    ANSWER,
    *(Column(name, required=False) for name in ("passage", "section", "kind", "split", "version")),
    Column("label", required=False),
)


@dataclass(frozen=True)
class Example:
    question: str
    answer: str
    passage: str  # with its headings, as the model is shown it; "" until one is found
    section: str
    kind: str  # answer, table, no, distracted, refusal or pair
    split: str  # train or test
    label: str = MODEL

    @property
    def refuses(self) -> bool:
        return comparable(self.answer) == comparable(REFUSAL)


def section_of(passage: Passage) -> str:
    return " > ".join((passage.section.file, *passage.section.headings))


def held_out(passages: Sequence[Passage]) -> frozenset[str]:
    """Whole sections, so that no held-out question is about text that was trained on."""
    names = sorted(set(map(section_of, passages)), key=lambda n: (zlib.crc32(n.encode()), n))
    return frozenset(names[1::_HELD_OUT])


def example(question: str, answer: str, passage: Passage, kind: str, label: str = MODEL) -> Example:
    return Example(question, answer, passage.titled, section_of(passage), kind, "train", label)


def split(examples: Sequence[Example], passages: Sequence[Passage]) -> list[Example]:
    held = held_out(passages)
    return [replace(one, split="test") if one.section in held else one for one in examples]


def write_examples(path: Path, examples: Sequence[Example]) -> None:
    rows = (json.dumps(asdict(one) | {"version": VERSION}, ensure_ascii=False) for one in examples)
    with replacing(path) as partial:
        partial.write_text("".join(f"{row}\n" for row in rows), "utf-8")


def read_examples(paths: Sequence[Path]) -> list[Example]:
    """From datasets and from tables of pairs alike. A folder stands for the files in it."""
    files = [
        file
        for path in paths
        for file in (sorted(path.glob("[!.]*.*")) if path.is_dir() else [path])
    ]
    found = (_example(row) for file in files for row in read_rows(file, _COLUMNS))
    return list(dict.fromkeys(found))


def _example(row: Row) -> Example:
    cells = row.cells
    if cells["passage"] and cells["version"].isdecimal() and int(cells["version"]) > VERSION:
        raise JumpseatError(f"{row.place} is of format {cells['version']}. Upgrade Jumpseat.")
    for name, cell in cells.items():
        if len(cell) > _MOST_CHARACTERS:
            raise JumpseatError(
                f"{row.place}: the {name} has over {_MOST_CHARACTERS:,} characters. Shorten it."
            )
    return Example(
        cells["question"],
        cells["answer"],
        cells["passage"],
        cells["section"],
        cells["kind"].lower() or "pair",
        "test" if cells["split"].lower() in _HELD_OUT_NAMES else "train",
        cells["label"] or MAKER,
    )
