"""The tyres' readings, and the manual's sentences to hear beside them. No verdict is given."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from jumpseat.bundle.passages import join_sentences
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.vehicle.measures import find_pressure_unit
from jumpseat.guide.vehicle.signals import WHEELS, Signals
from jumpseat.text.languages.base import VehicleWords

TYRE_PATHS = [f"{wheel}.Tire.{name}" for wheel in WHEELS for name in ("Pressure", "IsPressureLow")]


def find_pressure_units(
    units: Sequence[Unit], words: VehicleWords, applies: Callable[[Unit], bool]
) -> list[Unit]:
    """Returns the running pressures, from the section on tyres that gives the most of them.

    A manual with none may say which label has them.
    """

    def search(pattern: str, text: str) -> bool:
        return bool(re.search(pattern, text, re.IGNORECASE))

    found, pointers = list[list[Unit]](), list[Unit]()
    for _, group in groupby((u for u in units if not u.steps), lambda unit: id(unit.section)):
        own = list(group)
        heading = "".join(own[0].section.headings[-1:])
        if search(words.other_pressure, heading):
            continue
        values = []
        for unit in own:
            text, kind = unit.sentence.text, unit.sentence.kind
            if kind == "warning" or not search(words.tyre, f"{unit.section.topic} {text}"):
                continue
            if search(words.other_pressure, text) or not applies(unit):
                continue
            if not find_pressure_unit(text):
                pointers += [unit] * search(words.pressure_label, text)
            elif kind == "fact" or search(words.running_pressure, text):
                values.append(replace(unit, indices=(unit.anchor,)) if kind == "fact" else unit)
        found.append(values)
    best = max(found, key=len, default=[]) or pointers[:1]
    return [replace(unit, warnings=()) for unit in best]


def describe_readings(signals: Signals, unit: tuple[str, float], words: VehicleWords) -> str:
    """Words each wheel's reading in `unit`, a name with its size in kPa."""
    (name, size), readings, unknown, low = unit, [], [], []
    for wheel, place in zip(WHEELS, words.wheels, strict=True):
        pressure = signals.get(f"{wheel}.Tire.Pressure")
        if isinstance(pressure, float):
            figure = f"{pressure / size:.{int(size >= 100)}f}".replace(".", words.decimal_mark)
            readings.append(f"{place} {figure} {name}")
        else:
            unknown.append(place)
        low += [place] * bool(signals.get(f"{wheel}.Tire.IsPressureLow"))
    parts = (words.tyres_low, low), (words.readings, readings), (words.no_reading, unknown)
    said = [
        template.format(", ".join(own)) for template, own in parts[: 3 if readings else 1] if own
    ]
    return join_sentences([*said, words.no_readings * (not readings)])
