"""The names of equipment: how they are compared, and which of them a manual knows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache

from jumpseat.bundle.passages import Passage, Section, list_sections
from jumpseat.errors import UnsupportedFeatureError
from jumpseat.guide.vehicle.variants import find_variants, parse_variant, spell_variants
from jumpseat.text.length import HAN
from jumpseat.text.synonyms import normalize_synonyms

SAYS_EXTRA = re.compile(
    r"\b(?:equipped|option(?:al)?|if (?:available|fitted|provided|applicable)|where fitted)\b"
    r"|ausstattung|vorhanden|配备|选装",
    re.IGNORECASE,
)

_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+\+?")
_ASIDE = re.compile(r" ?[(（].*|[-–—, ]+(?:if equipped|if fitted|optional)$", re.IGNORECASE)
_TASK = re.compile(
    r"(?:when )?\w+ing (?:the|an?|your) |(?:care|use|operation) of (?:the )?|about (?:the )?",
    re.IGNORECASE,
)
_NO_FEATURE = re.compile(r"(?:if|when|what|how|before|after|to|in)\b", re.IGNORECASE)
_TRIM_AFTER_FIGURE = re.compile(r"\d ?[A-Za-z]{0,6} \(([A-Z]{2,3}\+?)\)")
_ONLY = re.compile(r"\((?:for )?([^()]{2,30}?)(?: models?| versions?)? only\)", re.IGNORECASE)
_COMBINES = re.compile(r"hybrid|CNG|LPG|[PM]?HEV", re.IGNORECASE)  # with a fuel, and any trim
_MAX_FEATURE_WORDS = 5


class UnknownNameError(UnsupportedFeatureError):
    """A name of equipment that the manual does not use. A device keeps its release."""


@dataclass(frozen=True)
class KnownNames:
    """The names that a manual has for equipment, each in its own spelling."""

    variants: list[str]  # fuels, gearboxes and trims
    extras: list[str]  # marked as optional
    features: list[str]  # named in other headings


def _split_words(text: str) -> list[str]:
    return [re.sub(r"(?<=\w\w[^s])s$", "", word) for word in _WORD.findall(text.casefold())]


@lru_cache(8192)
def to_key(text: str) -> str:
    """Returns the words in canonical form, with a space around each for whole-word matching."""
    words = " ".join(["", *_split_words(normalize_synonyms(text)), ""])
    return re.sub("(?<! tow) hitch ", " tow hitch ", words)  # too loose for the table of synonyms


def mentions(text: str, name: str) -> bool:
    """Whether the text has the name. A short code needs capitals, so "at" is not taken for "AT"."""
    if re.fullmatch("[A-Z]{1,3}", name):
        return bool(re.search(rf"\b{name}\b(?!\+)", text))
    # A synonym may span the name's edge, so the words as written count too.
    written = f" {' '.join(_split_words(name))} " in f" {' '.join(_split_words(text))} "
    return written or to_key(name) in to_key(text)


def name_feature(heading: str) -> str:
    """Returns "tow bar" for "Extending the tow bar (if equipped)"."""
    name = _ASIDE.sub("", heading).strip()
    return name[task.end() :] if (task := _TASK.match(name)) else name


def find_restriction(heading: str) -> str:
    """Returns "D200" for "Four-wheel drive (D200 only)", or ""."""
    found = _ONLY.search(heading)
    return found[1] if found and (parse_variant(found[1]) or found[1][0].isupper()) else ""


def list_names(units: Iterable[Passage]) -> KnownNames:
    """Returns the names that a profile may use. It may also use other words of the manual."""
    return ManualNames(list_sections(units)).known


class ManualNames:
    """Looks names up in one manual."""

    def __init__(self, sections: Sequence[Section]) -> None:
        self.sections = sections

    @cached_property
    def known(self) -> KnownNames:
        extras, features = list[str](), list[str]()
        for section in self.sections:
            extras += [tag for sentence in section.sentences for tag in sentence.extras]
            features += map(name_feature, section.headings[1:] or section.headings)
            if any("" in sentence.extras for sentence in section.sentences):
                marked = filter(SAYS_EXTRA.search, section.headings)
                extras += map(name_feature, marked)
        plain = (
            name
            for name in features
            if len(name.split()) <= _MAX_FEATURE_WORDS and not _NO_FEATURE.match(name)
        )
        seen: set[str] = set()
        groups = [*self._tags, *spell_variants(self._text)], extras, plain
        return KnownNames(*(_sort_new(names, seen) for names in groups))

    @cached_property
    def trims(self) -> set[str]:
        """The keys of the variants that belong to no known family. A vehicle is one of them."""
        return {to_key(t) for t in self._tags if not parse_variant(t) and not _COMBINES.search(t)}

    def resolve(self, name: str) -> str:
        """Returns the manual's spelling of a name, or raises with the nearest that it knows."""
        listed = [*self.known.variants, *self.known.extras, *self.known.features]
        if same := [each for each in listed if to_key(each) == to_key(name)]:
            return same[0]
        if _split_words(name) and self._is_used(name, listed):
            return name
        spellings = {each.casefold(): each for each in listed}
        near = [spellings[each] for each in get_close_matches(name.casefold(), spellings, 3, 0.7)]
        near = near or [spellings[e] for e in get_close_matches(name.casefold(), spellings, 1, 0)]
        hint = " or ".join(f'"{each}"' for each in near)
        hint = hint and f"The nearest is {hint}. "
        raise UnknownNameError(
            f'The manual knows no equipment called "{name}". {hint}'
            "`jumpseat inspect` lists the names that it knows."
        )

    def _is_used(self, name: str, listed: Sequence[str]) -> bool:
        if variants := parse_variant(name):
            tagged = frozenset().union(*map(parse_variant, self._tags))
            if variants <= tagged | find_variants(self._text):
                return True
        words = _split_words(name)
        if f" {' '.join(words)} " in self._words or any(mentions(each, name) for each in listed):
            return True
        # As in "XZ diesel": a variant with more words, none of them misspelt.
        spelt = all(f" {word} " in self._words for word in words if word.isalpha())
        if spelt and any(mentions(name.upper(), each) for each in self.known.variants):
            return True
        return any(to_key(name) in to_key(s.text) for each in self.sections for s in each.sentences)

    @cached_property
    def _tags(self) -> list[str]:
        tags: list[str] = []
        for section in self.sections:
            tags += map(find_restriction, section.headings)
            for sentence in section.sentences:
                codes = _TRIM_AFTER_FIGURE.findall(sentence.text)
                tags += [*sentence.variants, *codes * (len({*codes}) > 1)]
        return [name for tag in dict.fromkeys(tags) if tag for name in tag.split(" or ")]

    @cached_property
    def _text(self) -> str:
        lines = ((*each.headings, *(s.text for s in each.sentences)) for each in self.sections)
        return "\n".join(line for own in lines for line in own)

    @cached_property
    def _words(self) -> str:
        return f" {' '.join(_split_words(self._text))} "


def _sort_new(names: Iterable[str], seen: set[str]) -> list[str]:
    """Returns the names whose keys are not yet in `seen`, and adds those."""
    new = []
    for name in names:
        if to_key(name).strip() and to_key(name) not in seen:
            seen.add(to_key(name))
            new.append(name)
    return sorted(new, key=str.casefold)
