"""Writes the units into a bundle, and reads them from a bundle of any format."""

import json
from dataclasses import MISSING, asdict, fields, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.bundle.units.compiler import compile_units, label_section
from jumpseat.bundle.units.unit import Indicator, Unit, UnitKind
from jumpseat.text.roles import Role

Row = dict[str, Any]


def write_units(path: Path, sections: list[Section], units: list[Unit]) -> None:
    """Writes a line for each section, with its sentences and its units."""
    numbers = {id(section): number for number, section in enumerate(sections)}
    by_section = {key: list(own) for key, own in groupby(units, lambda unit: id(unit.section))}
    with path.open("w", encoding="utf-8") as file:
        for section in sections:
            row = {
                "file": section.file,
                "headings": section.headings,
                "sentences": list(map(_describe_sentence, section.sentences)),
                "units": [_describe_unit(u, numbers) for u in by_section.get(id(section), ())],
            }
            print(json.dumps(row, ensure_ascii=False), file=file)


def read_units(bundle: Bundle) -> list[Unit]:
    return read_manual_part(bundle)[0]


def read_manual_part(bundle: Bundle) -> tuple[list[Unit], list[Passage]]:
    """Returns the units, and for formats 1 and 2 also the passages that their index is built on."""
    return _read_manual(bundle)[1:]


def read_sections_and_units(bundle: Bundle) -> tuple[list[Section], list[Unit]]:
    """The sections include those that have no unit."""
    return _read_manual(bundle)[:2]


def _read_manual(bundle: Bundle) -> tuple[list[Section], list[Unit], list[Passage]]:
    """Formats 1 and 2 store neither roles nor units, which are worked out here."""
    rows = list(map(json.loads, bundle.path(Part.PASSAGES).read_bytes().splitlines()))
    sections = [
        Section(row["file"], tuple(row["headings"]), tuple(map(_parse_sentence, row["sentences"])))
        for row in rows
    ]
    if bundle.manifest.version >= 3:
        pairs = zip(sections, rows, strict=True)
        units = [_parse_unit(u, own, sections) for own, row in pairs for u in row["units"]]
        return sections, units, []
    sections = list(map(label_section, sections))
    passages = [
        Passage(section, tuple(indices))
        for section, row in zip(sections, rows, strict=True)
        for indices in row["passages"]
    ]
    return sections, compile_units(sections, bundle.manifest.language), passages


def _describe_sentence(sentence: Sentence) -> Row:
    optional = {field.name for field in fields(Sentence) if field.default is not MISSING}
    return {name: value for name, value in vars(sentence).items() if value or name not in optional}


def _parse_sentence(row: Row) -> Sentence:
    values: Row = {name: (*v,) if isinstance(v, list) else v for name, v in row.items()}
    values["roles"] = tuple(map(Role, row.get("roles", ())))
    return Sentence(**values)


def _describe_unit(unit: Unit, numbers: dict[int, int]) -> Row:
    optional = {
        "steps": unit.steps,
        "warnings": [(numbers[id(each.section)], each.indices) for each in unit.warnings],
        "indicator": unit.indicator and asdict(unit.indicator),
        "questions": unit.questions,
    }
    row = {"kind": unit.kind, "anchor": unit.anchor, "sentences": unit.indices}
    return row | {name: value for name, value in optional.items() if value}


def _parse_unit(row: Row, section: Section, sections: list[Section]) -> Unit:
    indicator = Indicator(**row["indicator"]) if "indicator" in row else None
    return Unit(
        section,
        tuple(row["sentences"]),
        UnitKind(row["kind"]),
        row["anchor"],
        tuple(map(tuple, row.get("steps", ()))),
        tuple(Passage(sections[at], tuple(indices)) for at, indices in row.get("warnings", ())),
        indicator and replace(indicator, action=tuple(indicator.action)),
        tuple(row.get("questions", ())),
    )
