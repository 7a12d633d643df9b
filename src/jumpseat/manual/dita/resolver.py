"""Resolving a topic's content references, keys, links and pictures into a tree of `DitaNode`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from html.entities import html5
from itertools import takewhile
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.manual.dita.conditions import list_condition_attributes, parse_conditions
from jumpseat.manual.dita.keys import KeyDefinition, KeyScope
from jumpseat.manual.dita.library import (
    DitaElement,
    DitaError,
    DitaLibrary,
    find_child,
    get_first_topic,
    is_topic,
)
from jumpseat.manual.dita.phrases import read_title
from jumpseat.manual.dita.tree import GAP, DitaContent, DitaNode, iter_nodes
from jumpseat.manual.dita.vocabulary import PHRASES, UNPUBLISHED, get_types
from jumpseat.manual.document import Picture
from jumpseat.manual.html.resources import draw_svg
from jumpseat.manual.mathml import read_mathml
from jumpseat.manual.pictures import PictureError, decode_picture, encode_webp
from jumpseat.manual.source import MAX_NESTING, MEGABYTE
from jumpseat.manual.xml_tree import XmlNode, get_local_name

MAX_REUSED_PER_TOPIC = 10 * MEGABYTE
MAX_RESOLVED = 300 * MEGABYTE
_ELEMENT_SIZE = 50  # what an element counts for in those limits, beside its text
_ADDRESSES = ("id", "conref", "conkeyref", "conrefend", "conaction")
_USE_TARGET = "-dita-use-conref-target"
_LINKS_TO_FILES = frozenset(("coderef", "mathmlref", "svgref"))

Resolved = list[DitaNode | str]


class ReferenceResolver:
    """Resolves the topics of one folder. A reference that fails is reported and left as a gap."""

    def __init__(self, library: DitaLibrary) -> None:
        self.library = library
        self.scope = KeyScope()
        self.topic: DitaElement | None = None  # the one being published
        self.open: list[XmlNode] = []  # the elements being resolved, by which a cycle is found
        self.pushed: dict[tuple[XmlNode, str], list[DitaElement]] = {}  # by target and action
        self.pictures: dict[Path, bytes] = {}
        self.pulling = 0  # how many references deep the resolution is
        self.reused = self.resolved = 0

    def resolve(self, element: DitaElement, scope: KeyScope) -> Resolved:
        self.scope, self.reused = scope, 0
        return self.resolve_element(element)

    def collect_pushes(self, sources: Iterable[tuple[DitaElement, KeyScope]]) -> None:
        """Notes the content that these topics push into others, with @conaction."""
        self.pushed = {}
        for source, self.scope in sources:
            for node in source.node.xpath(".//*[starts-with(@conaction, 'push')]"):
                action = node.get("conaction")
                marks = node.itersiblings("*", preceding=action == "pushafter")
                marked = (mark for mark in marks if mark.get("conaction") == "mark")
                holder = node if action == "pushreplace" else next(marked, node)
                try:
                    for target, _ in self.find_reused(DitaElement(source.path, holder)):
                        pushes = self.pushed.setdefault((target.node, action), [])
                        pushes += {DitaElement(source.path, node)}.difference(pushes)
                except DitaError as error:
                    self.report_reference(DitaElement(source.path, holder), error)

    def resolve_element(
        self, element: DitaElement, overrides: Mapping[str, str] | None = None
    ) -> Resolved:
        """`overrides` are the attributes of an element that reuses this one."""
        node = element.node
        if node in self.open:
            raise DitaError("is part of a cycle")
        if len(self.open) >= 1.5 * MAX_NESTING:
            raise DitaError("nests too deeply")
        types = _choose_types(node)
        if UNPUBLISHED.intersection(types) or node.get("conaction") == "mark":
            return []
        self.count(element, _ELEMENT_SIZE)
        attributes = {k: v for k, v in node.attrib.items() if v != _USE_TARGET} | {
            **(overrides or {})
        }
        if overrides is not None:
            attributes.pop("id", None)
        outer_topic = self.topic
        if types[0] == "topic" and not self.pulling:
            self.topic = element
        self.open.append(node)
        try:
            if (node.get("conref") or node.get("conkeyref")) and not node.get("conaction"):
                return self.resolve_reuse(element, types, attributes)
            return self.make_node(element, types, attributes)
        finally:
            self.open.pop()
            self.topic = outer_topic

    def pull(self, element: DitaElement, overrides: Mapping[str, str] | None = None) -> Resolved:
        """Resolves an element that a reference has led to."""
        self.pulling += 1
        try:
            return self.resolve_element(element, overrides)
        finally:
            self.pulling -= 1

    def count(self, element: DitaElement, size: int) -> None:
        self.resolved += size
        self.reused += size if self.pulling else 0
        if self.reused > MAX_REUSED_PER_TOPIC or self.resolved > MAX_RESOLVED:
            raise JumpseatError(
                f"{(self.topic or element).path} reuses more than "
                f"{MAX_REUSED_PER_TOPIC // MEGABYTE} MB of content, or brings the manual to over "
                f"{MAX_RESOLVED // MEGABYTE} MB. Check its content references."
            )

    def make_node(
        self, element: DitaElement, types: tuple[str, ...], attributes: dict[str, str]
    ) -> Resolved:
        domains = element.node.getroottree().getroot().get("domains", "")
        conditions = parse_conditions(attributes, list_condition_attributes(domains))
        if "mathml" in types and element.node.find(".//{*}math") is not None:
            text = read_mathml(element.node.find(".//{*}math"))
            self.count(element, len(text))
            return [DitaNode(("ph",), (text,), attributes, conditions)]
        if types[0] in ("foreign", "object") or _LINKS_TO_FILES.intersection(types):
            self.library.report(element, f"<{get_local_name(element.node)}> cannot be read")
            return []
        node = DitaNode(types, tuple(self.resolve_children(element)), attributes, conditions)
        if types[0] == "image":
            return list(self.resolve_image(element, node))
        if types[0] == "xref":
            return self.resolve_link(element, node)
        if node.is_empty and attributes.get("keyref"):
            return self.resolve_key_text(element, node)
        if types[0] == "fn" and "id" in attributes:
            return []  # it is shown only where a link refers to it
        return [node]

    def resolve_children(self, parent: DitaElement) -> Resolved:
        found: Resolved = [parent.node.text] if parent.node.text else []
        for node in parent.node:
            element = DitaElement(parent.path, node)
            if not get_local_name(node):
                found.append(self.read_entity(parent, node.name))
            else:
                if not get_types(node):
                    self.report_unknown(element)
                before, instead, after = (
                    self.pushed.get((node, f"push{how}"), [])
                    for how in ("before", "replace", "after")
                )
                for each in (*before, *(instead[:1] or [element]), *after):
                    found += self.resolve_element(each)
            found += [node.tail] if node.tail else []
        self.count(parent, sum(len(part) for part in found if isinstance(part, str)))
        return found

    def read_entity(self, parent: DitaElement, name: str) -> str:
        """Returns a named character, such as &nbsp;. Entities that a file declares stay unread."""
        declared = parent.node.getroottree().docinfo.internalDTD
        is_own = declared is not None and any(e.name == name for e in declared.iterentities())
        if f"{name};" in html5 and (not is_own or len(html5[f"{name};"]) == 1):
            return html5[f"{name};"]
        self.library.report(parent, f"the entity &{name}; is not expanded. Use a key or a conref")
        return GAP

    def report_unknown(self, element: DitaElement) -> None:
        name = get_local_name(element.node)
        problem = (
            f"<{name}> is no standard DITA element and has no @class. It is read as plain text."
        )
        self.library.problems[problem] = None

    def report_reference(self, element: DitaElement, error: DitaError) -> None:
        addresses = (element.node.get(name) for name in ("conkeyref", "conref", "keyref", "href"))
        self.library.report(element, f'the reference "{next(filter(None, addresses), "")}" {error}')

    def find_reused(self, element: DitaElement) -> list[tuple[DitaElement, KeyDefinition | None]]:
        return self.find_targets(element, "conkeyref", "conref")

    def find_targets(
        self, element: DitaElement, by_key: str, by_address: str
    ) -> list[tuple[DitaElement, KeyDefinition | None]]:
        """Returns the target of each definition of a key or, if there is none, of the address."""
        key, _, name = element.node.get(by_key, "").partition("/")
        definitions = [each for each in self.scope.look_up(key) if each.element.node.get("href")]
        if not definitions:
            if not (address := element.node.get(by_address)):
                raise DitaError("names a key that no map defines")
            return [(self.library.find(address, element.path, self.topic), None)]
        files = (self.library.find(d.element.node.get("href"), d.element.path) for d in definitions)
        targets = (self.library.find_inside(file, name) for file in files)
        return list(zip(targets, definitions, strict=True))

    def resolve_reuse(
        self, element: DitaElement, types: tuple[str, ...], attributes: dict[str, str]
    ) -> Resolved:
        overrides = {name: value for name, value in attributes.items() if name not in _ADDRESSES}
        found: Resolved = []
        try:
            for target, definition in self.find_reused(element):
                first = DitaElement(target.path, get_first_topic(target.node))
                for each in self.list_range(first, element.node.get("conrefend")):
                    same = _choose_types(each.node)[0] == types[0]
                    found += _limit(self.pull(each, overrides if same else {}), definition)
        except DitaError as error:
            self.report_reference(element, error)
            # What the element itself holds may be stale, and no processor shows it.
            kept = types[0] in PHRASES - {"image", "fn"} or types[0] in ("li", "title")
            is_cell = types[0] in ("entry", "stentry")
            return [DitaNode(types, (GAP,) * kept, attributes)] if kept or is_cell else []
        return found

    def list_range(self, first: DitaElement, end: str | None) -> list[DitaElement]:
        last = (end or "").rpartition("#")[2].rpartition("/")[2]
        if not last or last == first.node.get("id"):
            return [first]
        siblings = list(first.node.itersiblings("*"))
        between = list(takewhile(lambda node: node.get("id") != last, siblings))
        if len(between) == len(siblings):
            raise DitaError(f'starts a range whose end, "{last}", does not follow it')
        return [first, *(DitaElement(first.path, node) for node in siblings[: len(between) + 1])]

    def resolve_key_text(self, element: DitaElement, node: DitaNode) -> Resolved:
        """Fills an empty element from its key's definitions."""
        found: Resolved = []
        try:
            definitions = self.scope.look_up(node.attributes["keyref"].partition("/")[0])
            if "xref" in node.types and len(definitions) == 1:
                # A sentence still holds for the variants that lack the topic to which it points.
                definitions = [replace(definitions[0], conditions=())]
            for definition in definitions:
                text = self.read_key_text(definition.element, node)
                if text := text or self.read_target_text(definition.element, node):
                    found += _limit([replace(node, children=tuple(text))], definition)
            if not found:
                raise DitaError("names a key to which no map gives a text")
        except DitaError as error:
            self.report_reference(element, error)
            return [replace(node, children=(GAP,))]
        return found

    def read_key_text(self, definition: DitaElement, node: DitaNode) -> Resolved:
        paths = [("keywords", "keyword"), ("linktext",), ("navtitle",)]
        for path in () if "abbreviated-form" in node.types else paths:
            if (text := find_child(definition.node, "topicmeta", *path)) is not None:
                return _unwrap(self.pull(DitaElement(definition.path, text)))
        return []

    def read_target_text(self, definition: DitaElement, node: DitaNode) -> Resolved:
        if not (address := definition.node.get("href")):
            return [title] if (title := definition.node.get("navtitle")) else []
        if _is_external(definition.node):
            return [definition.node.get("navtitle") or address]
        target = self.library.find(address, definition.path)
        acronym = find_child(get_first_topic(target.node), "body", "glossAlt", "glossAcronym")
        if "abbreviated-form" in node.types and acronym is not None:
            return _unwrap(self.pull(DitaElement(target.path, acronym)))
        return self.name_target(target)

    def name_target(self, target: DitaElement) -> Resolved:
        """Returns what a link without text shows: a title, a term or a step's number."""
        node = get_first_topic(target.node)
        if "li" in get_types(node):
            before = (get_types(each) for each in node.itersiblings("*", preceding=True))
            return [str(1 + sum("li" in types and "stepsection" not in types for types in before))]
        for name in ("title", "dt"):
            if (title := find_child(node, name)) is not None:
                return _unwrap(self.pull(DitaElement(target.path, title)))
        return [] if is_topic(node) else self.name_target(_find_topic_around(target))

    def resolve_link(self, element: DitaElement, node: DitaNode) -> Resolved:
        node = replace(node, children=node.list_all_but("desc"))
        is_empty = node.is_empty
        key = node.attributes.get("keyref", "")
        definitions = self.scope.look_up(key.partition("/")[0])
        holder = definitions[0].element if definitions else element
        if definitions and "/" not in key:
            return self.resolve_key_text(element, node) if is_empty else [node]
        if _is_external(holder.node):
            return [replace(node, children=(holder.node.get("href", ""),)) if is_empty else node]
        try:
            (target, _), *_ = self.find_targets(element, "keyref", "href")
            if "fn" in get_types(target.node):
                return self.pull(target, {})
            if is_empty:
                node = replace(node, children=tuple(self.name_target(target)))
            if "fig" in get_types(target.node) and target.node not in self.open:
                node = replace(node, picture=_find_picture(self.pull(target)))
        except DitaError as error:
            if key or element.node.get("href"):
                self.report_reference(element, error)
            return [replace(node, children=(GAP,)) if is_empty else node]
        return [node]

    def resolve_image(self, element: DitaElement, node: DitaNode) -> Iterator[DitaNode | str]:
        definitions = self.scope.look_up(node.attributes.get("keyref", ""))
        for definition in definitions or [KeyDefinition(element)]:
            holder = definition.element
            alt: DitaContent = node.list_children("alt") or [node.attributes.get("alt", "")]
            caption = read_title(alt) or (read_title(self.read_key_text(holder, node)))
            webp, address = b"", holder.node.get("href")
            try:
                if not address:
                    raise DitaError("has no file")
                path, _ = self.library.locate(address, holder.path)
                if path not in self.pictures:
                    decode = draw_svg if path.suffix.lower() == ".svg" else decode_picture
                    self.pictures[path] = encode_webp(decode(self.library.read_bytes(path)))
                webp = self.pictures[path]
            except (DitaError, PictureError) as error:
                name = address or node.attributes.get("keyref", "")
                self.library.report(element, f'the picture "{name}" {error}')
            picture = Picture(webp, caption) if webp else None
            image = replace(node, children=(caption,), picture=picture)
            yield from _limit([image], definition)


