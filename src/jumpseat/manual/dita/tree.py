"""`DitaNode`, an element of a topic after its references have been resolved."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from jumpseat.manual.dita.conditions import Conditions
from jumpseat.manual.dita.vocabulary import PHRASES
from jumpseat.manual.document import Picture

GAP = "[…]"  # stands in a sentence for the text of a broken reference


@dataclass(frozen=True, eq=False)
class DitaNode:
    """An element with its content."""

    types: tuple[str, ...]  # its base type first
    children: "tuple[DitaNode | str, ...]" = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    conditions: Conditions = ()
    picture: Picture | None = None  # of an image, or of the figure that a link leads to
    is_required: bool = False  # it stands for a key, so its sentence is not whole without it

    @property
    def is_phrase(self) -> bool:
        return self.types[0] in PHRASES and self.attributes.get("placement") != "break"

    @property
    def is_empty(self) -> bool:
        return all(isinstance(child, str) and not child.strip() for child in self.children)

    def list_all_but(self, *types: str) -> "tuple[DitaNode | str, ...]":
        excluded = {*self.list_children(*types)}
        return tuple(child for child in self.children if child not in excluded)

    def list_children(self, *types: str) -> "list[DitaNode]":
        nodes = (child for child in self.children if isinstance(child, DitaNode))
        return [node for node in nodes if any(name in node.types for name in types)]


DitaContent = Iterable[DitaNode | str]


def iter_nodes(content: DitaContent) -> Iterator[DitaNode]:
    """Yields the nodes and all their descendants."""
    for node in content:
        if isinstance(node, DitaNode):
            yield node
            yield from iter_nodes(node.children)


def join_text(content: DitaContent) -> str:
    return "".join(part if isinstance(part, str) else join_text(part.children) for part in content)
