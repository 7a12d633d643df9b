"""Parses a table row, in the wording that the guide speaks, into values and their labels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from jumpseat.text.languages.grammar import Grammar
from jumpseat.text.quantities import Quantity, figure_groups, find_quantities

_MAX_LABEL_LENGTH = 150  # characters; a figure further from its row's name is in a paragraph
_MAX_COLUMN_WORDS = 6
_PROSE = re.compile(r"\w{4}\. |(?:\b[a-z]+,? ){8}|\([^)]*$")
# Anything else after a figure makes it an adjective, as in "12 V socket".
_TAIL = re.compile(
    r"[)）*]*(?:(?P<tail> (?:for|with|at|when) [^()]*?)| [AD]C| [(@±].*| or .*)?[.。]?"
)
# Without a unit, these make a figure a name, a reference or one of a series.
_NO_VALUE = re.compile(r"(?:[-(/#;] ?|\b(?:page|seite|fig|figure|table|see|no)\.? |\d )$", re.I)


@dataclass(frozen=True)
class LabelledValue:
    """One value of a table row, with the words that say which value it is.

    In "For Fuse F3, the rating is 10 A at rest", the context is "For Fuse F3,", the label is "the
    rating", `written` is "10 A" and the tail is " at rest".
    """

    context: str
    label: str
    written: str
    tail: str
    in_sentence: bool  # and not in a list of names and values
    figures: tuple[Quantity, ...]  # the value, and the same in other units
    words: frozenset[str]


def parse_cells(row: str, grammar: Grammar) -> list[LabelledValue]:
    """Returns a row's values.

    Figures before the first "is" or colon are part of the row's name, unless it has no others.
    """
    head = grammar.copula.search(row)
    found = list(_parse_body(row, grammar, head.start(), head.end())) if head else []
    measures = [figure for figure in find_quantities(row) if figure.unit]
    if found or not measures or _PROSE.search(row[: measures[0].start]):
        return found
    return list(_parse_body(row, grammar, measures[0].start, measures[0].start))


def _parse_body(row: str, grammar: Grammar, head_end: int, body: int) -> Iterator[LabelledValue]:
    context, comma, name = row[:head_end].rpartition(", ")
    in_sentence = row[head_end:body].strip().isalpha()
    for group in figure_groups(row):
        first = group[0]
        column = grammar.clause.split(row[body : first.start])[-1]
        after = _TAIL.fullmatch(grammar.clause.split(row[group[-1].end :])[0])
        if first.start < body or not after or not _is_value(row, body, first, column):
            continue
        if grammar.copula.search(column):
            # Without a comma, the first name is the row's, and not that of its first column.
            about, label = context + comma if comma else f"{name},", grammar.copula.sub(" ", column)
        else:
            glue = ", " if column and not in_sentence else " "
            about, label = context + comma, name + glue + column
        tail, written = after["tail"] or "", row[first.start : first.end]
        words = grammar.words(f"{about} {label} {tail}")
        if words and len(about + label + tail) <= _MAX_LABEL_LENGTH:
            yield LabelledValue(
                about, label.strip(), written, tail, in_sentence, tuple(group), words
            )


def _is_value(row: str, body: int, figure: Quantity, column: str) -> bool:
    before = row[body : figure.start]
    if len(column.split()) > _MAX_COLUMN_WORDS or _PROSE.search(before):
        return False
    if figure.number[0].isalpha():  # a code, which is a value only when it stands alone
        return not before and not row[figure.end :].strip(".。")
    return bool(figure.unit) or not _NO_VALUE.search(before)
