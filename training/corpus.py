"""The invented manuals in `manuals/`, with their model-written questions and labels."""

import json
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from jumpseat.bundle.units.compiler import compile_units
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.retrieval.query import join_turns
from jumpseat.manual import read_manual
from jumpseat.studio.build.sections import make_section

FOLDER = Path(__file__).with_name("manuals")
# No shipped weight is trained on these. They set thresholds, and show how a model generalizes.
HELD_OUT = ("diesel-estate", "minivan")


def list_manuals() -> list[str]:
    return sorted(path.name for path in FOLDER.iterdir() if path.is_dir())


def list_training_manuals() -> list[str]:
    """Returns the English manuals that the encoders learn from."""
    return [name for name in list_manuals() if language_of(name) == "en" and name not in HELD_OUT]


def language_of(name: str) -> str:
    return next((code for code in ("de", "zh") if name.endswith(f"-{code}")), "en")


def read_annotations(name: str) -> list[dict[str, Any]]:
    """Returns a row for each sentence, in the manual's order. README.md describes the fields."""
    lines = (FOLDER / name / "annotations.jsonl").read_text("utf-8").splitlines()
    return list(map(json.loads, lines))


@dataclass(frozen=True)
class Example:
    """A question about one manual, and the unit that answers it best, if any does."""

    question: str
    earlier: tuple[str, ...]  # what was asked before a follow-up
    unit: int | None
    also_right: frozenset[int] = frozenset()  # other units that hold the answering sentence

    @property
    def query(self) -> str:
        return join_turns(self.earlier, self.question)


@dataclass(frozen=True)
class PracticeManual:
    """An invented manual as `build` compiles it, with its questions."""

    name: str
    units: list[Unit]
    examples: list[Example]


@cache
def load_manual(name: str) -> PracticeManual:
    sections = list(map(make_section, read_manual([FOLDER / name / "manual.md"]).sections))
    units = compile_units(sections, language_of(name))
    places = [(s, at) for s in sections for at, x in enumerate(s.sentences) if x.kind != "heading"]
    rows = read_annotations(name)
    holders = defaultdict(list)
    for number, unit in enumerate(units):
        for sentence in unit.sentences:
            holders[unit.section.headings, sentence.text].append(number)

    examples = []
    texts = [section.sentences[at].text for section, at in places]
    for row, place in zip(rows, _align([row["text"] for row in rows], texts), strict=True):
        unanswered = [*row.get("unanswerable", ()), *row.get("unanswerable_follow_ups", ())]
        examples += [Example(*_split_turns(turns), None) for turns in unanswered]
        if place is None:
            continue
        section, at = places[place]
        holding = holders[section.headings, texts[place]]
        own = [n for n in holding if units[n].anchor == at and not units[n].steps]
        whole = [n for n in holding if units[n].steps]
        for key, best in (("", own), ("procedure_", whole or own)):
            for turns in (*row.get(f"{key}questions", ()), *row.get(f"{key}follow_ups", ())):
                alike = (n for n in holding if best and bool(units[n].steps) == (best is whole))
                examples += (
                    [Example(*_split_turns(turns), best[0], frozenset(alike))] if best else []
                )
    return PracticeManual(name, units, examples)


def _split_turns(turns: str | list[str]) -> tuple[str, tuple[str, ...]]:
    return (turns, ()) if isinstance(turns, str) else (turns[-1], tuple(turns[:-1]))


def _align(annotated: list[str], read: list[str]) -> list[int | None]:
    """Finds each annotated sentence among those read today, whose wording may differ a little."""
    found: list[int | None] = []
    matcher = SequenceMatcher(None, annotated, read, autojunk=False)
    for operation, start, end, first, last in matcher.get_opcodes():
        if operation == "equal":
            found += range(first, last)
            continue
        for text in annotated[start:end]:
            close = get_close_matches(text, read[first:last], 1, 0.6)
            found.append(read.index(close[0], first) if close else None)
    return found
