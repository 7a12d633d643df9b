"""Conditional processing attributes, such as product="diesel", and the tags that they become."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from jumpseat.manual.document import ApplicabilityTag

ATTRIBUTES = ("product", "platform", "audience", "props", "otherprops")
_VALUE_OR_GROUP = re.compile(r"([^\s()]+)(?:\(([^()]*)\))?")
_PROPS_SPECIALIZATION = re.compile(r"\ba\(props ([^()]*)\)")


@dataclass(frozen=True)
class Condition:
    """The values of one attribute, or of one group in it. Any of them satisfies it."""

    group: str
    values: tuple[str, ...]
    negated: bool = False  # none of them may apply

    def holds_for(self, value: str | None) -> bool:
        return (value in self.values) != self.negated


Conditions = tuple[Condition, ...]  # all of them must hold


def list_condition_attributes(domains: str) -> tuple[str, ...]:
    """Returns the standard attributes, and those that a file's @domains derives from @props."""
    own = " ".join(_PROPS_SPECIALIZATION.findall(domains)).split()
    return *ATTRIBUTES, *(name for name in own if name != "deliveryTarget")


def parse_conditions(attributes: Mapping[str, str], names: Iterable[str]) -> Conditions:
    groups: dict[str, dict[str, None]] = {}
    for name in names:
        for match in _VALUE_OR_GROUP.finditer(attributes.get(name, "")):
            group, values = (name, match[1]) if match[2] is None else match.groups()
            groups.setdefault(group, {}).update(dict.fromkeys(values.split()))
    return tuple(Condition(group, tuple(values)) for group, values in groups.items() if values)


def simplify(conditions: Iterable[Condition]) -> Conditions:
    """Merges conditions on one group: "a b" around "b c" leaves "b"."""
    conditions = list(dict.fromkeys(conditions))
    kept: list[Condition] = []
    for condition in (each for each in conditions if not each.negated):
        for index, outer in enumerate(kept):
            both = tuple(value for value in condition.values if value in outer.values)
            if both and outer.group == condition.group:
                kept[index] = Condition(outer.group, both)
                break
        else:
            kept.append(condition)
    for negation in (each for each in conditions if each.negated):
        places = [index for index, each in enumerate(kept) if each.group == negation.group]
        if not places or kept[places[0]].negated:
            kept.append(negation)
            continue
        for index in places:
            left = tuple(filter(negation.holds_for, kept[index].values))
            kept[index] = Condition(negation.group, left)
    return tuple(kept)


def is_satisfiable(conditions: Iterable[Condition]) -> bool:
    return all(condition.values for condition in simplify(conditions))


def to_tags(conditions: Iterable[Condition]) -> tuple[ApplicabilityTag, ...]:
    names: list[str] = []
    for each in simplify(conditions):
        names += [f"non-{v}" for v in each.values] if each.negated else [" or ".join(each.values)]
    return tuple(ApplicabilityTag(name, optional=False) for name in dict.fromkeys(names))
