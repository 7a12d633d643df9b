"""The formatting that a run or a paragraph ends up with, after styles (ECMA-376, 17.7)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from jumpseat.manual.word.package import find, find_all, get_attribute, get_value, is_on, qualify
from jumpseat.manual.xml_tree import XmlNode, parse_integer

_MAX_ANCESTORS = 50
_MIN_SHIFT = 4  # half-points; less only aligns a character with its line
_MAX_UNREADABLE_SIZE = 2  # half-points
_DEFAULT_SIZE = 20
UNKNOWN_COLOUR = "?"


@dataclass(frozen=True)
class RunFormat:
    """How a run of text looks."""

    hidden: bool
    struck: bool
    bold: bool
    size: int  # in half-points
    shift: int  # 1 if raised, -1 if lowered
    ascii_font: str
    other_font: str
    colour: str  # as RRGGBB, or "" for automatic
    fill: str  # of its own background, or ""


class StyleSheet:
    """A document's styles."""

    def __init__(self, root: XmlNode) -> None:
        styles = find_all(root, "w:style")
        self.styles = {get_attribute(style, "w:styleId"): style for style in styles}
        self.styles.pop("", None)  # nothing can refer to a style without an id
        self.defaults = {
            get_attribute(style, "w:type"): get_attribute(style, "w:styleId")
            for style in styles
            if is_on(style.get(qualify("w:default")))
        }
        self.run_defaults = find(root, "w:docDefaults/w:rPrDefault/w:rPr")
        self.list_ancestors = cache(self._list_ancestors)
        self._format_plain_run = cache(self._format_run)

    def _list_ancestors(self, name: str | None) -> list[XmlNode]:
        """Returns a style and those that it is based on, nearest first."""
        chain: list[XmlNode] = []
        while (style := self.styles.get(name or "")) is not None and len(chain) < _MAX_ANCESTORS:
            chain.append(style)
            name = get_value(style, "w:basedOn")
        return chain

    def get_paragraph_style(self, paragraph: XmlNode) -> str:
        name = get_value(paragraph, "w:pPr/w:pStyle")
        return name if name and name in self.styles else self.defaults.get("paragraph", "")

    def list_names(self, style: str) -> list[str]:
        """Returns the names that a user sees for a style and its ancestors."""
        return [get_value(node, "w:name") or "" for node in self.list_ancestors(style)]

    def format_run(self, properties: XmlNode, paragraph_style: str, table_style: str) -> RunFormat:
        """Returns the format of a run, or of a paragraph's mark, whose <w:rPr> is `properties`."""
        if properties is None or not len(properties):
            return self._format_plain_run(None, paragraph_style, table_style)
        return self._format_run(properties, paragraph_style, table_style)

    def _format_run(self, direct: XmlNode, paragraph_style: str, table_style: str) -> RunFormat:
        names = get_value(direct, "w:rStyle"), paragraph_style, table_style
        chains = [[find(style, "w:rPr") for style in self.list_ancestors(name)] for name in names]
        layers = [direct, *(node for chain in chains for node in chain), self.run_defaults]
        nearest = {c.tag: c for layer in reversed(layers) if layer is not None for c in layer}

        def look_up(name: str) -> str | None:
            node = nearest.get(qualify(name))
            return None if node is None else get_attribute(node, "w:val")

        def is_toggled(name: str) -> bool:
            """A character's style turns off what its paragraph's style turns on (17.7.3)."""
            if qualify(name) not in nearest or get_value(direct, name) is not None:
                return is_on(look_up(name))
            if is_on(get_value(self.run_defaults, name)):
                return is_on(look_up(name))
            return sum(is_on(get_first_value(chain, name)) for chain in chains) % 2 == 1

        position = parse_integer(look_up("w:position"))
        shift = {"superscript": 1, "subscript": -1}.get(look_up("w:vertAlign") or "", 0)
        size = parse_integer(look_up("w:sz")) or _DEFAULT_SIZE
        highlight = look_up("w:highlight") or "none"
        fonts = [find(layer, "w:rFonts") for layer in layers if layer is not None]
        return RunFormat(
            hidden=is_toggled("w:vanish") or size <= _MAX_UNREADABLE_SIZE,
            struck=is_toggled("w:strike") or is_on(look_up("w:dstrike")),
            bold=is_toggled("w:b"),
            size=size,
            shift=shift or (position >= _MIN_SHIFT) - (position <= -_MIN_SHIFT),
            ascii_font=_choose_font(fonts, "w:ascii"),
            other_font=_choose_font(fonts, "w:hAnsi") or _choose_font(fonts, "w:ascii"),
            colour=(look_up("w:color") or "").upper().removeprefix("AUTO"),
            fill=get_fill(nearest.get(qualify("w:shd"))) if highlight == "none" else UNKNOWN_COLOUR,
        )


def find_first(layers: Iterable[XmlNode], path: str) -> XmlNode:
    """Returns the element at `path` in the first layer that has one."""
    return next((node for layer in layers if (node := find(layer, path)) is not None), None)


def get_first_value(layers: Iterable[XmlNode], path: str) -> str | None:
    node = find_first(layers, path)
    return None if node is None else get_attribute(node, "w:val")


def get_fill(shading: XmlNode) -> str:
    """Returns the colour of a <w:shd> as RRGGBB, or "" if it is transparent."""
    if get_attribute(shading, "w:val") not in ("", "clear", "nil"):
        return UNKNOWN_COLOUR  # a pattern of two colours
    return get_attribute(shading, "w:fill").upper().removeprefix("AUTO")


def _choose_font(layers: list[XmlNode], slot: str) -> str:
    """Returns the name of the font in a slot, or "" if the theme chooses it."""
    for fonts in layers:
        if get_attribute(fonts, f"{slot}Theme"):
            break
        if name := get_attribute(fonts, slot):
            return name
    return ""
