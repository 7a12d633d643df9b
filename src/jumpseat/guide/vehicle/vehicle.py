"""`Vehicle`, which joins a profile and live signals to one manual."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from jumpseat.bundle.approved import ApprovedAnswer
from jumpseat.bundle.changes import Change
from jumpseat.bundle.passages import (
    MAX_ANSWER_WORDS,
    Passage,
    Section,
    Sentence,
    join_sentences,
    list_sections,
)
from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import UnsupportedFeatureError
from jumpseat.guide.answer import Act, cite_passage
from jumpseat.guide.dialogue.script import Script, ScriptTurn, ScriptWriter
from jumpseat.guide.vehicle.equipment import Absence, Equipment
from jumpseat.guide.vehicle.lamps import find_lamp_units
from jumpseat.guide.vehicle.measures import find_pressure_unit
from jumpseat.guide.vehicle.motion import needs_parking, shorten_units
from jumpseat.guide.vehicle.names import SAYS_EXTRA, ManualNames, UnknownNameError, mentions, to_key
from jumpseat.guide.vehicle.profile import Market, Profile
from jumpseat.guide.vehicle.signals import Signals
from jumpseat.guide.vehicle.tyres import TYRE_PATHS, describe_readings, find_pressure_units
from jumpseat.text.languages.base import Language
from jumpseat.text.length import spoken_words

_log = logging.getLogger(__name__)
_TURN_WORDS = MAX_ANSWER_WORDS - 7  # the rest is for the prompt
_GRAVITY = {"red": 0, "amber": 1}


@dataclass(frozen=True)
class RuleAnswer:
    """A reply that comes from the profile or the signals, with no search."""

    script: Script
    subject: str  # what a follow-up such as "is it serious?" leans on
    act: Act = Act.ANSWER


class Vehicle:
    """The one vehicle that a guide is in. With no profile and no signal, it changes nothing.

    `fitted` are more names of what it has, beside the profile's.
    """

    def __init__(
        self,
        units: Sequence[Unit],
        language: Language,
        profile: Profile | None = None,
        fitted: Iterable[str] = (),
    ) -> None:
        self._units, self._language, self._words = units, language, language.vehicle
        self._profile = profile = profile or Profile()
        self._names = ManualNames(list_sections(units))
        given = [fitted] if isinstance(fitted, str) else fitted
        has = self._resolve(given, strict=True) + self._resolve(profile.has, profile.strict)
        lacks = self._resolve(profile.lacks, profile.strict)
        if both := [name for name in has if to_key(name) in map(to_key, lacks)]:
            raise UnsupportedFeatureError(
                f'The vehicle is said both to have and to lack "{both[0]}". Keep one.'
            )
        has += [extra for name in has for extra in self._find_only_kind(name)]
        trims = self._names.trims if has else ()
        self.equipment = Equipment(has, lacks, profile.units, trims)
        self.signals = Signals()

    def applies(self, unit: Unit) -> bool:
        return not self.equipment.explain_absence(unit)

    def write_script(self, units: Sequence[Unit], wording: str = "", question: str = "") -> Script:
        """Writes an answer as it holds for this vehicle, at its present speed."""
        equipment = self.equipment.for_question(question)
        if absence := equipment.explain_absence(units[0]):
            return self._tell_absence(absence, units[0])
        own = [unit for unit in units if not equipment.explain_absence(unit)]
        writer = ScriptWriter(self._language, equipment)
        script = writer.write(own, wording)
        if not self.signals.is_moving():
            return script
        short = writer.write(shorten_units(own), wording)
        if short.procedure and needs_parking(short.procedure, self._words):
            warning = replace(short.turns[0], text=self._words.park_first)
            short = replace(short, turns=(replace(warning, steps=warning.steps[:1]), *short.turns))
        return script if short.turns == script.turns else replace(short, from_signals=True)

    def answer_by_rule(self, question: str, is_vague_lamp: bool) -> RuleAnswer | None:
        """Answers from the profile or the signals, if the question is one for them."""
        if name := self.equipment.find_missing(question):
            return RuleAnswer(self._tell_absence(Absence(name, is_variant=False)), question)
        question = question.replace("’", "'")
        wants_manual = re.search(self._words.asks_how, question, re.IGNORECASE)
        if re.search(self._words.asks_tyres, question, re.IGNORECASE) and not wants_manual:
            return self._report_tyres(question)
        if is_vague_lamp or re.search(self._words.asks_lamps, question, re.IGNORECASE):
            return self._explain_lamps(question)
        return None

    def admits(self, entry: ApprovedAnswer, question: str) -> bool:
        """An approved answer is held back if all that supports it is for other vehicles."""
        equipment = self.equipment.for_question(question)
        passages = (self._locate(g.file, g.headings, " ".join(g.sentences)) for g in entry.grounds)
        return not (equipment and entry.grounds and all(_is_absent(p, equipment) for p in passages))

    def select_changes(self, changes: Sequence[Change]) -> list[Change]:
        equipment = self.equipment
        return [
            replace(change, text=equipment.tailor(change.text))
            for change in changes
            if not equipment
            or not _is_absent(self._locate(change.file, change.headings, change.text), equipment)
        ]

    def add_emergency_number(self, texts: Mapping[str, str]) -> dict[str, str]:
        number = self._profile.emergency_number
        sentence = self._words.emergency_number.format(number)
        return {
            kind: join_sentences([text, sentence * (bool(number) and number not in text)])
            for kind, text in texts.items()
        }

    def _resolve(self, names: Iterable[str], strict: bool) -> list[str]:
        found = []
        for name in filter(str.strip, names):
            try:
                found.append(self._names.resolve(name))
            except UnknownNameError as error:
                if strict:
                    raise
                _log.warning("A name in the profile is left out. %s", error)
        return found

    def _find_only_kind(self, name: str) -> list[str]:
        """A "sunroof" is the "Dual sunroof", in a manual that has no other."""
        known = self._names.known
        kinds = [each for each in (*known.extras, *known.features) if mentions(each, name)]
        return kinds if len(kinds) == 1 and to_key(kinds[0]).endswith(to_key(name)) else []

    def _locate(self, file: str, headings: tuple[str, ...], text: str) -> Passage:
        """Finds some text in the manual. What an edition removed keeps only its headings."""
        for section in self._sections.get((file, headings), ()):
            held = (
                at for at, each in enumerate(section.sentences) if not text or each.text in text
            )
            if indices := tuple(held):
                return Passage(section, indices)
        return Passage(Section(file, headings, (Sentence(text, "text", 0, None),)), (0,))

    @cached_property
    def _sections(self) -> dict[tuple[str, tuple[str, ...]], list[Section]]:
        found: dict[tuple[str, tuple[str, ...]], list[Section]] = {}
        for section in self._names.sections:
            found.setdefault((section.file, section.headings), []).append(section)
        return found

    def _tell_absence(self, absence: Absence, unit: Unit | None = None) -> Script:
        name, words = absence.name, self._words
        if absence.is_variant:
            text, about = words.other_variant.format(name), []
        else:
            about = [each for each in self._units if _is_about(each, name)]
            optional = any(_is_marked_optional(each, name) for each in about)
            status = self._language.phrases.an_extra if optional else words.not_listed_as_extra
            text = join_sentences([words.lacks.format(name), status])
        cited = [unit] if unit else about[:1]
        return Script((ScriptTurn(text, sources=(*(s for u in cited for s in cite_passage(u)),)),))

    def _explain_lamps(self, question: str) -> RuleAnswer | None:
        words, found = self._words, []
        asked = self._read_colour(question)
        for lamp in self.signals.list_lit_lamps():
            units = find_lamp_units(self._units, words.lamps[lamp.name], words, self.applies)
            printed = units and f"{''.join(units[0].section.headings[-1:])} {units[0].quote}"
            found.append((self._read_colour(printed or "") or lamp.colour, lamp, units))
        # A lamp of another colour is not the one that the driver sees.
        if not found or (asked and asked not in (colour for colour, *_ in found)):
            return None
        found.sort(key=lambda row: _GRAVITY.get(row[0], len(_GRAVITY)))
        names = [words.lamps[lamp.name].state for _, lamp, _ in found]
        turns = [ScriptTurn(words.reports.format(", ".join(names)))]
        for name, (_, _, units) in zip(names, found, strict=True):
            first, *rest = self._quote(units, question) or [ScriptTurn(words.unsure_of_lamp)]
            text = join_sentences([words.as_for.format(name) * bool(names[1:]), first.text])
            turns += [replace(first, text=text), *rest]
        act = Act.ANSWER if any(turn.passages for turn in turns) else Act.CLARIFY
        return RuleAnswer(self._pack(turns), words.reports.format(names[0]), act)

    def _read_colour(self, text: str) -> str:
        found = re.search(self._words.colours, text, re.IGNORECASE)
        return found.lastgroup or "" if found else ""

    def _report_tyres(self, question: str) -> RuleAnswer | None:
        if not any(map(self.signals.was_set, TYRE_PATHS)):
            return None
        turns = self._quote(find_pressure_units(self._units, self._words, self.applies), question)
        usual = ("psi", 6.895) if self._profile.units in (Market.US, Market.UK) else ("kPa", 1)
        unit = find_pressure_unit(" ".join(turn.text for turn in turns)) or usual
        readings = describe_readings(self.signals, unit, self._words)
        if turns:
            turns[0] = replace(turns[0], text=join_sentences([self._words.quoting, turns[0].text]))
        return RuleAnswer(self._pack([ScriptTurn(readings), *turns]), question)

    def _quote(self, units: Sequence[Unit], question: str) -> list[ScriptTurn]:
        writer = ScriptWriter(self._language, self.equipment.for_question(question))
        return [turn for unit in units for turn in writer.write([unit]).turns]

    def _pack(self, turns: Sequence[ScriptTurn]) -> Script:
        """Joins turns while they fit. On the move, a turn ends with its first quote."""
        packed = [turns[0]]
        for turn in turns[1:]:
            last, text = packed[-1], join_sentences([packed[-1].text, turn.text])
            if spoken_words(text) > _TURN_WORDS or (last.passages and self.signals.is_moving()):
                packed.append(turn)
            else:
                packed[-1] = ScriptTurn(text, last.passages + turn.passages)
        return Script(tuple(packed), from_signals=True)


def _is_absent(passage: Passage, equipment: Equipment) -> bool:
    return all(equipment.explain_sentence(passage.section, at) for at in passage.indices)


def _is_about(unit: Unit, name: str) -> bool:
    marked = (unit.sentence.text, *unit.sentence.extras) if unit.sentence.extras else ()
    return any(mentions(text, name) for text in (*unit.section.headings, *marked))


def _is_marked_optional(unit: Unit, name: str) -> bool:
    """Whether the mark is the feature's own, and not that of some part of it."""
    if any(mentions(tag, name) for tag in unit.sentence.extras):
        return True
    texts = (*unit.section.headings, unit.sentence.text)
    parts = (SAYS_EXTRA.split(text) for text in texts)
    return any(mentions(own[0][-len(name) - 40 :], name) for own in parts if own[1:])
