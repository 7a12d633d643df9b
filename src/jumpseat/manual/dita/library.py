"""The files in a manual's folder, and the addresses by which they refer to each other."""

import os
import posixpath
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from jumpseat.manual.dita.vocabulary import get_types
from jumpseat.manual.source import MAX_NESTING, MAX_TEXT_BYTES, MEGABYTE
from jumpseat.manual.xml_tree import XmlError, XmlNode, get_local_name, measure_depth, parse_xml


class DitaError(Exception):
    """A file or an address cannot be used. The message completes a sentence that names it."""


@dataclass(frozen=True)
class DitaElement:
    """An element as it is stored, with the file against which its addresses are resolved."""

    path: Path
    node: XmlNode


class DitaLibrary:
    """Parses each file of one folder once, and opens nothing outside that folder."""

    def __init__(self, folder: Path, prefix: str, problems: dict[str, None]) -> None:
        self.folder = Path(os.path.realpath(folder))
        self.prefix = prefix  # of its files' names in the manual
        self.problems = problems
        self.roots: dict[Path, XmlNode] = {}
        self.failures: dict[Path, str] = {}
        self.used: set[Path] = set()  # the files that a reference has led to
        self.index_ids = cache(self._index_ids)
        self.follow_links = cache(os.path.realpath)

    def get_name(self, path: Path) -> str:
        return posixpath.join(self.prefix, path.relative_to(self.folder).as_posix())

    def report(self, element: DitaElement, problem: str) -> None:
        self.problems[
            f"{self.get_name(element.path)}, line {element.node.sourceline}: {problem}."
        ] = None

    def locate(self, address: str, base: Path) -> tuple[Path, str]:
        """Returns the file that an address in the file `base` names, and the part after "#"."""
        try:
            parts = urlsplit(address.strip().replace("\\", "/"))
            if parts.scheme or parts.netloc:
                raise DitaError("is outside the manual's folder, and is not fetched")
            path = (
                Path(self.follow_links(base.parent / unquote(parts.path))) if parts.path else base
            )
        except ValueError as error:
            raise DitaError("is not a valid address") from error
        if not path.is_relative_to(self.folder):
            raise DitaError("is outside the manual's folder. Name a folder that holds both")
        return path, unquote(parts.fragment)

    def read_bytes(self, path: Path) -> bytes:
        try:
            if not path.is_file():
                raise DitaError("does not exist")
            if path.stat().st_size > MAX_TEXT_BYTES:
                raise DitaError(f"is over the limit of {MAX_TEXT_BYTES // MEGABYTE} MB")
            return path.read_bytes()
        except OSError as error:
            raise DitaError(f"cannot be read: {error.strerror}") from error

    def load(self, path: Path) -> DitaElement:
        if path not in self.roots and path not in self.failures:
            try:
                root = parse_xml(self.read_bytes(path))
                if measure_depth(root) > MAX_NESTING:
                    raise DitaError(f"nests more than {MAX_NESTING} levels deep")
                self.roots[path] = root
            except XmlError as error:
                self.failures[path] = f"is not well-formed XML: {error.msg}"
            except DitaError as error:
                self.failures[path] = str(error)
        if path in self.failures:
            raise DitaError(self.failures[path])
        return DitaElement(path, self.roots[path])

    def find(self, address: str, base: Path, topic: DitaElement | None = None) -> DitaElement:
        """Returns the element at "file#topic/element". A "." for the topic stands for `topic`."""
        path, fragment = self.locate(address, base)
        first, _, second = fragment.partition("/")
        if first == "." and topic:
            return self.find_inside(topic, second)
        self.used.add(path)
        found = self.load(path)
        if first:
            node = self.index_ids(found.node).get(("", first))
            if node is None:
                raise DitaError(f'names the id "{first}", which the file lacks')
            found = DitaElement(path, node)
        return self.find_inside(found, second)

    def find_inside(self, scope: DitaElement, name: str) -> DitaElement:
        """Returns the element with an id in a topic or a map, or that itself for no id."""
        if not name:
            return scope
        owner = get_first_topic(scope.node)
        key = owner.get("id", "") if is_topic(owner) else "", name
        node = self.index_ids(self.roots[scope.path]).get(key)
        if node is None:
            raise DitaError(f'names the id "{name}", which the topic lacks')
        return DitaElement(scope.path, node)

    def _index_ids(self, root: XmlNode) -> dict[tuple[str, str], XmlNode]:
        """Indexes elements by their topic's id and their own. Topics and map elements have ""."""
        index: dict[tuple[str, str], XmlNode] = {}
        for node in root.xpath("//*[@id]"):
            owner = None if is_topic(node) else next(filter(is_topic, node.iterancestors()), None)
            index.setdefault(("" if owner is None else owner.get("id", ""), node.get("id")), node)
        return index


def is_topic(node: XmlNode) -> bool:
    """A root with a title is a topic too, of a type that only its DTD explains."""
    if types := get_types(node):
        return types[0] == "topic"
    return node.getparent() is None and not is_map(node) and node.find("title") is not None


def is_map(node: XmlNode) -> bool:
    if types := get_types(node):
        return types[0] == "map"
    return node.getparent() is None and any("topicref" in get_types(child) for child in node)


def get_first_topic(node: XmlNode) -> XmlNode:
    """Returns the node, or its first topic if it is a <dita> that only holds topics."""
    return next(filter(is_topic, node), node) if get_local_name(node) == "dita" else node


def find_child(node: XmlNode, *types: str) -> XmlNode:
    """Returns the first child of a type, then that one's first child of the next type, or None."""
    for name in types:
        node = None if node is None else next((c for c in node if name in get_types(c)), None)
    return node
