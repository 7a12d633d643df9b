"""Reading the text of an HTML element, with the icons and pictures that stand in it."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from jumpseat.manual.document import Picture
from jumpseat.manual.figures import MAX_ICON
from jumpseat.manual.html.notation import parse_tick, read_formula
from jumpseat.manual.html.resources import Resources
from jumpseat.manual.html.styles import Styles, read_attribute
from jumpseat.manual.inline import flatten, mark_lowered, mark_raised
from jumpseat.manual.prose import clean, parse_bare_label
from jumpseat.manual.source import SourceFile
from jumpseat.manual.symbol_fonts import decode_symbols

BREAK = "\n"
HEADINGS = {f"h{level}": level for level in range(1, 7)}
BLOCKS = {
    *("p", "div", "section", "article", "main", "header", "footer", "aside", "blockquote", "pre"),
    *("ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th", "caption", "hr", "center"),
    *("figure", "figcaption", "details", "summary", "address", "fieldset", "legend", *HEADINGS),
}
_ROLES = {
    **dict.fromkeys(("table", "grid"), "table"),
    **dict.fromkeys(("cell", "gridcell"), "td"),
    **dict.fromkeys(("columnheader", "rowheader"), "th"),
    **{"row": "tr", "list": "ul", "listitem": "li", "figure": "figure"},
}
_DISPLAYS = {"table": "table", "table-row": "tr", "table-cell": "td", "block": "div"}
_PICTURE = re.compile("\0(\\d+)\0")  # the parser lets no zero through
# Controls would pass for the marks of raised text. Wingdings' tick and cross often lose their font.
_REPLACED = dict.fromkeys(range(1, 8), "") | {0xF0FC: "✓", 0xF0FB: "✗"}
_DECORATION = re.compile(r"(?<![a-z])(?:logo|spacer|divider|separator|avatar)(?![a-z])", re.I)
_ICON_WORD = re.compile(
    r"|icons?|ico|img|fa[srl]?|bi|mdi|glyphicon|lucide|solid|regular|fill|circle|square|mark|small"
    r"|lg|sm|text|success|danger|green|red|gr[ae]y|black|\d+(?:px)?"
)
_MIN_SIDE = 5  # pixels
_MAX_ICON_NAME = 30  # characters


@dataclass(frozen=True)
class InlinePicture:
    """A picture that was met in a text."""

    picture: Picture
    is_icon: bool  # a symbol of the text around it, and not a figure


def split_pictures(text: str) -> tuple[str, list[int]]:
    """Returns a clean text, and the indexes that its pictures have in `InlineReader.pictures`."""
    return clean(flatten(_PICTURE.sub("", text))), list(map(int, _PICTURE.findall(text)))


class InlineReader:
    """Reads the text in one page's elements. In it, a placeholder stands for each picture."""

    def __init__(
        self, source: SourceFile, styles: Styles, resources: Resources, keep_lines: bool
    ) -> None:
        self.source = source
        self.styles = styles
        self.resources = resources
        self.keep_lines = keep_lines
        self.pictures: list[InlinePicture] = []

    def find_tag(self, node: LexborNode) -> str:
        """Returns the tag that an element acts as, by its role or its style."""
        tag = node.tag or ""
        if tag not in ("div", "span", "p", "a", "label") and "-" not in tag[1:]:
            return tag
        role, display = read_attribute(node, "role"), self.styles.get(node, "display")
        if role == "heading":
            return name if (name := f"h{read_attribute(node, 'aria-level')}") in HEADINGS else "h2"
        if tag == "span" and self.styles.get(node, "float") == "left":
            return tag  # such as a step's number, which stands beside its text
        if role in _ROLES or (display in _DISPLAYS and tag != "p"):
            return _ROLES.get(role) or _DISPLAYS[display]
        return "span" if display == "inline" else tag

    def read(self, node: LexborNode, depth: int) -> str:
        self.source.check_nesting(depth)
        if node.is_text_node:
            text = (node.text_content or "").translate(_REPLACED)
            return text if self.keep_lines else text.replace("\n", " ")
        if not node.is_element_node:
            return ""
        tag = self.find_tag(node)
        if tag == "br":
            return BREAK
        if tag in ("img", "svg"):
            return self.read_picture(node)
        if tag.rpartition(":")[2] == "math":
            return read_formula(node, self.source.check_nesting, depth)
        inner = "".join(self.read(child, depth + 1) for child in node.iter(include_text=True))
        inner = self.decode_font(node, inner)
        inner = self.read_generated(node, "before") + inner + self.read_generated(node, "after")
        if not inner.strip() and _fills_cell(node):
            return _find_tick(node) or inner
        position = self.styles.get(node, "vertical-align")
        if "\0" not in inner and (tag == "sup" or position == "super"):
            return mark_raised(inner)
        if "\0" not in inner and (tag == "sub" or position == "sub"):
            return mark_lowered(inner)
        if self.styles.get(node, "float") == "left" and inner.strip() in ("o", "oo", "§"):
            return ""  # a list's bullet, in a symbol font
        if tag in BLOCKS:
            return f"{BREAK}{inner}{BREAK}"
        return f" {inner} " if self.stands_apart(node) else inner

    def decode_font(self, node: LexborNode, text: str) -> str:
        """Returns the text as it shows in a font such as Symbol, where "m" is µ."""
        family = self.styles.get(node, "font-family") or read_attribute(node, "face")
        font = family.partition(",")[0].strip("'\" ")
        if not font.lower().startswith(("symbol", "wingdings", "webdings")) or "\0" in text:
            return text
        return decode_symbols(text, font, font)[0]

    def read_generated(self, node: LexborNode, place: str) -> str:
        """Returns the words or the tick that a style sheet puts before or after an element."""
        text = self.styles.get(node, place)
        return text if sum(map(str.isalnum, text)) > 1 or parse_tick(text) else ""

    def stands_apart(self, node: LexborNode) -> bool:
        """Whether an inline element has a box of its own, so that it joins no word beside it."""
        outer = self.styles.get(node.parent, "display") if node.parent is not None else ""
        floats = self.styles.get(node, "float") == "left" and len(node.text()) > 1
        return floats or node.tag in ("button", "label", "rt") or outer.endswith(("flex", "grid"))

    def read_picture(self, node: LexborNode) -> str:
        """Returns a picture's placeholder, and the words that it stands for, if any."""
        name, address = _read_name(node), _read_address(node)
        in_cell = _fills_cell(node)
        if in_cell and (tick := _find_tick(node)):
            return tick
        if _DECORATION.search(
            f"{name} {read_attribute(node, 'class')} {address.rpartition('/')[2][:99]}"
        ):
            return ""
        before, after = _read_beside(node.prev).rstrip(" "), _read_beside(node.next).strip()
        if (label := parse_bare_label(name.capitalize())) and not before.strip():
            return "" if after.lower().startswith(label.lower()) else f"{label}: "
        in_sentence = before[-1:].isalpha()
        spoken = (in_sentence or in_cell) and len(name) <= _MAX_ICON_NAME and "." not in name
        words = f" {name}" * bool(spoken and name) + " " * _read_beside(node.next)[:1].isalnum()
        is_formula = before[-1:].isdigit() or read_attribute(node, "name").startswith("Object")
        if is_formula and not name:
            reason = "stands for part of a sentence, but has no alternative text to read"
            self.resources.report("picture", address, reason)
        return self.add_picture(node, name, in_sentence or in_cell) + words

    def add_picture(self, node: LexborNode, name: str, in_text: bool) -> str:
        """Loads a picture and returns its placeholder, or "" if it is only decoration."""
        given = (read_attribute(node, side).removesuffix("px") for side in ("width", "height"))
        sizes = [int(size) for size in given if size.isdecimal() and len(size) < 9]
        if node.tag == "svg":
            is_large = max(sizes, default=0) > MAX_ICON
            wanted = name or in_text or is_large or _is_in_figure(node)
            loaded = self.resources.load_picture("", _serialize_svg(node)) if wanted else None
        else:
            address = _read_address(node)
            loaded = self.resources.load_picture(address) if address else None
        if not loaded or min(sizes or [loaded.width, loaded.height]) < _MIN_SIDE:
            return ""
        is_icon = in_text or max(sizes or [loaded.width, loaded.height]) <= MAX_ICON
        self.pictures.append(InlinePicture(Picture(loaded.webp, name), is_icon))
        return f"\0{len(self.pictures) - 1}\0"


