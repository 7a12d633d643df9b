"""MathML as one line of text, with the marks of `manual.inline`.

HTML and DITA have different trees, so each walks its own and formats the elements here.
"""

from collections.abc import Mapping, Sequence

from jumpseat.manual.inline import flatten, group_terms, mark_fraction, mark_lowered, mark_raised
from jumpseat.manual.xml_tree import XmlNode, get_local_name

TOKENS = ("mi", "mn", "mo", "mtext", "ms")  # the elements that hold text
_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))
_SPACED_OPERATORS = frozenset("=×·±≤≥<>≈")


def read_mathml(node: XmlNode) -> str:
    name = get_local_name(node)
    if name in TOKENS:
        return format_token(name, "".join(node.itertext()))
    return format_layout(name, [read_mathml(child) for child in node], node.attrib)


def format_token(name: str, text: str) -> str:
    text = text.translate(_INVISIBLE_OPERATORS)
    if name in ("mn", "mo"):
        text = text.strip().replace("-", "−")
    return f" {text} " if text in _SPACED_OPERATORS else text


def format_layout(name: str, parts: Sequence[str], attributes: Mapping[str, str | None]) -> str:
    """Joins the texts of an element's children, as that element sets them out."""
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "mfrac":
            return mark_fraction(first, second)
        case "msup":
            return first + ("°" if second in ("∘", "◦") else mark_raised(second))
        case "msub" | "msubsup":
            return first + mark_lowered(second) + mark_raised(third)
        case "msqrt":
            return f"√{group_terms(flatten(''.join(parts)))}"
        case "mroot":
            return f"{mark_raised(second)}√{group_terms(flatten(first))}"
        case "mfenced":
            opening, closing = attributes.get("open", "("), attributes.get("close", ")")
            return f"{opening or ''}{', '.join(parts)}{closing or ''}"
        case "mtable" | "mtr":
            return ("; " if name == "mtable" else ", ").join(parts)
        case "mspace":
            return " "
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
    return "".join(parts)
