"""Keys, by which topics refer to files and text that a map chooses, and their scopes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from jumpseat.manual.dita.conditions import Conditions, is_satisfiable, simplify
from jumpseat.manual.dita.library import DitaElement

_MAX_INDIRECTIONS = 10
_MAX_ALTERNATIVES = 100


@dataclass(frozen=True)
class KeyDefinition:
    """A <topicref> with @keys."""

    element: DitaElement
    conditions: Conditions = ()
    map_depth: int = 0  # a map's own definitions precede those of the maps that it includes


@dataclass(eq=False)
class KeyScope:
    """The keys of a root map, or of a branch with @keyscope."""

    names: list[str] = field(default_factory=list)
    parent: "KeyScope | None" = None
    children: "list[KeyScope]" = field(default_factory=list)
    definitions: dict[str, list[KeyDefinition]] = field(default_factory=dict)

    def open_child(self, names: list[str]) -> "KeyScope":
        self.children.append(child := KeyScope(names, self))
        return child

    def look_up(self, key: str) -> list[KeyDefinition]:
        """Returns each definition that wins for some variant, with the conditions for that.

        The first definition of a key wins, but only after filtering. So a later one holds for
        the variants that the earlier ones leave out.
        """
        scopes = [self]
        while scopes[0].parent:
            scopes.insert(0, scopes[0].parent)
        candidates = (each for scope in scopes for each in scope.iter_definitions(key))
        earlier: list[KeyDefinition] = []
        found: list[KeyDefinition] = []
        for definition in candidates:
            own = definition.conditions
            differences = [[c for c in each.conditions if c not in own] for each in earlier]
            if not all(differences):
                continue
            conditions = (*own, *(replace(each[-1], negated=True) for each in differences))
            if is_satisfiable(conditions):
                found.append(replace(definition, conditions=simplify(conditions)))
            earlier.append(definition)
            if not own or len(earlier) == _MAX_ALTERNATIVES:
                break
        return [self.follow(definition) for definition in found]

    def iter_definitions(self, key: str) -> Iterator[KeyDefinition]:
        yield from sorted(self.definitions.get(key, ()), key=lambda each: each.map_depth)
        for child in self.children if "." in key else ():
            if name := next((name for name in child.names if key.startswith(f"{name}.")), None):
                yield from child.iter_definitions(key[len(name) + 1 :])

    def follow(self, definition: KeyDefinition) -> KeyDefinition:
        """Follows a definition that only refers to another key."""
        for _ in range(_MAX_INDIRECTIONS):
            key, scope = definition.element.node.get("keyref", ""), self
            while not (target := next(scope.iter_definitions(key), None)) and scope.parent:
                scope = scope.parent
            if not target:
                break
            definition = replace(definition, element=target.element)
        return definition
