"""The pairs file: JSON Lines that `dataset` writes, people edit, and `build` and `tune` read."""

import json
import random
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from jumpseat.bundle.passages import Passage
from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.guide.generation.rewording import verify_draft
from jumpseat.studio.build.likely_questions import is_refusal, to_section_name
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    ColumnSpec,
    Record,
    read_records,
)

VERSION = 1
MODEL_LABEL, MAKER_LABEL = "model-labelled", "maker"
LIKELY = "likely"  # the kind of line that is written to find a unit, rather than to train on
_HOLD_OUT_EVERY = 10  # one section in ten is for testing
MAX_CELL_LENGTH = 2000  # characters
_HELD_OUT_NAMES = ("test", "validation", "valid", "val", "dev", "eval")
_COLUMNS = (
    QUESTION,
    replace(ANSWER, unless="evidence"),
    *(
        ColumnSpec(name, required=False)
        for name in ("evidence", "file", "passage", "section", "kind", "split", "label", "version")
    ),
)


@dataclass(frozen=True)
class Example:
    """A question, its answer and the manual's text that supports it: one line of a pairs file."""

    question: str
    evidence: str  # the manual's sentence that answers it; "" until one is found
    file: str
    answer: str
    passage: str  # with its headings, as the model is shown it; "" until one is found
    section: str
    kind: str  # likely, answer, table, no, distracted, refusal or pair
    split: str  # train or test
    label: str = MODEL_LABEL

    @property
    def is_refusal(self) -> bool:
        return is_refusal(self.answer)


def choose_held_out(passages: Sequence[Passage]) -> frozenset[str]:
    """Returns the test sections. They are whole, so no test question is on text trained on."""
    names = {to_section_name(passage.section) for passage in passages}
    return frozenset(sorted(names, key=lambda n: (zlib.crc32(n.encode()), n))[1::_HOLD_OUT_EVERY])


def isolate_anchor(unit: Unit) -> Passage:
    """Returns the one sentence of a unit that the guide shows the model."""
    return Passage(unit.section, (unit.anchor,))


def make_example(question: str, answer: str, unit: Unit, kind: str) -> Example:
    section, passage = unit.section, isolate_anchor(unit).search_text[:MAX_CELL_LENGTH]
    answer, name = answer[:MAX_CELL_LENGTH], to_section_name(section)
    return Example(question, unit.sentence.text, section.file, answer, passage, name, kind, "train")


def assign_splits(examples: Sequence[Example], passages: Sequence[Passage]) -> list[Example]:
    held = choose_held_out(passages)
    return [replace(one, split="test") if one.section in held else one for one in examples]


def sample_likely(examples: list[Example], count: int, seed: int) -> list[Example]:
    """Keeps `count` of the likely questions, one for a sentence, and all the other examples.

    A whole manual's would take days to train on. Those whose answer is a true rewording come first.
    """
    likely = [one for one in examples if one.kind == LIKELY]
    random.Random(seed).shuffle(likely)
    distinct = {one.passage: one for one in likely}.values()
    chosen = sorted(distinct, key=lambda one: not verify_draft(one.answer, one.evidence).text)
    return chosen[:count] + [one for one in examples if one.kind != LIKELY]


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
        if len(cell) > MAX_CELL_LENGTH and name != "evidence":
            raise JumpseatError(
                f"{row.place}: the {name} has over {MAX_CELL_LENGTH:,} characters. Shorten it."
            )
    return Example(
        cells["question"],
        cells["evidence"],
        cells["file"],
        cells["answer"] or cells["evidence"][:MAX_CELL_LENGTH],
        cells["passage"],
        cells["section"],
        cells["kind"].lower() or ("pair" if cells["answer"] else LIKELY),
        "test" if cells["split"].lower() in _HELD_OUT_NAMES else "train",
        cells["label"] or MAKER_LABEL,
    )
