"""Rules for arrows, slashes and signs."""

import re

from jumpseat.voice.tts.normalize.rules import Match, RuleList, get_text_before

RULES = RuleList()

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
def _say_arrow(match: Match) -> str:
    compares = re.match(r" ?[-−]?\.?\d", match.string[match.end() : match.end() + 4])
    in_a_path = re.search(r"> ?[A-Za-z][\w ]*$", get_text_before(match))
    return "more than" if match[0] == ">" and compares and not in_a_path else ", then"


RULES.add_fixed(r"~(?= ?\d)", "about")


@RULES.add(r"/(?= ?[-−]?\d)")
def _say_slash_before_a_figure(match: Match) -> str:
    return "slash" if get_text_before(match)[-1:].isdecimal() else ","


RULES.add_fixed(r"/(?=(?:second|minute|hour|day|week|month|year)\b)", "per")
RULES.add_fixed(r"(?<=\w)\(e?s\)", "")  # an optional plural


@RULES.add(r"\((?P<pole>[-–+−])\)")
def _say_polarity(match: Match) -> str:
    return "plus" if match["pole"] == "+" else "minus"


@RULES.add(f"[{re.escape(''.join(_SYMBOLS))}]")
def _say_symbol(match: Match) -> str:
    return _SYMBOLS[match[0]]
