"""Finding the values, and what each is the value of, in a table's row as the guide says it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jumpseat.studio.evaluation.safety.grammar import Grammar
from jumpseat.studio.evaluation.safety.quantities import Quantity, figure_groups, quantities

_LONGEST_LABEL = 150  # characters; a figure further from its row's name is part of a paragraph
_MOST_COLUMN_WORDS = 6
_PROSE = re.compile(r"\w{4}\. |; $|(?:\b[a-z]+,? ){8}")
# Anything else after a figure makes it an adjective, as in "12 V socket".
_TAIL = re.compile(
    r"[)）*.。 ]*(?:(?<= )(?:(?P<tail>(?:for|with|at|in|when) .*?)|[(@±A-Z].*|or .*))?\.?"
)


@dataclass(frozen=True)
class Cell:
    """In "For Fuse F3, the rating is 10 A at rest": context, label, figure and tail."""

    context: str
    label: str
    written: str
    tail: str
    figures: tuple[Quantity, ...]  # the value, and the same in other units
    words: frozenset[str]


def cells(row: str, grammar: Grammar) -> list[Cell]:
    """Figures before the first "is" or colon name the row, unless it has no others."""
    head = grammar.copula.search(row)
    found = list(_cells(row, grammar, head.start(), head.end())) if head else []
    measures = [figure for figure in quantities(row) if figure.unit]
    if found or not measures:
        return found
    return list(_cells(row, grammar, measures[0].start, measures[0].start))


def _cells(row: str, grammar: Grammar, head_end: int, body: int) -> Iterator[Cell]:
    context, comma, name = row[:head_end].rpartition(", ")
    for group in (group for group in figure_groups(row) if group[0].start >= body):
        start, end = group[0].start, group[-1].end
        column = grammar.clause.split(row[body:start])[-1]
        after = _TAIL.fullmatch(grammar.clause.split(row[end:])[0])
        own_name = grammar.copula.search(column)
        label = grammar.copula.sub(" ", column) if own_name else f"{name} {column}"
        if not after or len(column.split()) > _MOST_COLUMN_WORDS or _PROSE.search(row[body:start]):
            continue
        # Without a comma, the first name is the row's, and not that of its first column.
        about = context + comma if comma or not own_name else f"{name},"
        tail = f" {after['tail']}" if after["tail"] else ""
        words = grammar.words(f"{about} {label} {tail}")
        if words and len(about + label + tail) <= _LONGEST_LABEL:
            written = row[start : group[0].end]
            yield Cell(about, " ".join(label.split()), written, tail, tuple(group), words)
