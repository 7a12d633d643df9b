"""Reading formulas, and the icons that stand for yes and no."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

from jumpseat.manual.mathml import TOKENS, format_layout, format_token

_YES = re.compile(r"yes|ja|是|check(?:ed|[ -]?mark)?|tick|true|included|available|[✓✔✅☑]", re.I)
_NO = re.compile(r"no|nein|否|cross|false|not (?:included|available)|unavailable|[✗✘❌✖]", re.I)


def parse_tick(name: str) -> str:
    """Returns "✓" or "✗" if that is what an icon of this name shows, or else ""."""
    return "✓" if _YES.fullmatch(name.strip()) else "✗" if _NO.fullmatch(name.strip()) else ""


def read_formula(node: LexborNode, check_depth: Callable[[int], None], depth: int) -> str:
    """Returns a MathML element as one line, with the marks of `manual.inline`."""
    check_depth(depth)
    tag = (node.tag or "").rpartition(":")[2]
    if tag in TOKENS:
        return format_token(tag, node.text())
    parts = [read_formula(child, check_depth, depth + 1) for child in node.iter()]
    return format_layout(tag, parts, node.attributes)
