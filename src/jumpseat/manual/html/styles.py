"""The CSS cascade, for the few properties that decide what a person reads on a desktop's screen."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urljoin

import tinycss2  # type: ignore[import-untyped]
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from jumpseat.manual.html.resources import ResourceError, Resources

_PROPERTIES = {
    *("display", "visibility", "content-visibility", "opacity", "color", "content", "clip"),
    *("clip-path", "overflow", "height", "max-height", "width", "position", "left", "top"),
    *("float", "font-family", "font-size", "text-decoration", "text-indent", "vertical-align"),
}
_SYNONYMS = {"text-decoration-line": "text-decoration", "overflow-y": "overflow"}
_SCREEN_WIDTH = 1280  # pixels
_WIDTH_QUERY = re.compile(r"(?:(min|max)-width ?:|width ?([<>])=?) ?([\d.]+)(px|r?em)")
_OTHER_MEDIUM = re.compile(r"\b(?:print|speech|dark|portrait|coarse|reduce|forced-colors)\b")
_GENERATED = re.compile(r"::?(before|after)$")
_NAME = re.compile(r"(?<!\\)[.#]([\w-]++)(?!\\)")
_MAX_SHEETS = 100  # of a page, with those that they import
_MAX_MATCHES = 3_000_000  # of rules with elements
_MAX_RULE_DEPTH = 10
_INLINE = 10**9  # the specificity of a style attribute


class Declaration(NamedTuple):
    """One property's value."""

    name: str
    value: str
    important: bool


class Rule(NamedTuple):
    """One selector with its declarations, or the address of a sheet to import."""

    selector: str
    declarations: tuple[Declaration, ...]
    imports: str = ""


class Styles:
    """The values that a page's style sheets and attributes give to each of its elements."""

    def __init__(self, tree: LexborHTMLParser, resources: Resources) -> None:
        self.resources = resources
        self.loaded: set[str] = set()
        self.values: dict[int, dict[str, str]] = defaultdict(dict)
        self.ranks: dict[tuple[int, str], tuple[bool, int]] = {}
        self.nodes: dict[int, LexborNode] = {}  # those that have any value
        rules = list(self.find_rules(tree))
        self.size = len(tree.css("*")) if rules else 0
        self.matches = 0
        names = {
            name
            for node in (tree.css("[class], [id]") if rules else ())
            for name in (*read_attribute(node, "class").split(), node.id)
        }
        for rule in rules:
            # Most of a framework's rules are for classes that the page does not have.
            if (
                "(" in rule.selector
                or "[" in rule.selector
                or names.issuperset(_NAME.findall(rule.selector))
            ):
                self.apply_rule(tree, rule)
        for node in tree.css("[style]"):
            self.declare(node, _parse_attribute(read_attribute(node, "style")), _INLINE)

    def get(self, node: LexborNode, name: str) -> str:
        """Returns an element's own value, or "". Its ::before's content has the name "before"."""
        return self.values[node.mem_id].get(name, "") if node.mem_id in self.values else ""

    def find_rules(self, tree: LexborHTMLParser) -> Iterator[Rule]:
        for node in tree.css("style, link[rel=stylesheet i][href]:not([disabled])"):
            if _matches_screen(read_attribute(node, "media")) and not _is_in_noscript(node):
                address = read_attribute(node, "href")
                yield from self.load_sheet(address) if address else self.expand(node.text(), "")

    def load_sheet(self, address: str) -> Iterator[Rule]:
        if address in self.loaded or len(self.loaded) >= _MAX_SHEETS:
            return
        self.loaded.add(address)
        try:
            text = self.resources.load(address).decode("utf-8-sig", "replace")
        except ResourceError as error:
            self.resources.report("style sheet", address, f"{error}, so hidden text may be read")
        else:
            yield from self.expand(text, address)

    def expand(self, sheet: str, address: str) -> Iterator[Rule]:
        for rule in _parse_sheet(sheet):
            if not rule.imports:
                yield rule
            else:
                is_local = "//" not in rule.imports + address
                yield from self.load_sheet(_resolve(address, rule.imports, is_local))

    def apply_rule(self, tree: LexborHTMLParser, rule: Rule) -> None:
        selector, declarations = rule.selector, rule.declarations
        if generated := _GENERATED.search(selector):
            selector = selector[: generated.start()]
            declarations = tuple(
                each._replace(name=generated[1]) for each in declarations if each.name == "content"
            )
        try:
            nodes = tree.css(selector) if declarations and selector else []
        except SelectolaxError:
            return  # it is about a state or a part that a page at rest does not have
        self.matches += len(nodes) + self.size // 100  # even a vain search takes time
        if self.matches > _MAX_MATCHES:
            raise self.resources.source.error(
                "has too many style rules for its length. Split it into smaller pages."
            )
        specificity = _compute_specificity(selector)
        for node in nodes:
            self.declare(node, declarations, specificity)

    def declare(self, node: LexborNode, found: Iterable[Declaration], specificity: int) -> None:
        for name, value, important in found:
            if (important, specificity) >= self.ranks.get((node.mem_id, name), (False, 0)):
                self.ranks[node.mem_id, name] = important, specificity
                self.values[node.mem_id][name] = value
                self.nodes[node.mem_id] = node


