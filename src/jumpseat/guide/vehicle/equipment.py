"""Applicability: which of a manual's text holds for one vehicle, and how it is worded for it."""

import re
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, replace

from jumpseat.bundle.passages import Passage, Section, join_sentences
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.vehicle.cells import select_cells
from jumpseat.guide.vehicle.conditions import (
    ALTERNATIVES,
    SEVERAL_SUBJECTS,
    WITHOUT,
    list_conditions,
    names_tag,
    read_own_conditions,
)
from jumpseat.guide.vehicle.measures import asks_for_other_unit, choose_measures
from jumpseat.guide.vehicle.names import (
    SAYS_EXTRA,
    mentions,
    name_feature,
    to_key,
)
from jumpseat.guide.vehicle.profile import Market
from jumpseat.guide.vehicle.variants import (
    Variant,
    find_variants,
    parse_variant,
)
from jumpseat.text.languages.base import Phrases

_STEP_BY_NUMBER = re.compile(r"(?:steps?|schritte?|步骤) ?\d", re.IGNORECASE)


@dataclass(frozen=True)
class Absence:
    """Why some text does not apply: a feature that the vehicle lacks, or another variant."""

    name: str
    is_variant: bool


class Equipment:
    """What one vehicle has and lacks, as far as that is known. Nothing is ruled out on a guess.

    `trims` are the keys of the manual's trims, of which a vehicle is only one.
    """

    def __init__(
        self,
        has: Iterable[str] = (),
        lacks: Iterable[str] = (),
        market: Market | None = None,
        trims: Iterable[str] = (),
    ) -> None:
        self._has, self._lacks, self._market = tuple(has), tuple(lacks), market
        self._trims = frozenset(trims)
        self._has_trim = any(trim in to_key(name) for name in self._has for trim in self._trims)
        self._variants = {
            v for name in self._has for v in parse_variant(name) or find_variants(name)
        }
        self._missing = [
            name
            for name in self._lacks
            if not parse_variant(name) and to_key(name) not in self._trims
        ]
        self._question = ""

    def __bool__(self) -> bool:
        return bool(self._has or self._lacks)

    def for_question(self, question: str) -> "Equipment":
        """Returns a view that also admits the variants, and the units, that a question names."""
        view = copy(self)
        view._question = question
        if self._market and asks_for_other_unit(question, self._market):
            view._market = None
        return view

    def fits(self, tag: str) -> bool | None:
        """Whether the vehicle is, or has, any of a tag such as "XT or XM". None if unknown."""
        each = {self._fits_name(name) for name in ALTERNATIVES.split(tag) if name.strip()}
        return True if True in each else False if each == {False} else None

    def find_missing(self, text: str) -> str:
        """Returns the feature that a text names and the vehicle lacks, or ""."""
        if not self._missing or WITHOUT.search(text):
            return ""
        fitted = [name for name in self._has if mentions(text, name)]
        for name in self._missing:
            # It may have adaptive cruise control in place of the plain one.
            if mentions(text, name) and not any(mentions(longer, name) for longer in fitted):
                return name
        return ""

    def explain_absence(self, unit: Unit) -> Absence | None:
        """Tells why a unit does not apply. A procedure applies while any of its steps does."""
        if not self:
            return None
        section = unit.section
        lead_ins = [at for at in unit.context if section.sentences[at].introduces]
        own = [self.explain_sentence(section, at) for step in unit.steps for at in step[:1]]
        own = own or [self.explain_sentence(section, unit.anchor)]
        led = (self.explain_sentence(section, at) for at in lead_ins[-1:])
        return own[0] if all(own) else next(led, None)

    def explain_sentence(self, section: Section, index: int) -> Absence | None:
        sentence = section.sentences[index]
        for heading in section.headings:
            # "Radio and navigation" is also for a vehicle with no navigation.
            shared = SEVERAL_SUBJECTS.search(name_feature(heading))
            if (name := self.find_missing(heading)) and (
                not shared or mentions(sentence.text, name)
            ):
                return Absence(name, is_variant=False)
        if "" in sentence.extras and SAYS_EXTRA.search(sentence.text):
            subject = SAYS_EXTRA.split(sentence.text)[0]
            if name := self.find_missing(subject):
                return Absence(name, is_variant=False)
        for tag in (*filter(None, sentence.extras), *list_conditions(section, sentence)):
            if self.fits(tag) is False:
                return Absence(tag, is_variant=not self.find_missing(tag))
        return None

    def trim(self, unit: Unit) -> Unit:
        """Takes the branches for other vehicles out of a unit. Warnings always stay."""
        if not self or self.explain_absence(unit):
            return unit
        section, dropped = unit.section, set[int]()
        for at, following in reversed([*zip(unit.indices, [*unit.indices[1:], None], strict=True)]):
            sentence = section.sentences[at]
            if sentence.kind == "warning" or not self.explain_sentence(section, at):
                continue
            if following is None or following in dropped or self._is_free(section, at, following):
                dropped.add(at)
        kept = (tuple(at for at in step if at not in dropped) for step in unit.steps)
        steps = tuple(filter(None, kept))
        if len(steps) < len(unit.steps) and _STEP_BY_NUMBER.search(unit.quote):
            return unit  # its steps must keep their numbers
        indices = tuple(at for at in unit.indices if at not in dropped)
        anchor = steps[0][0] if steps else unit.anchor
        return replace(unit, indices=indices, steps=steps, anchor=anchor)

    def quote(self, passage: Passage) -> str:
        return join_sentences(self.tailor(sentence.text) for sentence in passage.sentences)

    def tailor(self, text: str) -> str:
        """Leaves out of a sentence the values of other variants, and those in other units."""
        text = select_cells(text, self.fits) if self else text
        return choose_measures(text, self._market) if self._market else text

    def add_applicability(self, passage: Passage, phrases: Phrases, wording: str = "") -> str:
        """Returns the quote, or its `wording`, with any variant or extra that it leaves unsaid."""
        quote, last = wording or passage.quote, passage.sentences[-1]
        unsaid = [tag for tag in last.variants if not names_tag(quote, tag)]
        before = [phrases.only_for.format(", ".join(unsaid))] if unsaid else []
        # An extra with no name goes by its headings, as in "Sunroof (if equipped)".
        headings = passage.section.headings
        names = [*map(name_feature, [*filter(SAYS_EXTRA.search, headings)][-1:] or headings[-1:])]
        lacking = [tag for tag in last.extras if not any(map(self.fits, [tag] if tag else names))]
        after = [phrases.needs.format(tag) for tag in lacking if tag and not names_tag(quote, tag)]
        if "" in lacking and not SAYS_EXTRA.search(quote):
            after.append(phrases.an_extra)
        return " ".join([*before, quote, *after[:1]])

    def _fits_name(self, name: str) -> bool | None:
        if variants := parse_variant(name):
            own = self._fits_variants(variants)
        elif any(mentions(each.upper(), name) for each in self._has):
            return True
        elif any(to_key(each) == to_key(name) for each in self._lacks):
            own = False
        else:
            own = False if self._has_trim and to_key(name) in self._trims else None
        asked = own is False and self._question and names_tag(self._question, name)
        return None if asked else own

    def _fits_variants(self, variants: frozenset[Variant]) -> bool | None:
        if variants <= self._variants:
            return True
        families = {variant.family for variant in self._variants}
        rival = any(variant.family in families for variant in variants - self._variants)
        lacked = any(own <= variants for own in map(parse_variant, self._lacks) if own)
        return False if rival or lacked else None

    def _is_free(self, section: Section, at: int, following: int) -> bool:
        """Whether the following sentence means the same without the one at `at`."""
        sentence, later = section.sentences[at], section.sentences[following]
        if any(map(self.fits, read_own_conditions(later))):
            return True
        apart = later.block != sentence.block and later.depth <= sentence.depth
        return apart and not sentence.introduces
