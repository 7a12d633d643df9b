"""The properties of a paragraph that tell what it is for: outline level, frame and indent."""

import re
from dataclasses import replace

from jumpseat.manual.word.content import WordParagraph
from jumpseat.manual.word.package import find, get_attribute, get_value
from jumpseat.manual.word.styles import StyleSheet, find_first, get_fill
from jumpseat.manual.xml_tree import XmlNode, parse_integer

_HEADING_STYLE = re.compile(r"heading (\d)|title", re.IGNORECASE)
_BODY_LEVEL = 9


def find_layers(node: XmlNode, styles: StyleSheet) -> list[XmlNode]:
    """Returns a paragraph and its styles, each of which overrides those after it."""
    return [node, *styles.list_ancestors(styles.get_paragraph_style(node))]


def describe_paragraph(
    paragraph: WordParagraph, node: XmlNode, styles: StyleSheet
) -> WordParagraph:
    layers = find_layers(node, styles)
    # A list's indent overrides that of the paragraph's style only if the style is not the list's.
    own_list = find(node, "w:pPr/w:numPr") is not None
    listed = [paragraph.label.definition] if paragraph.label else []
    ordered = [node, *listed, *layers[1:]] if own_list else [*layers, *listed]
    indents = (
        get_attribute(find(layer, "w:pPr/w:ind"), side)
        for layer in ordered
        for side in ("w:left", "w:start")
    )
    return replace(
        paragraph,
        heading_level=_find_heading_level(layers),
        styles=tuple(get_value(style, "w:name") or "" for style in layers[1:]),
        frame=_describe_frame(layers),
        indent=parse_integer(next(filter(None, indents), "")),
    )


def _find_heading_level(layers: list[XmlNode]) -> int | None:
    for index, layer in enumerate(layers):
        named = _HEADING_STYLE.fullmatch(get_value(layer, "w:name") or "")
        if named and (named[1] or index == 1):  # "Subtitle" may be based on "Title"
            return int(named[1] or 0)
        if (outline := get_value(layer, "w:pPr/w:outlineLvl")) is not None:
            level = parse_integer(outline, _BODY_LEVEL)
            return level + 1 if level < _BODY_LEVEL else None
    return None


def _describe_frame(layers: list[XmlNode]) -> str:
    borders = find_first(layers, "w:pPr/w:pBdr")
    drawn = [
        f"{side.tag} {get_attribute(side, 'w:color')}"
        for side in (() if borders is None else borders)
        if get_attribute(side, "w:val") not in ("nil", "none")
    ]
    fill = get_fill(find_first(layers, "w:pPr/w:shd")).removeprefix("FFFFFF")
    return " ".join([*drawn, fill]).strip()
