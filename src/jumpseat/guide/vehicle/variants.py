"""Reads which variant a text is about: its fuel, gearbox, drive, steering side, engine or wheels.

The members of a family exclude each other, so a diesel is known not to be a petrol.
"""

import re
from functools import lru_cache
from typing import NamedTuple


class Variant(NamedTuple):
    """One member of a family, such as the fuel "diesel"."""

    family: str
    member: str


_GEARBOX = r"(?:[- ]?(?:transmission|gearbox|transaxle)s?)"
_MANUAL = rf"(?<!automated )manual{_GEARBOX}|(?-i:M/?T)|schaltgetriebe|手动挡"
_AUTOMATIC = rf"automatic{_GEARBOX}|(?-i:A/?T)|automatikgetriebe|自动挡|AMT|CVT|DC[TA]"
_MEMBERS = {
    Variant("fuel", "diesel"): "diesels?|dieselmotor(?:en)?|柴油",
    Variant("fuel", "petrol"): "petrol|gasoline|benziner?|benzin|(?:benzin|otto)motor(?:en)?|汽油",
    Variant("gearbox", "manual"): _MANUAL,
    Variant("gearbox", "automatic"): _AUTOMATIC,
    Variant("automatic", "AMT"): "AMT",
    Variant("automatic", "CVT"): "CVT",
    Variant("automatic", "DCT"): "DC[TA]",
    Variant("drive", "four"): "[A4]WD|4x4|(?:all|four)[- ]wheel[- ]drive|allradantrieb|四驱",
    Variant("drive", "two"): "[FR2]WD|4x2|(?:front|rear|two)[- ]wheel[- ]drive|两驱",
    Variant("axle", "front"): "FWD|front[- ]wheel[- ]drive",
    Variant("axle", "rear"): "RWD|rear[- ]wheel[- ]drive",
    Variant("side", "left"): "LHD|left[- ]hand[- ]drive",
    Variant("side", "right"): "RHD|right[- ]hand[- ]drive",
    **{Variant("cylinders", name): name for name in ("V6", "V8", "V10", "V12")},
}
# Anywhere but in a label or a name, these words have other meanings.
_BARE = {
    Variant("gearbox", "manual"): "manual|M/?T",
    Variant("gearbox", "automatic"): "automatic|automatik|A/?T",
}
_WHEEL = r"(?:\d{3}/\d\d ?Z?)?R ?(1[2-9]|2[0-4])|(1[2-9]|2[0-4])[- ]?(?:inch|in|zoll|[\"”″]|英寸)"
_FILLER = (
    r"engines?|models?|versions?|variants?|vehicles?|cars?|only|wheels?|t[iy]res?|rims?|size|an?|the"
    r"|\d[.,]\d+ ?(?:l|litres?|liters?)?|\w+-speed|turbo"
)


def whole_words(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern that ignores case, and matches no part of a Latin word or a figure."""
    return re.compile(rf"(?<![a-zäöüß\d])(?:{pattern})(?![a-zäöüß\d])", re.IGNORECASE)


_IN_TEXT = {variant: whole_words(pattern) for variant, pattern in _MEMBERS.items()}
_IN_NAME = {variant: whole_words(pattern) for variant, pattern in _BARE.items()}
_WHEELS = whole_words(_WHEEL)
_ANY = whole_words("|".join([*_MEMBERS.values(), *_BARE.values(), _WHEEL]))
_FILLERS = whole_words(_FILLER)
_ABOUT_WHEELS = whole_words("wheels?|t[iy]res?|rims?|reifen|räder|felgen|轮")
_ENGINE_CODE = re.compile(r"([A-Za-z]{1,2})(\d{3})")  # D150 and D200


@lru_cache(4096)
def find_variants(text: str) -> frozenset[Variant]:
    """Returns the variants that running text names."""
    found = {variant for variant, pattern in _IN_TEXT.items() if pattern.search(text)}
    return frozenset(found | (_find_wheels(text) if _ABOUT_WHEELS.search(text) else set()))


@lru_cache(4096)
def parse_variant(name: str) -> frozenset[Variant]:
    """Returns the variants of a name that says nothing else, as "1.5 diesel engine" does."""
    if code := _ENGINE_CODE.fullmatch(_FILLERS.sub("", name).strip()):
        return frozenset({Variant(f"code {code[1].upper()}", code[2])})
    if re.search(r"\w", _FILLERS.sub("", _ANY.sub("", name))):
        return frozenset()
    bare = {variant for variant, pattern in _IN_NAME.items() if pattern.search(name)}
    return find_variants(name) | bare | _find_wheels(name)


def spell_variants(text: str) -> list[str]:
    """Returns the text's own words for the variants that it names, wheels apart."""
    return [found[0] for pattern in _IN_TEXT.values() if (found := pattern.search(text))]


def _find_wheels(text: str) -> set[Variant]:
    return {Variant("wheel", found[1] or found[2]) for found in _WHEELS.finditer(text)}