def _read_name(node: LexborNode) -> str:
    title = node.css_first("title") if node.tag == "svg" else None
    names = (read_attribute(node, attribute) for attribute in ("alt", "aria-label", "title"))
    return clean(next(filter(None, names), title.text() if title is not None else ""))


def _read_address(node: LexborNode) -> str:
    """Returns a picture's address. One that loads late has it in another attribute."""
    candidates = read_attribute(node, "srcset").split()[:1]
    return read_attribute(node, "data-src") or read_attribute(node, "src") or "".join(candidates)


def _read_beside(node: LexborNode | None) -> str:
    return node.text() if node is not None and not node.is_comment_node else ""


def _serialize_svg(node: LexborNode) -> str:
    """Returns a drawing as XML, which knows neither HTML's entities nor its implied prefixes."""
    return (node.html or "").replace("&nbsp;", " ").replace(" xlink:href=", " href=")


def _is_in_figure(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "figure"


def _fills_cell(node: LexborNode) -> bool:
    """Whether an element is in a table's cell that has no text."""
    parent: LexborNode | None = node
    for _ in range(5):
        if parent is None:
            break
        if parent.tag == "td" or read_attribute(parent, "role") in ("cell", "gridcell"):
            return parent.text().strip() == node.text().strip()
        parent = parent.parent
    return False


def _find_tick(node: LexborNode) -> str:
    """Returns the tick or cross that an icon shows, by its name, its file's name or its classes."""
    if node.tag == "input":
        return "✓" if "checked" in node.attributes else ""
    if name := _read_name(node):
        return parse_tick(name)
    file = _read_address(node).rpartition("/")[2][:99].partition(".")[0]
    words = re.split(r"[\W_]+", f"{file} {read_attribute(node, 'class')}".lower().strip())
    # "check-engine" is a lamp.
    telling = [word for word in words if not _ICON_WORD.fullmatch(word)]
    ticks = {parse_tick("cross" if word in ("times", "xmark", "x") else word) for word in telling}
    return ticks.pop() if len(ticks) == 1 else ""
