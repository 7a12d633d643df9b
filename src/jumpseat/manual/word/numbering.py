"""Automatic numbering. Word stores only a paragraph's list and level, so this counts (17.9)."""

import re
from dataclasses import dataclass

from jumpseat.manual.word.package import find, find_all, get_attribute, get_integer, get_value
from jumpseat.manual.word.styles import StyleSheet, get_first_value
from jumpseat.manual.xml_tree import XmlNode, parse_integer

_LEVELS = range(9)
_NOT_FIGURES = re.compile(r"bullet|none|.*Letter|.*Roman|russian.*|aiueo.*|iroha.*|chicago")
_PLACEHOLDER = re.compile(r"%([1-9])")


@dataclass(frozen=True)
class ListLabel:
    """What stands in front of a paragraph in a list."""

    list_id: str
    level: int
    number: int | None  # None for a bullet or a letter
    text: str  # such as "Step 3:", "b)" or "WARNING"; "•" for any bullet
    definition: XmlNode  # the <w:lvl>, which also holds the indent


class ListCounter:
    """Labels the paragraphs of a document, which must be given in order."""

    def __init__(self, root: XmlNode, styles: StyleSheet) -> None:
        self.lists = {get_attribute(n, "w:numId"): n for n in find_all(root, "w:num")}
        self.abstracts = {
            get_attribute(node, "w:abstractNumId"): node for node in find_all(root, "w:abstractNum")
        }
        self.styles = styles
        # Lists with one abstract definition continue each other, unless they override the start.
        self.counts: dict[XmlNode, dict[int, int]] = {}
        self.started: set[tuple[str, int]] = set()

    def count(self, paragraph: XmlNode, style: str) -> ListLabel | None:
        layers = [paragraph, *self.styles.list_ancestors(style)]
        name = get_first_value(layers, "w:pPr/w:numPr/w:numId") or ""
        if (abstract := self.find_abstract(name)) is None:
            return None
        overrides = _index_levels(self.lists[name], "w:lvlOverride")
        levels = _index_levels(abstract, "w:lvl")
        levels |= {n: lvl for n, o in overrides.items() if (lvl := find(o, "w:lvl")) is not None}
        linked = next((n for n, lvl in levels.items() if get_value(lvl, "w:pStyle") == style), 0)
        level = parse_integer(get_first_value(layers, "w:pPr/w:numPr/w:ilvl"), linked)
        if level not in levels:
            return None
        counts = self.counts.setdefault(abstract, {})
        for n in range(level + 1):
            restart = get_value(overrides.get(n), "w:startOverride")
            start = parse_integer(restart, get_integer(levels.get(n), "w:start"))
            if n == level and restart is not None and (name, n) not in self.started:
                self.started.add((name, n))
                counts.pop(n, None)
            counts[n] = counts[n] + (n == level) if n in counts else start
        for n in _LEVELS[level + 1 :]:
            if level < get_integer(levels.get(n), "w:lvlRestart", n):
                counts.pop(n, None)
        return _make_label(name, level, levels, counts)

    def find_abstract(self, name: str) -> XmlNode:
        abstract = self.abstracts.get(get_value(self.lists.get(name), "w:abstractNumId") or "")
        if link := get_value(abstract, "w:numStyleLink"):
            name = get_first_value(self.styles.list_ancestors(link), "w:pPr/w:numPr/w:numId") or ""
            return self.abstracts.get(get_value(self.lists.get(name), "w:abstractNumId") or "")
        return abstract


def _index_levels(parent: XmlNode, tag: str) -> dict[int, XmlNode]:
    found = {parse_integer(get_attribute(node, "w:ilvl")): node for node in find_all(parent, tag)}
    return {level: node for level, node in found.items() if level in _LEVELS}


def _make_label(
    name: str, level: int, levels: dict[int, XmlNode], counts: dict[int, int]
) -> ListLabel:
    def get_format(n: int) -> str:
        return get_value(levels.get(n), "w:numFmt") or "decimal"

    def format_number(placeholder: re.Match[str]) -> str:
        form, number = get_format(int(placeholder[1]) - 1), counts.get(int(placeholder[1]) - 1, 1)
        if form.endswith("Letter"):
            return chr(ord("a" if form == "lowerLetter" else "A") + (number - 1) % 26)
        return "" if form == "none" else str(number)

    template = get_value(levels[level], "w:lvlText")
    template = f"%{level + 1}." if template is None else template
    is_bullet = get_format(level) == "bullet" and len(template) < 3
    text = "•" if is_bullet else _PLACEHOLDER.sub(format_number, template)
    counted = f"%{level + 1}" in template and not _NOT_FIGURES.fullmatch(get_format(level))
    return ListLabel(name, level, max(0, counts[level]) if counted else None, text, levels[level])
