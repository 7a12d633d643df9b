"""Rules for web and mail addresses, and for abbreviations."""

import re

from jumpseat.voice.tts.normalize import numerals
from jumpseat.voice.tts.normalize.rules import END, START, Match, RuleList

RULES = RuleList()

_ABBREVIATIONS = {
    "e.g.": "for example",
    "i.e.": "that is",
    "approx.": "approximately",
    "vs.": "versus",
    "fig.": "figure",
    "viz.": "namely",
    "incl.": "including",
    "excl.": "excluding",
    "cf.": "compare",
    "w/o": "without",
    "p/n": "part number",
    "s/n": "serial number",
    "n/a": "not applicable",
    "a/c": "A-C",
    "and/or": "and or",
}
# These may end a sentence, so their dot stays if a capital follows it.
_CLIPPED = {
    "qty": "quantity",
    "pcs": "pieces",
    "dia": "diameter",
    "temp": "temperature",
    "assy": "assembly",
    "tel": "telephone",
    "avg": "average",
    "wt": "weight",
    "govt": "government",
    "nos": "numbers",
    "max": "maximum",
}
_BEFORE_A_FIGURE = {
    "no.": "number",
    "p.": "page",
    "pp.": "pages",
    "min.": "minimum",
    "ca.": "about",
}


@RULES.add(
    rf"{START}(?:https?://|www\.|(?=[\w.-]{{1,40}}@\w|[\w-]{{1,40}}\.(?:com|org|net|gov)\b))"
    r"[\w./@-]*\w"
)
def _say_address(match: Match) -> str:
    names = {".": "dot", "/": "slash", "@": "at", "-": "dash", "_": "underscore", "www": "W-W-W"}
    parts = re.findall(r"\d+|[^\W\d_]+|.", match[0].rpartition("://")[2])
    return " ".join(numerals.say_digits(part) or names.get(part, part) for part in parts)


@RULES.add(rf"{START}(?i:{'|'.join(map(re.escape, _ABBREVIATIONS))}|e\.g|i\.e|approx|vs){END}")
def _say_abbreviation(match: Match) -> str:
    written = match[0].casefold()
    return _ABBREVIATIONS.get(written) or _ABBREVIATIONS.get(f"{written}.", written)


@RULES.add(rf"{START}(?:No\.|no\.|pp?\.|[Mm]in\.|ca\.)(?= ?\d++(?!\. [A-Z]))|#(?= ?\d)")
def _say_abbreviation_before_a_figure(match: Match) -> str:
    return _BEFORE_A_FIGURE.get(match[0].lower(), "number")


@RULES.add(
    rf"{START}(?P<clipped>(?ai:{'|'.join(_CLIPPED)})(?=\.)|(?ai:qty)\b|pcs\b)"
    r"(?:\.(?! [A-Z]|$)|(?<=[Qq]ty|Max)\.(?!$))?"
)
def _say_clipped_word(match: Match) -> str:
    return _CLIPPED[match["clipped"].casefold()]


RULES.add_fixed(rf"{START}Min\.(?= [A-Za-z])(?<!\d Min\.)", "minimum")
RULES.add_fixed(rf"{START}w/(?= ?[A-Za-z]{{2}})", "with")
# A link that a converter left as the name of its target file.
RULES.add_fixed(r"(?:the )?GUID-[0-9A-F-]{36}(?:\.html?)?(?:#[\w-]+)?", "another section")
RULES.add_fixed(rf"{START}etc\b(?:\.(?! [A-Z]|$))?", "et cetera")
