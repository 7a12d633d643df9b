"""How figures, codes, abbreviations and symbols are said in English.

One pass from left to right tries the rules in order, so no rule reads another's output. Where the
text can mean two things, a rule keeps to what is written.
"""

import re

from jumpseat.text.quantities import LONE_UNIT, NUMBER, QUANTITY, UNIT
from jumpseat.voice.tts.normalize import numerals
from jumpseat.voice.tts.normalize.quantities import say_quantity, say_unit
from jumpseat.voice.tts.normalize.rules import (
    Match,
    RuleList,
    codes,
    get_text_before,
    notations,
    shorthand,
    symbols,
)

_FIGURES = RuleList()


def verbalize(text: str) -> str:
    """Replaces each match of a rule with its words, with a space on either side."""
    return _SCANNER.sub(lambda match: f" {_RULES[match.lastgroup or ''][1](match)} ", text)


# The closing mark of a quotation such as "Trip 2" is no inch sign.
@_FIGURES.add(r"(?:(?<![^ (])\"|“)(?P<quoted>[^\"“”]{0,80}\d)[\"”]")
def _say_quotation(match: Match) -> str:
    return verbalize(match["quoted"])


# Sizes are "by" one another. A count of things, or a sum, has "times".
_FIGURES.add_fixed(
    rf"(?:(?<=\d) ?[x×] ?|(?<= )[x×] )(?={NUMBER}(?: ?(?:[AVWL]|Ah|kg|lbs?|ml)\b|\)? ?=))"
    r"|(?<=\d)(?:x| ?×)(?= [a-z]|[.,;)]|$)(?!\.\d)",
    "times",
)
_FIGURES.add_fixed(r"(?<=\d) ?[xX] ?(?=\.?\d)|(?<= )[xX](?= \d)|(?<=\dmm)x(?=\d)", "by")
_FIGURES.add_fixed(r"(?<=\d):(?=\d{1,3}\b)", "to")  # a ratio
_FIGURES.add_fixed(r"(?<=[\dA-Z])\.(?=\d)|(?<=\d)\.(?=x\b)", "point")
# Without a pause, "120 6" would be heard as 126.
_FIGURES.add_fixed(r"(?<=\d)[ _\\·](?=\d)", ",")


@_FIGURES.add(rf"\^(?P<exponent>[-−]?\d{{1,3}})\^?(?: ?(?P<raised_unit>{UNIT}))?")
def _say_power(match: Match) -> str:
    # After a word, a raised figure marks a footnote.
    if not get_text_before(match)[-1:].isdecimal():
        return verbalize(match["raised_unit"] or "")
    exponent = int(match["exponent"].replace("−", "-"))
    named = {2: "squared", 3: "cubed"}
    words = named.get(exponent, f"to the power of {numerals.say_cardinal(exponent)}")
    return f"{words} {say_unit(match['raised_unit'])}" if match["raised_unit"] else words


_FIGURES.add_fixed(r"(?:(?<=[/⁄]\d)|(?<=[/⁄]\d\d))(?:nd|rd|th)s?\b", "")  # "2/3rd"
_FIGURES.add(QUANTITY)(say_quantity)


@_FIGURES.add(LONE_UNIT)
def _say_lone_unit(match: Match) -> str:
    return say_unit(match[0].removesuffix("."))


_IN_ORDER = (*shorthand.RULES, *notations.RULES, *_FIGURES, *codes.RULES, *symbols.RULES)
_RULES = {f"rule{number}": rule for number, rule in enumerate(_IN_ORDER)}
_SCANNER = re.compile("|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _RULES.items()))
