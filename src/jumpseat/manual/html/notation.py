"""Reading formulas, and the icons that stand for yes and no."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from jumpseat.manual.inline import flatten, group_terms, mark_fraction, mark_lowered, mark_raised

_YES = re.compile(r"yes|ja|是|check(?:ed|[ -]?mark)?|tick|true|included|available|[✓✔✅☑]", re.I)
_NO = re.compile(r"no|nein|否|cross|false|not (?:included|available)|unavailable|[✗✘❌✖]", re.I)


def parse_tick(name: str) -> str:
    """Returns "✓" or "✗" if that is what an icon of this name shows, or else ""."""
    return "✓" if _YES.fullmatch(name.strip()) else "✗" if _NO.fullmatch(name.strip()) else ""


def read_formula(node: LexborNode, check_depth: Callable[[int], None], depth: int) -> str:
    """Returns a MathML element as one line, with the marks of `manual.inline`."""
    check_depth(depth)
    tag = (node.tag or "").rpartition(":")[2]
    if tag in ("mi", "mn", "mo", "mtext", "ms"):
        text = re.sub("[\u2061-\u2064]", "", node.text())  # operators that are not printed
        return f" {text} " if text in tuple("=×·±≤≥<>≈") else text
    parts = [read_formula(child, check_depth, depth + 1) for child in node.iter()]
    first, second, third = [*parts, "", "", ""][:3]
    match tag:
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
            return f"({', '.join(parts)})"
        case "mtable" | "mtr":
            return ("; " if tag == "mtable" else ", ").join(parts)
        case "mspace":
            return " "
        case "annotation" | "annotation-xml" | "mphantom":
            return ""
    return "".join(parts)