def read_attribute(node: LexborNode, name: str) -> str:
    return (node.attributes.get(name) or "").strip()


def _resolve(base: str, address: str, is_local: bool) -> str:
    if is_local and not address.startswith("/"):  # urljoin would drop a leading ".."
        return f"{base.rpartition('/')[0] or '.'}/{address}"
    try:
        return urljoin(base, address)
    except ValueError:
        return address


def _is_in_noscript(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "noscript"


def _compute_specificity(selector: str) -> int:
    plain = re.sub(r":where\([^()]*\)|:(?:not|is|has)(?=\()|(?<=\[)[^\]]*", "", selector)
    classes = len(re.findall(r"[.\[:]", plain))
    types = len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", plain))
    return 10**6 * plain.count("#") + 10**3 * classes + types


def _matches_screen(queries: str) -> bool:
    return any(map(_matches_query, queries.lower().split(",")))


def _matches_query(query: str) -> bool:
    fits = not _OTHER_MEDIUM.search(query) and all(
        (float(size) * (1 if unit == "px" else 16) <= _SCREEN_WIDTH)
        == (limit == "min" or sign == ">")
        for limit, sign, size, unit in _WIDTH_QUERY.findall(query)
        if size.count(".") < 2 and size != "."
    )
    return fits != query.lstrip().startswith("not ")


@lru_cache(maxsize=16)  # the pages of a site share their sheets
def _parse_sheet(text: str) -> tuple[Rule, ...]:
    try:
        return tuple(_parse_rules(tinycss2.parse_stylesheet(text, True, True), 0))
    except RecursionError:
        return ()


def _parse_rules(nodes: Iterable[Any], depth: int) -> Iterator[Rule]:
    for node in nodes:
        if node.type == "qualified-rule":
            if declarations := _parse_declarations(node.content):
                yield from (Rule(each, declarations) for each in _split_selectors(node.prelude))
        elif node.type == "at-rule" and depth < _MAX_RULE_DEPTH:
            keyword, prelude = node.lower_at_keyword, tinycss2.serialize(node.prelude)
            address = re.match(r"\s*(?:url\()?[\"']?([^\"')]+)[\"')]*(.*)", prelude, re.DOTALL)
            if keyword == "import" and address and _matches_screen(address[2]):
                yield Rule("", (), address[1])
            elif keyword in ("media", "supports", "layer") and _matches_screen(prelude):
                yield from _parse_rules(
                    tinycss2.parse_rule_list(node.content or [], True, True), depth + 1
                )


def _split_selectors(tokens: Iterable[Any]) -> list[str]:
    selectors = [""]
    for token in tokens:
        if token == ",":
            selectors.append("")
        else:
            selectors[-1] += token.serialize()
    return [selector.strip() for selector in selectors]


@lru_cache(maxsize=1024)
def _parse_attribute(style: str) -> tuple[Declaration, ...]:
    try:
        return _parse_declarations(style)
    except RecursionError:
        return ()


def _parse_declarations(content: Any) -> tuple[Declaration, ...]:
    found = []
    for node in tinycss2.parse_blocks_contents(content, True, True):
        name = _SYNONYMS.get(node.lower_name, node.lower_name) if node.type == "declaration" else ""
        if name == "content":
            text = "".join(token.value for token in node.value if token.type == "string")
            counts = any(token.type == "function" for token in node.value)
            found.append(Declaration(name, "" if counts else text, node.important))
        elif name in _PROPERTIES:
            value = tinycss2.serialize(node.value).strip().lower()
            found.append(Declaration(name, value, node.important))
    return tuple(found)
