"""How an answer changes while the vehicle moves."""

import re
from collections.abc import Sequence
from dataclasses import replace

from jumpseat.bundle.units.unit import Unit
from jumpseat.text.languages.base import VehicleWords
from jumpseat.text.roles import Role

_BINDING = {Role.PROHIBITION, Role.LIMIT, Role.STEP}


def shorten_units(units: Sequence[Unit]) -> list[Unit]:
    """Keeps the answer and whatever binds the driver, and leaves out what only explains."""
    best, *others = units
    later = [best.section.sentences[at] for at in best.indices if at > best.anchor]
    binds = any(_BINDING & {*each.roles} or each.kind == "warning" for each in later)
    if not (best.steps or best.indicator or best.sentence.introduces or binds):
        best = replace(best, indices=(*best.context, best.anchor))
    # One row of a table must not be heard as if it were the only one.
    needed = (u for u in others if u.sentence.forbids or u.sentence.kind in ("fact", "warning"))
    return [best, *needed]


def needs_parking(procedure: Unit, words: VehicleWords) -> bool:
    """Whether a procedure is done outside or at a standstill, and does not start on the move."""
    heading, sentences = "".join(procedure.section.headings[-1:]), procedure.section.sentences
    opening = [sentences[at] for at in (*procedure.context, *procedure.steps[0])]
    texts = [heading, *(sentence.text for sentence in opening if not sentence.forbids)]
    if any(re.search(words.on_the_move, text, re.IGNORECASE) for text in texts):
        return False
    warnings = (each for warning in procedure.warnings for each in warning.sentences)
    rules = (each.text for each in (*procedure.sentences, *warnings) if each.forbids)
    if any(re.search(words.while_driving, text, re.IGNORECASE) for text in rules):
        return True
    return bool(re.search(words.at_a_standstill, f"{heading}. {procedure.quote}", re.IGNORECASE))
