"""Training examples, and the JSON Lines file in which people read and edit them."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from jumpseat.bundle.passages import Passage
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.guide.generation.prompt import REFUSAL
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    ColumnSpec,
    Record,
    normalize_text,
    read_records,
)

VERSION = 1
MODEL_LABEL, MAKER_LABEL = "model-labelled", "maker"
_HOLD_OUT_EVERY = 10  # one section in ten is for testing
_MAX_CELL_LENGTH = 2000  # characters
_HELD_OUT_NAMES = ("test", "validation", "valid", "val", "dev", "eval")
_COLUMNS = (
    QUESTION,
    ANSWER,
    *(
        ColumnSpec(name, required=False)
        for name in ("passage", "section", "kind", "split", "version")
    ),
    ColumnSpec("label", required=False),
)


@dataclass(frozen=True)
class Example:
    """A question, its answer and the passage that supports it: one line of a dataset."""

    question: str
    answer: str
    passage: str  # with its headings, as the model is shown it; "" until one is found
    section: str
    kind: str  # answer, table, no, distracted, refusal or pair
    split: str  # train or test
    label: str = MODEL_LABEL

    @property
    def is_refusal(self) -> bool:
        return normalize_text(self.answer) == normalize_text(REFUSAL)


def to_section_name(passage: Passage) -> str:
    return " > ".join((passage.section.file, *passage.section.headings))


def choose_held_out(passages: Sequence[Passage]) -> frozenset[str]:
    """Returns the test sections. They are whole, so no test question is on text trained on."""
    names = sorted(set(map(to_section_name, passages)), key=lambda n: (zlib.crc32(n.encode()), n))
    return frozenset(names[1::_HOLD_OUT_EVERY])


def make_example(
    question: str, answer: str, passage: Passage, kind: str, label: str = MODEL_LABEL
) -> Example:
    return Example(
        question, answer, passage.search_text, to_section_name(passage), kind, "train", label
    )


def assign_splits(examples: Sequence[Example], passages: Sequence[Passage]) -> list[Example]:
    held = choose_held_out(passages)
    return [replace(one, split="test") if one.section in held else one for one in examples]


def write_examples(path: Path, examples: Sequence[Example]) -> None:
    rows = (json.dumps(asdict(one) | {"version": VERSION}, ensure_ascii=False) for one in examples)
    with write_atomically(path) as partial:
        partial.write_text("".join(f"{row}\n" for row in rows), "utf-8")


def read_examples(paths: Sequence[Path]) -> list[Example]:
    """Reads datasets and tables of pairs, without duplicates. A folder means the files in it."""
    files = [
        file
        for path in paths
        for file in (sorted(path.glob("[!.]*.*")) if path.is_dir() else [path])
    ]
    found = (_parse_example(row) for file in files for row in read_records(file, _COLUMNS))
    return list(dict.fromkeys(found))


def _parse_example(row: Record) -> Example:
    cells = row.cells
    if cells["passage"] and cells["version"].isdecimal() and int(cells["version"]) > VERSION:
        raise JumpseatError(f"{row.place} is of format {cells['version']}. Upgrade Jumpseat.")
    for name, cell in cells.items():
        if len(cell) > _MAX_CELL_LENGTH:
            raise JumpseatError(
                f"{row.place}: the {name} has over {_MAX_CELL_LENGTH:,} characters. Shorten it."
            )
    return Example(
        cells["question"],
        cells["answer"],
        cells["passage"],
        cells["section"],
        cells["kind"].lower() or "pair",
        "test" if cells["split"].lower() in _HELD_OUT_NAMES else "train",
        cells["label"] or MAKER_LABEL,
    )
