"""Rules for codes such as CR2032, initials, and words in capitals."""

import re

from jumpseat.voice.tts.normalize import numerals
from jumpseat.voice.tts.normalize.capitals import say_capitals, spell_out
from jumpseat.voice.tts.normalize.rules import END, START, Match, RuleList

RULES = RuleList()


@RULES.add(
    rf"{START}[A-Za-z]++(?:-(?<=[A-Z]-))?\d++(?:[A-Za-z]++\d*+)*+(?:\.\d++)*+"
    r"(?:(?<=\d{4})(?:[-/]\d++[A-Z]*+)++)?"  # the rest of a part number
)
def _say_code(match: Match) -> str:
    return say_code(match[0])


def say_code(code: str) -> str:
    def say(part: str) -> str:
        if part.isdecimal():
            return numerals.say_in_pairs(part)
        if part.isupper():
            return say_capitals(part) if len(part) > 2 else spell_out(part)
        marks = {".": "point", "-": "dash", "/": "slash"}
        return marks.get(part) or (spell_out(part) if len(part) < 3 else part)

    return " ".join(map(say, re.findall(r"\d+|[A-Za-z]+|\.|(?<=\d)[-/]", code)))


@RULES.add(rf"{START}(?:[A-Z]\.){{1,5}}[A-Z]\b(?:\.(?! [A-Z][a-z]|$)|(?<=[Tt]he U\.S)\.)?")
def _say_dotted_initials(match: Match) -> str:
    return spell_out(match[0].replace(".", ""))


@RULES.add(rf"{START}[A-Z]{{1,2}}&[A-Z]{{1,2}}{END}")
def _say_joined_initials(match: Match) -> str:
    return " and ".join(map(spell_out, match[0].split("&")))


@RULES.add(rf"(?<![^\W\d_])(?P<capitals>[A-Z]{{2,}}+)(?P<ending>'[A-Za-z]{{1,2}}|s)?{END}")
def _say_capitals(match: Match) -> str:
    words, ending = say_capitals(match["capitals"]), (match["ending"] or "").lower()
    if ending not in ("", "s", "'s"):
        return match[0].lower()
    return words + ("'s" if ending and words.isupper() else ending)


RULES.add_fixed(r"(?<=[A-Z]{2} )A(?= [A-Z]{2})", "a")  # the article, among capitals
