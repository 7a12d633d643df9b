"""Reads the names that limit a sentence, from its tags, headings, opening words and row label.

`build` tags only what it is sure of, since a tag is said aloud. The names here cost nothing when
they mean nothing, because they count only if a profile rules them out.
"""

import re
from collections.abc import Iterator, Sequence

from jumpseat.bundle.passages import Section, Sentence
from jumpseat.guide.vehicle.names import find_restriction, mentions
from jumpseat.guide.vehicle.variants import (
    Variant,
    find_variants,
    parse_variant,
    spell_variants,
    whole_words,
)

ALTERNATIVES = re.compile(r" (?:or|and|oder|und) |, |(?<=\w\w) ?/ ?(?=[A-Za-z]{2})", re.IGNORECASE)
SEVERAL_SUBJECTS = re.compile(r" (?:and|or|&|und|oder) |[,/与和及、]", re.IGNORECASE)
WITHOUT = whole_words(
    r"without|no|not|non|except|instead|mistake|wrong|misfuel\w*|\w+n['’]?t have"
    r"|ohne|kein\w*|没有|未"
)
_SUPPOSES = re.compile(r"(?:if|when|wenn|falls)\b|如果", re.IGNORECASE)
_OPENINGS = (
    re.compile(  # With a manual gearbox, ...
        r"(?:\d+\. )?(?:With|On|For|In|If (?:equipped|fitted) with|Bei|Mit) "
        r"(?:(?:vehicles|models|cars|versions) (?:equipped |fitted )?with )?(?:an? |the )?"
        r"([^,:]{2,40})[,:]"
    ),
    re.compile(r"(?:\d+\. )?(?:The )?(\S+(?: \S+)? (?:engine|model|version|vehicle)s?) "),
)
_ROW_LABEL = re.compile(r"(?:For )?(.{2,150}?)(?::\s|：|, the [\w ]+ is )")
_LABEL_PARTS = re.compile(r", | - |[()]")
_SECOND_WHEEL = whole_words(r"spare|temporary|compact|winter|snow|notrad|reserverad|备胎")


def names_tag(text: str, tag: str) -> bool:
    """Whether running text names any alternative of a tag such as "XT or XM"."""
    return any(
        (parse_variant(name) and parse_variant(name) <= find_variants(text))
        or (name.lower() not in ("manual", "automatic") and mentions(text, name))
        for name in tag.split(" or ")
    )


def list_conditions(section: Section, sentence: Sentence) -> Iterator[str]:
    """Yields the names that may limit a sentence. Its own words overrule its block and headings."""
    own = list(read_own_conditions(sentence))
    outer = [*sentence.variants, *filter(None, map(find_restriction, section.headings))]
    for heading in reversed(section.headings[1:] or section.headings):
        named = _spell_only_variants(heading)
        if SEVERAL_SUBJECTS.search(heading):
            outer += {*map(str.lower, named)} & {
                *map(str.lower, _spell_only_variants(sentence.text))
            }
        elif not (_SUPPOSES.match(heading) or WITHOUT.search(heading)):
            outer += named
    yield from own
    settled = {variant.family for name in own for variant in _parse_tag(name)}
    for name in outer:
        families = {variant.family for variant in _parse_tag(name)}
        if not families & settled:
            settled |= families
            yield name


def read_own_conditions(sentence: Sentence) -> Iterator[str]:
    """Yields the names that open a sentence or label a row, unless it goes on to their rivals."""
    text, named = sentence.text, find_variants(sentence.text)
    if sentence.kind == "warning":
        return
    names = [found[1] for pattern in _OPENINGS if (found := pattern.match(text))]
    qualifiers: list[str] = []
    if (label := _ROW_LABEL.match(text)) and not (sentence.introduces or _SUPPOSES.match(text)):
        parts = [part.strip() for part in _LABEL_PARTS.split(label[1])]
        names += parts
        if re.search(r"\d", text[label.end() :]) and not WITHOUT.search(label[1]):
            # "Diesel timing belt: 75,000 miles", or "Tyre size 235/45 R18: 2.5 bar"
            sizes = sorted(v.member for v in find_variants(label[1]) if v.family == "wheel")
            names += [
                *_spell_only_variants(label[1]),
                " or ".join(f"{n}-inch wheels" for n in sizes),
            ]
            qualifiers = parts[1:]
    for name in filter(None, names):
        own = _parse_tag(name)
        families = {variant.family for variant in own}
        # "Automatic: the lights come on at dusk" is not about a gearbox.
        is_meant = own <= named or (families == {"gearbox"} and name in qualifiers)
        is_meant |= any(family.startswith("code") for family in families)
        if "wheel" in families and _SECOND_WHEEL.search(text):
            continue
        if is_meant and not families & {variant.family for variant in named - own}:
            yield name


def _parse_tag(tag: str) -> frozenset[Variant]:
    return frozenset().union(*map(parse_variant, ALTERNATIVES.split(tag)))


def _spell_only_variants(text: str) -> Sequence[str]:
    """Returns nothing for a text that names rivals."""
    families = [variant.family for variant in find_variants(text)]
    return spell_variants(text) if len(families) == len({*families}) else ()
