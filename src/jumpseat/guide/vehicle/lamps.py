"""Finds what the manual says of a lit lamp. A wrong lamp is worse than none."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from jumpseat.bundle.units.unit import Unit
from jumpseat.text.languages.base import LampWords, VehicleWords


def find_lamp_units(
    units: Sequence[Unit], lamp: LampWords, words: VehicleWords, applies: Callable[[Unit], bool]
) -> list[Unit]:
    """Returns the units that explain a lamp, or none unless just one place in the manual does.

    That place is a row of a table of lamps, or else a section named after the lamp, or else a
    sentence that describes an indicator.
    """

    def search(pattern: str, text: str) -> bool:
        return bool(pattern and re.search(pattern, text, re.IGNORECASE))

    def is_meant(text: str) -> bool:
        return search(lamp.meaning, text) and not search(lamp.unless, text)

    def count_colours(text: str) -> int:
        return len({each.lastgroup for each in re.finditer(words.colours, text, re.IGNORECASE)})

    rows, sections, sentences = list[list[Unit]](), list[list[Unit]](), list[list[Unit]]()
    for _, group in groupby((u for u in units if not u.steps), lambda unit: id(unit.section)):
        own = list(group)
        heading = "".join(own[0].section.headings[-1:])
        is_about_lamps = search(words.lamp_heading, heading)
        if is_about_lamps and (is_meant(heading) or search(lamp.heading, heading)):
            sections.append(_read_section(own))
        # A long row is cut into several, which have the same label.
        table = (unit for unit in own if unit.sentence.kind == "fact")
        for _, parts in groupby(table, lambda unit: unit.sentence.text.partition(":")[0]):
            row = [replace(unit, indices=(unit.anchor,)) for unit in parts]
            text = " ".join(unit.sentence.text for unit in row)
            if (is_about_lamps or row[0].indicator) and count_colours(f"{heading} {text}"):
                named = search(lamp.heading, text.partition(":")[0])
                rows += [row] * (named or is_meant(text))
        described = (unit for unit in own if unit.indicator and is_meant(unit.sentence.text))
        sentences += [
            [unit] for unit in described if 1 in map(count_colours, (unit.quote, heading))
        ]
    for places in (rows, sections, sentences):
        found = [each for each in places if applies(each[0])]
        steady = [each for each in found if not search(words.flashing, each[0].sentence.text)]
        if found := steady or found:
            return found[0] if len({each[0].quote for each in found}) == 1 else []
    return []


def _read_section(units: Sequence[Unit]) -> list[Unit]:
    """Returns a section's text in order, each sentence once."""
    found, said = [], set[int]()
    for unit in units:
        if unit.anchor not in said:
            new = tuple(at for at in unit.indices if at not in said)
            found.append(replace(unit, indices=new, warnings=()))
            said.update(unit.indices)
    return found
