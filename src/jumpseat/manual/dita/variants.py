"""Splitting a sentence or a table's row, parts of which have conditions, into one for each variant.

A tag covers a whole block. So "Tighten to <ph product="a">100</ph><ph product="b">120</ph> Nm."
becomes two sentences, each as a processor shows it when it filters for that product.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from math import prod

from jumpseat.manual.dita.conditions import Condition, Conditions, simplify
from jumpseat.manual.dita.library import DitaError
from jumpseat.manual.dita.tree import DitaContent, DitaNode, iter_nodes, join_text
from jumpseat.manual.prose import ends_sentence
from jumpseat.manual.table.headers import UNIT

MAX_VARIANTS = 256
HOLE = "\ufffc"  # stands where a variant has no value, and the sentence needs one
_ADDITION = re.compile(r"\s*(?:[,;(，、（]|(?:and|or|und|oder)\b)")
_AFTER_VALUE = re.compile(rf"\s*(?:$|[.,;)]|(?:{UNIT.pattern})(?!\w))", re.IGNORECASE)


@dataclass(frozen=True)
class Variant:
    """One value for each group of conditions. None stands for any value that is not mentioned."""

    values: dict[str, str | None]
    conditions: Conditions  # those that select it

    def keeps(self, node: DitaNode) -> bool:
        chosen = (each for each in node.conditions if each.group in self.values)
        return all(each.holds_for(self.values[each.group]) for each in chosen)

    def prune(self, content: DitaContent) -> tuple[DitaNode | str, ...]:
        """Returns what this variant shows of the content."""
        parts = list(content)
        runs = [list(run) for _, run in groupby(_flag_conditional(parts), lambda pair: pair[0])]
        kept: list[DitaNode | str] = []
        for index, run in enumerate(runs):
            nodes = [part for _, part in run if isinstance(part, DitaNode)]
            if run[0][0] and not any(map(self.keeps, nodes)):
                following = join_text(
                    part for later in runs[index + 1 : index + 2] for _, part in later
                )
                kept += [HOLE] * _leaves_hole(nodes, join_text(kept[-3:]), following)
            previous: DitaNode | str = ""
            for is_conditional, part in run:
                if isinstance(part, str):
                    kept.append(part)
                elif self.keeps(part):
                    # Two values that both apply must not run together into a third.
                    touches = is_conditional and join_text([previous])[-1:].isdigit()
                    kept += [" "] * (touches and join_text([part])[:1].isdigit())
                    left = tuple(each for each in part.conditions if each.group not in self.values)
                    kept.append(replace(part, children=self.prune(part.children), conditions=left))
                    previous = part
        return tuple(kept)


def list_variants(content: DitaContent, inherited: Conditions) -> list[Variant]:
    """Returns the variants that the conditions in the content tell apart, at least one."""
    mentioned: dict[str, dict[Condition, None]] = {}
    for node in iter_nodes(content):
        for condition in node.conditions:
            mentioned.setdefault(condition.group, {})[condition] = None
    choices = [_divide(group, list(found), inherited) for group, found in mentioned.items()]
    if prod(map(len, choices)) > MAX_VARIANTS:
        raise DitaError(f"has a paragraph or a row of more than {MAX_VARIANTS} variants")
    return [
        Variant(
            {group: value for group, (value, _) in zip(mentioned, chosen, strict=True)},
            tuple(condition for _, conditions in chosen for condition in conditions),
        )
        for chosen in product(*choices)
    ]


def _divide(
    group: str, mentioned: list[Condition], inherited: Conditions
) -> list[tuple[str | None, Conditions]]:
    """Sorts a group's values into those that show the same. Returns one of each, and its test."""
    named = list(dict.fromkeys(value for each in mentioned for value in each.values))
    outer = [each for each in simplify(inherited) if each.group == group]
    allowed = next((c.values for c in outer if not c.negated and {*c.values} & {*named}), None)
    alike: dict[tuple[bool, ...], list[str | None]] = {}
    for value in allowed or [*named, None]:
        if all(each.holds_for(value) for each in outer if each.negated):
            alike.setdefault(tuple(each.holds_for(value) for each in mentioned), []).append(value)

    def select(values: list[str | None]) -> Conditions:
        if len(alike) == 1:
            return ()
        if None in values:
            return (Condition(group, tuple(v for v in named if v not in values), negated=True),)
        return (Condition(group, tuple(filter(None, values))),)

    return [(values[0], select(values)) for values in alike.values()]


def _flag_conditional(parts: Sequence[DitaNode | str]) -> Iterator[tuple[bool, DitaNode | str]]:
    """Flags the parts with conditions, and the white space between two of them."""
    flags = [isinstance(part, DitaNode) and bool(part.conditions) for part in parts]
    for index, part in enumerate(parts):
        between = 0 < index < len(parts) - 1 and flags[index - 1] and flags[index + 1]
        yield flags[index] or (between and isinstance(part, str) and not part.strip()), part


def _leaves_hole(removed: list[DitaNode], before: str, after: str) -> bool:
    """Whether a sentence lacks something without these phrases, as opposed to saying less."""
    texts = [join_text(node.children).strip() for node in removed]
    if all(node.types[0] in ("entry", "stentry") for node in removed):
        return True
    if not any(texts) or not all(node.is_phrase and "fn" not in node.types for node in removed):
        return False
    opens_sentence = not before.strip() or ends_sentence(before.rstrip())
    if all(_ADDITION.match(text) or (opens_sentence and ends_sentence(text)) for text in texts):
        return False
    is_choice = len({node.conditions for node in removed}) > 1
    is_value = any(map(str.isdigit, "".join(texts))) and bool(_AFTER_VALUE.match(after))
    return is_choice or is_value or any(node.is_required for node in removed)
