"""Arrows, slashes and signs."""

import re

from jumpseat.voice.tts.normalize.rules import Match, Rules, before

RULES = Rules()

_SYMBOLS = {
    "&": "and",
    "+": "plus",
    "−": "minus",
    "±": "plus or minus",
    "×": "by",
    "÷": "divided by",
    "=": "equals",
    "≠": "is not",
    "≈": "about",
    "≤": "at most",
    "≥": "at least",
    "<": "less than",
    "@": "at",
    "§": "section",
    "✓": "yes",
    "✗": "no",
}


@RULES.add(r"->|=>|[>›»→▸►]")
def _arrow(match: Match) -> str:
    compares = re.match(r" ?[-−]?\.?\d", match.string[match.end() : match.end() + 4])
    in_a_path = re.search(r"> ?[A-Za-z][\w ]*$", before(match))
    return "more than" if match[0] == ">" and compares and not in_a_path else ", then"


RULES.fixed(r"~(?= ?\d)", "about")


@RULES.add(r"/(?= ?[-−]?\d)")
def _slash_before_a_figure(match: Match) -> str:
    return "slash" if before(match)[-1:].isdecimal() else ","


RULES.fixed(r"/(?=(?:second|minute|hour|day|week|month|year)\b)", "per")
RULES.fixed(r"(?<=\w)\(e?s\)", "")  # an optional plural


@RULES.add(r"\((?P<pole>[-–+−])\)")
def _polarity(match: Match) -> str:
    return "plus" if match["pole"] == "+" else "minus"


@RULES.add(f"[{re.escape(''.join(_SYMBOLS))}]")
def _symbol(match: Match) -> str:
    return _SYMBOLS[match[0]]
