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
    "%": "percent",
    "‰": "per thousand",
    "μ": "micro",
    "∞": "infinity",
    "⊕": "plus",
    "⊖": "minus",
    "⚠": "warning,",
    **dict.fromkeys("←◄◀", "left arrow"),
    **dict.fromkeys("↑▲", "up arrow"),
    **dict.fromkeys("↓▼", "down arrow"),
}
_TICKS, _CROSSES = "✓✔☑✅🗸√", "✗✘☒❌✕✖"
_NAMED_NEXT = re.compile(r"\b(?:an?|the|green|red|press|touch|tap) $", re.IGNORECASE)
_SIGNED = (
    r"(?:terminal|pole|post|lead|cable|clamp|wire|side|button|key|switch|paddle|sign|symbol)s?"
)


@RULES.add(rf"[{_TICKS}{_CROSSES}](?! ?\d)|(?:(?<=: )|(?<= is ))×(?! ?\d)")
def _say_tick_or_cross(match: Match) -> str:
    before, ticked = get_text_before(match), match[0] in _TICKS
    if _NAMED_NEXT.search(before):
        return "check mark" if ticked else "cross"
    opens_item = before[-2:] in ("", ". ") and match.string[match.end() : match.end() + 2].istitle()
    if opens_item:
        return "" if ticked else "No:"
    return "yes" if ticked else "no"


RULES.add_fixed("[✕✖]", "by")
RULES.add_fixed(r"[Øø⌀](?= ?\d)", "diameter")
RULES.add_fixed(r"(?<!\w)[-–−]ve\b", "negative")
RULES.add_fixed(r"(?<!\w)\+ve\b", "positive")
RULES.add_fixed(r"(?<=(?i:positive) )\(\+\)|(?<=(?i:negative) )\([-–—−]\)", "")
RULES.add_fixed(r"(?<=[\['\"“])[-–—](?=[\]'\"”])", "minus")


@RULES.add(r"(?<= )[-–—](?= (?!\d)|[.,;]|$)")
def _say_lone_dash(match: Match) -> str:
    """A dash is the name of a pole or a button where a noun or an adjective must stand."""
    before, after = get_text_before(match), match.string[match.end() : match.end() + 20]
    named = (
        re.search(
            r"(?:\b(?:the|The| a|[Pp]ress|[Tt]ouch|[Tt]ap|marked)|\+ (?:and|or|to)) $", before
        )
        or re.match(r" (?:and|or|to) \+", after)
        or re.match(rf" {_SIGNED}\b", after)
        or (re.search(r"\b(?:to|towards?) $", before) and not after.startswith(" "))
    )
    return "minus" if named else ","


@RULES.add(r"< (?:or|and) >")
def _say_arrow_buttons(match: Match) -> str:
    return f"left arrow{match[0][1:-1]}right arrow"


@RULES.add("⇒")
def _say_cross_reference(match: Match) -> str:
    """It leads from running text to a section's name. Between two names, it is a menu's path."""
    after = match.string[match.end() : match.end() + 6].lstrip()
    in_a_path = re.search(r"(?:\w |⇒ ?)[A-Z][a-z]+ $", get_text_before(match))
    refers = after.startswith("page") or (re.match(r"\d?[A-Z]", after) and not in_a_path)
    return ", see" if refers else ", then"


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


@RULES.add(r"\((?P<pole>[-–—+−])\)")
def _say_polarity(match: Match) -> str:
    return "plus" if match["pole"] == "+" else "minus"


@RULES.add(f"[{re.escape(''.join(_SYMBOLS))}]")
def _say_symbol(match: Match) -> str:
    return _SYMBOLS[match[0]]
