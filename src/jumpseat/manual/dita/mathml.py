"""MathML as one line of text, with the marks of `manual.inline`."""

from jumpseat.manual.inline import flatten, group_terms, mark_fraction, mark_lowered, mark_raised
from jumpseat.manual.xml_tree import XmlNode, get_local_name

_INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065))


def read_mathml(node: XmlNode) -> str:
    name = get_local_name(node)
    if name in ("mi", "mn", "mo", "mtext", "ms"):
        text = "".join(node.itertext()).translate(_INVISIBLE_OPERATORS)
        return text.strip().replace("-", "−") if name in ("mn", "mo") else text
    parts = [read_mathml(child) for child in node]
    first, second, third = [*parts, "", "", ""][:3]
    match name:
        case "mfrac":
            return mark_fraction(first, second)
        case "msup":
            return first + mark_raised(second)
        case "msub" | "msubsup":
            return first + mark_lowered(second) + mark_raised(third)
        case "msqrt":
            return f"√{group_terms(flatten(''.join(parts)))}"
        case "mroot":
            return f"{mark_raised(second)}√{group_terms(flatten(first))}"
        case "mfenced":
            return f"{node.get('open', '(')}{', '.join(parts)}{node.get('close', ')')}"
        case "mtable" | "mtr":
            return ("; " if name == "mtable" else ", ").join(parts)
        case "mspace":
            return " "
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
    return "".join(parts)