def _choose_types(node: XmlNode) -> tuple[str, ...]:
    """Takes an unknown element for a phrase if it stands in text, and else for a block."""
    if types := get_types(node):
        return types
    if is_topic(node):
        return ("topic",)
    parent = node.getparent()
    if parent is None:
        return ("div",)
    texts = parent.text, node.tail, *(each.tail for each in parent[:20])
    in_text = any(text and text.strip() for text in texts)
    return ("ph",) if in_text or {*PHRASES, "title"}.intersection(get_types(parent)) else ("div",)


def _limit(content: Resolved, definition: KeyDefinition | None) -> Resolved:
    """Limits content to the variants for which a key's definition holds."""
    if not definition or not definition.conditions:
        return content
    return [
        replace(node, conditions=definition.conditions + node.conditions, is_required=True)
        for node in content
        if isinstance(node, DitaNode)
    ]


def _unwrap(content: Resolved) -> Resolved:
    """Turns titles and the like into phrases, to stand in a sentence."""
    return [replace(n, types=("ph",)) if isinstance(n, DitaNode) else n for n in content]


def _is_external(link: XmlNode) -> bool:
    address = link.get("href", "")
    suffix = Path(address.partition("#")[0]).suffix.lower().removeprefix(".")
    is_dita = (link.get("format") or suffix) in ("dita", "xml", "")
    return link.get("scope") in ("external", "peer") or ":" in address or not is_dita


def _find_topic_around(element: DitaElement) -> DitaElement:
    if (topic := next(filter(is_topic, element.node.iterancestors()), None)) is None:
        raise DitaError("leads to nothing with a title")
    return DitaElement(element.path, topic)


def _find_picture(figure: Resolved) -> Picture | None:
    nodes = list(iter_nodes(figure))
    picture = next((n.picture for n in nodes if n.picture and "image" in n.types), None)
    caption = read_title(nodes[0].list_children("title")) if nodes else ""
    return replace(picture, caption=caption or picture.caption) if picture else None
