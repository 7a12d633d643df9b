"""Reading a map and those that it includes, for their keys and their outline of topics."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from jumpseat.errors import JumpseatError
from jumpseat.manual.dita.conditions import Conditions, list_condition_attributes, parse_conditions
from jumpseat.manual.dita.keys import KeyDefinition, KeyScope
from jumpseat.manual.dita.library import DitaElement, DitaError, DitaLibrary, is_map
from jumpseat.manual.dita.vocabulary import get_types
from jumpseat.manual.source import MAX_NESTING
from jumpseat.manual.xml_tree import get_local_name

MAX_REFERENCES = 100_000
_UNPUBLISHED = frozenset(("keydef", "draftintro", "subjectScheme"))
_IGNORED = frozenset(("title", "topicmeta", "reltable", "data", "data-about"))


@dataclass
class MapEntry:
    """A <topicref> or a <map>, with what it inherits and the entries under it."""

    element: DitaElement
    scope: KeyScope
    conditions: Conditions = ()
    is_published: bool = True  # as opposed to a resource for references
    map_depth: int = 0
    includes_map: bool = False
    children: "list[MapEntry]" = field(default_factory=list)


class MapReader:
    """Reads the maps of one folder."""

    def __init__(self, library: DitaLibrary, other_files: Container[Path]) -> None:
        self.library = library
        self.other_files = other_files  # those that the readers of other formats take
        self.opened: set[Path] = set()
        self.count = 0

    def read(self, root: DitaElement) -> MapEntry:
        return self.read_entry(root, MapEntry(root, KeyScope()), ())

    def read_entry(
        self, element: DitaElement, parent: MapEntry, around: tuple[DitaElement, ...]
    ) -> MapEntry:
        self.count += 1
        if self.count > MAX_REFERENCES or len(around) > MAX_NESTING:
            raise JumpseatError(
                f"{element.path} brings its map to more than {MAX_REFERENCES} references or "
                f"{MAX_NESTING} levels. Split the map."
            )
        self.opened.add(element.path)
        entry, around = self.inherit(element, parent), (*around, element)
        for key in element.node.get("keys", "").split():
            definition = KeyDefinition(element, entry.conditions, entry.map_depth)
            entry.scope.definitions.setdefault(key, []).append(definition)
        if included := self.find_included(entry, around):
            entry.includes_map = True
            inner = replace(entry, map_depth=entry.map_depth + 1)
            entry.children.append(self.read_entry(included, inner, around))
        for node in element.node:
            child, types = DitaElement(element.path, node), get_types(node)
            if "ditavalref" in types:
                self.library.report(child, "a DITAVAL filter is not applied. Every variant is read")
            elif get_local_name(node) and not _IGNORED.intersection(types):
                entry.children.append(self.read_entry(child, entry, around))
        return entry

    def inherit(self, element: DitaElement, parent: MapEntry) -> MapEntry:
        node, scope = element.node, parent.scope
        if names := node.get("keyscope", "").split():
            if is_map(node) and parent.element.node.get("keyscope"):
                scope.names += names  # a reference and the map that it names make one scope
            else:
                scope = scope.open_child(names)
        domains = node.getroottree().getroot().get("domains", "")
        own = parse_conditions(node.attrib, list_condition_attributes(domains))
        by_default = parent.is_published and not _UNPUBLISHED.intersection(get_types(node))
        role = node.get("processing-role")
        is_published = role == "normal" if role else by_default
        return MapEntry(element, scope, parent.conditions + own, is_published, parent.map_depth)

    def find_included(self, entry: MapEntry, around: Container[DitaElement]) -> DitaElement | None:
        """Returns the map, or the branch of one, that stands in this entry's place."""
        node = entry.element.node
        if "keydef" in get_types(node) and not node.get("conref"):
            return None
        holder = next(iter(entry.scope.look_up(node.get("keyref", ""))), entry).element
        address = node.get("conref") or holder.node.get("href", "")
        formats = node.get("format"), holder.node.get("format"), _get_suffix(address)
        names_map = {"ditamap", "bookmap"} & {*formats} or "mapref" in get_types(node)
        if not address or not (names_map or node.get("conref")) or node.get("scope") == "peer":
            return None
        try:
            target = self.library.find(address, holder.path)
            if target in around:
                raise DitaError("includes itself")
        except DitaError as error:
            self.library.report(entry.element, f'the map "{address}" {error}')
            return None
        return target

    def iter_targets(self, entry: MapEntry) -> Iterator[tuple[DitaElement, Conditions]]:
        """Yields an entry's topic, or one for each variant if a key with conditions names it."""
        key = entry.element.node.get("keyref", "")
        definitions = entry.scope.look_up(key) or [KeyDefinition(entry.element)]
        for definition in () if entry.includes_map else definitions:
            holder = definition.element
            address = holder.node.get("href")
            try:
                if address and (target := self.find_topic(address, holder)):
                    yield target, definition.conditions
                elif not address and key and holder.node.get("keyref"):
                    raise DitaError("is not defined")
            except DitaError as error:
                named = f'topic "{address}"' if address else f'key "{key}"'
                self.library.report(entry.element, f"the {named} {error}")

    def find_topic(self, address: str, holder: DitaElement) -> DitaElement | None:
        form = holder.node.get("format") or _get_suffix(address)
        if form in ("ditamap", "bookmap") or "mapref" in get_types(holder.node):
            if holder.node.get("scope") == "peer":
                raise DitaError("is a map of another manual")
            return None
        path, _ = self.library.locate(address, holder.path)
        if form in ("dita", "xml", ""):
            target = self.library.find(address, holder.path)
            if is_map(target.node):
                raise DitaError('is a map. Refer to it with format="ditamap"')
            return target
        if path not in self.other_files:
            raise DitaError("is not DITA. Name its folder, to read it with the other files there")
        return None


def _get_suffix(address: str) -> str:
    return PurePosixPath(address.partition("#")[0]).suffix.lower().removeprefix(".")
