"""Checks whether a figure in an answer contradicts those that the manual states."""

import re
from collections.abc import Iterable

from jumpseat.text.quantities import Quantity


def find_figure_conflict(said: Quantity, stated: Iterable[Quantity]) -> str | None:
    """Returns how a figure differs from the stated one that it replaces, or None."""
    stated = list(stated)
    if said in stated:
        return None
    if any(said.unit == one.unit and _to_pattern(said) == _to_pattern(one) for one in stated):
        return "changes the number"
    if said.unit and any(said.number == one.number and one.unit for one in stated):
        return "changes the unit"
    return None


def _to_pattern(quantity: Quantity) -> str:
    """The form of a figure with no unit, so that F3 does not conflict with 2400 or 235/55R18."""
    return "" if quantity.unit else re.sub(r"[-\d.,]+", "0", quantity.number)
