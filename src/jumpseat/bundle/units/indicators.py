"""Describes a lamp or a message: its name, its colour, its look and what to do about it."""

import re
from functools import cache

from jumpseat.bundle.passages import Section
from jumpseat.bundle.units.unit import Indicator
from jumpseat.text.languages import LANGUAGES
from jumpseat.text.roles import Role


def describe_indicator(
    section: Section, anchor: int, indices: tuple[int, ...], language: str
) -> Indicator:
    """Reads the anchor sentence first, and then the heading, which often names the lamp."""
    texts = section.sentences[anchor].text, "".join(section.headings[-1:])
    colours, symbols = _load_symbols(language)
    named = (
        (found.start(), -len(found[0]), name, look)
        for pattern, name, look in symbols
        if (found := pattern.search("\n".join(texts)))
    )
    *_, name, look = min(named, default=(0, 0, texts[1], ""))
    colour = colours.search("\n".join(texts))
    orders = {Role.STEP, Role.PROHIBITION}
    action = (at for at in indices if at > anchor and orders & {*section.sentences[at].roles})
    return Indicator(name, colour[0].lower() if colour else "", look, tuple(action))


@cache
def _load_symbols(language: str) -> tuple[re.Pattern[str], list[tuple[re.Pattern[str], str, str]]]:
    """Returns a pattern for the colours, and each standard symbol's pattern, name and look."""

    def any_of(names: str) -> re.Pattern[str]:
        forms = "|".join(map(re.escape, sorted(names.split(", "), key=len, reverse=True)))
        return re.compile(rf"(?<![a-z])(?:{forms})(?![a-z])", re.IGNORECASE)

    lines = LANGUAGES[language].read_table("symbols.txt").splitlines()
    colours, *rows = (line.split(" | ") for line in lines if line and not line.startswith("#"))
    return any_of(colours[0]), [(any_of(names), names.split(", ")[0], look) for names, look in rows]
