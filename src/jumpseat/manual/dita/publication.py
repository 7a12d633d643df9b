"""Choosing which of a manual's DITA files to read, in what order and under which headings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.manual.dita.conditions import Conditions, to_tags
from jumpseat.manual.dita.detection import is_dita
from jumpseat.manual.dita.keys import KeyScope
from jumpseat.manual.dita.library import DitaElement, DitaError, DitaLibrary, find_child, is_map
from jumpseat.manual.dita.maps import MapEntry, MapReader
from jumpseat.manual.dita.phrases import read_title
from jumpseat.manual.dita.resolver import ReferenceResolver
from jumpseat.manual.dita.topics import get_language, read_topics
from jumpseat.manual.dita.tree import iter_nodes
from jumpseat.manual.dita.vocabulary import get_types
from jumpseat.manual.document import ApplicabilityTag, Block
from jumpseat.manual.outline import Element, Heading


@dataclass(frozen=True)
class DitaTopic:
    """A topic at its place in the manual."""

    file: str  # as in ManualSection.file
    elements: list[Element]  # the headings above it come first


@dataclass
class DitaManual:
    """What a manual's DITA files hold."""

    # For each of those files. A root map has all its topics, and the files that it uses have none.
    topics: dict[Path, list[DitaTopic]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _TopicUse:
    """What a topic said at one place in a map."""

    root_name: str
    tags: set[ApplicabilityTag]  # those from the map
    blocks: set[Block]  # without those tags


def read_files(files: Mapping[Path, str], given: Sequence[Path]) -> DitaManual:
    """Reads the DITA files among `files`, which gives their names.

    `given` has the files and folders that the user named. References stay inside such a folder,
    or inside that of such a file.
    """
    by_folder: dict[Path, dict[Path, str]] = {}
    for path in filter(is_dita, files):
        folder = next((each for each in given if each in path.parents), path.parent)
        by_folder.setdefault(folder, {})[path] = files[path]
    manual, problems = DitaManual(), dict[str, None]()
    for folder, names in by_folder.items():
        path, name = next(iter(names.items()))
        prefix = name.removesuffix(path.relative_to(folder).as_posix())
        library = DitaLibrary(folder, prefix, problems)
        manual.topics |= _Publisher(library, {*map(_get_real_path, files)}).read(names, given)
    manual.problems += problems
    return manual


class _Publisher:
    """Reads the maps and topics of one folder."""

    def __init__(self, library: DitaLibrary, files: set[Path]) -> None:
        self.library = library
        self.maps = MapReader(library, files)
        self.resolver = ReferenceResolver(library)
        self.language = "en"
        self.root_name = ""  # of the root map being read
        self.uses: dict[DitaElement, list[_TopicUse]] = {}

    def read(self, names: Mapping[Path, str], given: Sequence[Path]) -> dict[Path, list[DitaTopic]]:
        topics: dict[Path, list[DitaTopic]] = {path: [] for path in names}
        roots = dict(self.load(names, given))
        maps = {path: root for path, root in roots.items() if is_map(root.node)}
        included = {path for root in maps.values() for path in self.list_targets(root)}
        scope = KeyScope()
        for path in sorted(maps, key=lambda path: maps[path].path in included):
            if maps[path].path not in self.maps.opened:
                entry = self.maps.read(maps[path])
                topics[path], scope = self.read_map(entry), entry.scope
        has_outline = bool(self.uses)
        for path, root in roots.items():
            if path in maps or (has_outline and root.path in self.library.used | included):
                continue
            if has_outline and path not in given:
                self.library.problems[f"{names[path]} is in no map, and was left out."] = None
            else:
                topics[path] = self.read_topic(root, scope, (), ())[0]
        return topics

    def load(
        self, names: Mapping[Path, str], given: Sequence[Path]
    ) -> Iterator[tuple[Path, DitaElement]]:
        for path, name in names.items():
            try:
                if not (real := _get_real_path(path)).is_relative_to(self.library.folder):
                    raise DitaError("is a link to a file outside the manual's folder")
                yield path, self.library.load(real)
            except DitaError as error:
                if path in given or path.suffix.lower() in (".ditamap", ".bookmap"):
                    raise JumpseatError(f"{path} {error}. Mend it in your DITA editor.") from error
                self.library.problems[f"{name} {error}. It was left out."] = None

    def list_targets(self, root: DitaElement) -> Iterator[Path]:
        """Yields the other files that a map names."""
        for address in root.node.xpath("//@href | //@conref"):
            with suppress(DitaError):
                yield from {self.library.locate(address, root.path)[0]} - {root.path}

    def read_map(self, root: MapEntry) -> list[DitaTopic]:
        self.root_name = self.library.get_name(root.element.path)
        self.language = get_language(root.element.node.attrib, "en")
        self.resolver.collect_pushes(self.list_sources(root))
        return list(self.read_entry(root, ()))

    def list_sources(self, entry: MapEntry) -> Iterator[tuple[DitaElement, KeyScope]]:
        if entry.is_published or "keydef" not in get_types(entry.element.node):
            yield from ((target, entry.scope) for target, _ in self.maps.iter_targets(entry))
        for child in entry.children:
            yield from self.list_sources(child)

    def read_entry(self, entry: MapEntry, headings: tuple[Heading, ...]) -> Iterator[DitaTopic]:
        titles = []
        for target, conditions in self.maps.iter_targets(entry) if entry.is_published else ():
            topics, title = self.read_topic(
                target, entry.scope, headings, entry.conditions + conditions
            )
            yield from topics
            titles.append(title)
        title = " / ".join(dict.fromkeys(filter(None, titles))) or self.read_navigation_title(entry)
        if title:
            headings = (*headings, Heading(len(headings) + 1, title))
        for child in entry.children:
            yield from self.read_entry(child, headings)

    def read_navigation_title(self, entry: MapEntry) -> str:
        node = entry.element.node
        untitled = {"map", "topicgroup", "mapref", "frontmatter", "backmatter"}
        if not entry.is_published or untitled.intersection(get_types(node)):
            return ""
        if (title := find_child(node, "topicmeta", "navtitle")) is None:
            return " ".join(node.get("navtitle", "").split())
        element = DitaElement(entry.element.path, title)
        try:
            return read_title(self.resolver.resolve(element, entry.scope), entry.conditions)
        except DitaError as error:
            self.library.report(element, f"the title {error}")
            return ""

    def read_topic(
        self,
        topic: DitaElement,
        scope: KeyScope,
        headings: tuple[Heading, ...],
        conditions: Conditions,
    ) -> tuple[list[DitaTopic], str]:
        """Returns the topic, unless an earlier use of it says the same, and its title."""
        name = self.library.get_name(topic.path)
        try:
            content = self.resolver.resolve(topic, scope)
            elements = read_topics(content, headings, conditions, self.language)
            first = next((node for node in iter_nodes(content) if "topic" in node.types), None)
            title = read_title(first.list_children("title"), conditions) if first else ""
        except DitaError as error:
            self.library.problems[f"{name} {error}. It was left out."] = None
            return [], ""
        is_new = self.record_use(topic, elements, {*to_tags(conditions)})
        return [DitaTopic(name, elements)] * is_new, title

    def record_use(
        self, topic: DitaElement, elements: list[Element], tags: set[ApplicabilityTag]
    ) -> bool:
        """Returns whether this use says something new, or says it of further variants."""
        blocks = {
            replace(block, tags=tuple(tag for tag in block.tags if tag not in tags))
            for block in elements
            if isinstance(block, Block)
        }
        uses = self.uses.setdefault(topic, [])
        covering = [use for use in uses if use.tags <= tags]
        if any(blocks <= use.blocks for use in covering):
            return False
        for other in sorted({use.root_name for use in covering} - {self.root_name}):
            problem = (
                f"{other} and {self.root_name} give different text to the same topics, and both "
                "were read. Name one map, or give each a condition such as @product."
            )
            self.library.problems[problem] = None
        uses.append(_TopicUse(self.root_name, tags, blocks))
        return True


def _get_real_path(path: Path) -> Path:
    return Path(os.path.realpath(path))
