"""Whether a figure in an answer contradicts those that the manual states."""

import re
from collections.abc import Iterable

from jumpseat.text.quantities import Quantity


def conflict(said: Quantity, stated: Iterable[Quantity]) -> str | None:
    """How a figure differs from those that the manual states, if it stands for one of them."""
    stated = list(stated)
    if said in stated:
        return None
    if any(said.unit == one.unit and _shape(said) == _shape(one) for one in stated):
        return "changes the number"
    if said.unit and any(said.number == one.number and one.unit for one in stated):
        return "changes the unit"
    return None


def _shape(quantity: Quantity) -> str:
    """Without a unit, F3 is no rival of 2400, nor of 235/55R18."""
    return "" if quantity.unit else re.sub(r"[-\d.,]+", "0", quantity.number)
