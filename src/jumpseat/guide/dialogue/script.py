"""Scripts: an answer cut into turns that are short enough to listen to."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from jumpseat.bundle.passages import MAX_ANSWER_WORDS, Passage, join_sentences
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.answer import Source
from jumpseat.guide.vehicle.equipment import Equipment
from jumpseat.text.analyzer import search_words
from jumpseat.text.languages.base import Language
from jumpseat.text.length import spoken_words
from jumpseat.text.roles import Role

_TURN_WORDS = MAX_ANSWER_WORDS - 12  # the rest is for the guide's own words
_SHORT_WORDS = 32  # past these, what only explains an answer waits for "tell me more"
_TWO_STEPS_WORDS = 35
_OPENING_WARNING_WORDS = 30
_WARNING_WORDS = 55  # before any one step
_SHARED_WORDS = 2  # that tie a warning to one step
_NUMBERED = re.compile(r"\d+(?=\. )")


@dataclass(frozen=True)
class ScriptTurn:
    """What is said at once."""

    text: str
    passages: tuple[Passage, ...] = ()
    steps: tuple[int, ...] = ()  # the numbers of the steps that it gives or leads up to
    sources: tuple[Source, ...] = ()  # for text that is not the passages'


@dataclass(frozen=True)
class Script:
    """Turns that belong together. A listener who stops early is told that more follows."""

    turns: tuple[ScriptTurn, ...]
    procedure: Unit | None = None  # if they are its turns
    leads_to: Unit | None = None  # the procedure of which they tell one step
    from_signals: bool = False  # live values shaped it


@dataclass(frozen=True)
class ScriptWriter:
    """Makes scripts for one product, in one language."""

    language: Language
    equipment: Equipment

    def write(self, units: Sequence[Unit], wording: str = "") -> Script:
        """Writes the script for an answer's units. `wording` replaces the first one's sentence."""
        best, *others = map(self.equipment.trim, units)
        if best.steps:
            return self._write_procedure(best, others, whole=units[0])
        first, *later = self._split_unit(best)
        said = {(id(best.section), at) for at in best.indices}
        opening = [first]
        for unit in others:
            new = tuple(at for at in unit.indices if (id(unit.section), at) not in said)
            # A list's lead-in is said once, so its entries must stay together.
            if (
                opening[-1].section is not unit.section
                or opening[-1].indices[0] not in unit.indices
            ):
                new = unit.indices if unit.context else new
            said |= {(id(unit.section), at) for at in new}
            fits = _count_words([*opening, Passage(unit.section, new)]) <= _TURN_WORDS
            (opening if fits else later).append(Passage(unit.section, new))
        warnings = (_omit(warning, said) for warning in best.warnings)
        turn = self._make_turn(opening)
        if wording:
            turn = replace(turn, text=turn.text.replace(best.sentence.text, wording, 1))
        return Script((turn, *map(self._make_turn, _pack([*later, *warnings]))))

    def _split_unit(self, unit: Unit) -> list[Passage]:
        """Returns what is said at once, and then whatever else must be heard."""
        sentences, own = unit.section.sentences, [*unit.context, unit.anchor]
        rest = [at for at in unit.indices if at > unit.anchor]
        binding = {Role.PROHIBITION, Role.LIMIT, Role.STEP}
        needed = unit.sentence.introduces or any(binding & {*sentences[at].roles} for at in rest)
        room = _TURN_WORDS if needed else _SHORT_WORDS
        while rest and (
            sentences[own[-1]].introduces
            or _count_words([Passage(unit.section, (*own, rest[0]))]) <= room
        ):
            own.append(rest.pop(0))
        lead_ins = [at for at in own if sentences[at].forbids and sentences[at].introduces]
        later = _pack([Passage(unit.section, (at,)) for at in rest] if needed else [])
        turns = ((*lead_ins, *(each.indices[0] for each in turn)) for turn in later)
        return [Passage(unit.section, tuple(indices)) for indices in (own, *turns)]

    def _write_procedure(self, unit: Unit, rules: Sequence[Unit], whole: Unit) -> Script:
        """Numbers the steps, and gives each the warnings that must come before it."""
        steps = [Passage(unit.section, indices) for indices in unit.steps]
        before, after = self._place_warnings(unit, rules, steps)
        before[0].append(Passage(unit.section, unit.context))
        turns: list[ScriptTurn] = []
        # Where branches for other vehicles were taken out, the later steps move up.
        numbers = _number_steps([Passage(unit.section, indices) for indices in whole.steps])
        for number, (notices, step) in zip(numbers, zip(before, steps, strict=True), strict=False):
            for passages in _pack([*notices, *_cut(step)]):
                turn = self._make_turn(passages, (step.sentences[0].text, number))
                last = turns[-1] if turns else turn
                short = spoken_words(f"{last.text} {turn.text}") <= _TWO_STEPS_WORDS
                if turns and short and len(last.steps) == 1 and last.steps != turn.steps:
                    text, both = (
                        join_sentences([last.text, turn.text]),
                        last.passages + turn.passages,
                    )
                    turns[-1] = ScriptTurn(text, both, last.steps + turn.steps)
                else:
                    turns.append(turn)
        turns += [self._make_turn(own, ("", turns[-1].steps[-1])) for own in _pack(after)]
        count = self.language.phrases.step_count.format(len(steps))
        turns[0] = replace(turns[0], text=join_sentences([count, turns[0].text]))
        return Script(tuple(turns), whole)

    def _place_warnings(
        self, unit: Unit, rules: Sequence[Unit], steps: Sequence[Passage]
    ) -> tuple[list[list[Passage]], list[Passage]]:
        """Returns the warnings to say before each step, and those left for after the last.

        The gravest open the procedure, and each of the others goes before the first step that it
        is about. Some manuals have hundreds of words of them, which nobody would listen to before
        step 1, so what does not fit anywhere follows the steps.
        """
        said = {(id(unit.section), at) for at in unit.indices}
        whole = (_omit(each, said) for each in (*rules, *unit.warnings))
        warnings = {part.quote: part for each in whole for part in _split_warning(each)}.values()
        code = self.language.code
        words = [set(search_words(step.quote, code)) for step in steps]
        # A word that many steps have says nothing about any one of them.
        counts = Counter(word for own in words for word in own)
        telling = [{word for word in own if 2 * counts[word] <= len(steps)} for own in words]

        def rate(warning: Passage) -> tuple[bool, bool, int]:
            forbids = any(sentence.forbids for sentence in warning.sentences)
            shared = len(counts.keys() & set(search_words(warning.quote, code)))
            return warning.sentences[0].kind == "warning", forbids, shared

        before: list[list[Passage]] = [[] for _ in steps]
        after: list[Passage] = []
        for warning in sorted(warnings, key=rate, reverse=True):
            own = set(search_words(warning.quote, code))
            about = [at for at, step in enumerate(telling) if len(own & step) >= _SHARED_WORDS]
            opens = not before[0] or _count_words([*before[0], warning]) <= _OPENING_WARNING_WORDS
            has_room = (
                at
                for at in range(about[0] if about else 0, -1, -1)
                if _count_words([*before[at], warning]) <= _WARNING_WORDS
            )
            place = 0 if opens else next(has_room, None)
            (after if place is None else before[place]).append(warning)
        return before, after

    def _make_turn(
        self, passages: Sequence[Passage], step: tuple[str, int] | None = None
    ) -> ScriptTurn:
        """`step` is the first sentence of a step, and the number to put in front of it."""
        texts, previous, section = [], None, passages[0].section
        for passage in passages:
            tags = passage.sentences[-1].variants, passage.sentences[-1].extras
            text = self.equipment.quote(passage)
            if step and passage.sentences[0].text == step[0]:
                text = f"{step[1]}. {text.partition(' ')[2] if _NUMBERED.match(text) else text}"
            if tags != previous:
                text = self.equipment.add_applicability(passage, self.language.phrases, text)
            if not step and passage.section is not section and passage.section.headings:
                # A quote from elsewhere must not be taken for more about the same thing.
                under = self.language.news.under.format(passage.section.headings[-1])
                text, section = join_sentences([f"{under}:", text]), passage.section
            texts.append(text)
            previous = tags
        return ScriptTurn(join_sentences(texts), tuple(passages), (step[1],) if step else ())


def _number_steps(steps: Sequence[Passage]) -> list[int]:
    """Returns the manual's numbers if each step has one, and otherwise counts the steps."""
    printed = [_NUMBERED.match(step.quote) for step in steps]
    if all(printed):
        return [int(found[0][:9]) for found in printed if found]
    return list(range(1, len(steps) + 1))


def _split_warning(warning: Passage) -> Iterator[Passage]:
    """Cuts a notice before each prohibition that stands alone. A list stays whole."""
    own: list[int] = []
    listed = any(sentence.introduces for sentence in warning.sentences)
    for at, sentence in zip(warning.indices, warning.sentences, strict=True):
        if own and sentence.forbids and Role.DEPENDENT not in sentence.roles and not listed:
            yield Passage(warning.section, tuple(own))
            own = []
        own.append(at)
    if own:
        yield Passage(warning.section, tuple(own))


def _omit(passage: Passage, said: set[tuple[int, int]]) -> Passage:
    section = passage.section
    return Passage(section, tuple(at for at in passage.indices if (id(section), at) not in said))


def _count_words(passages: Iterable[Passage]) -> int:
    return sum(spoken_words(passage.quote) for passage in passages)


def _cut(passage: Passage) -> Iterator[Passage]:
    """Cuts a passage that is too long for one turn. A list that forbids gets its lead-in again."""
    sentences, own, lead_in = passage.section.sentences, list[int](), list[int]()
    for at in passage.indices:
        longer = _count_words([Passage(passage.section, (*own, at))])
        if own and longer > _TURN_WORDS and not sentences[own[-1]].introduces:
            yield Passage(passage.section, tuple(own))
            own = lead_in.copy() if sentences[at].forbids and not sentences[at].introduces else []
        own.append(at)
        if sentences[at].introduces:
            lead_in = [at] if sentences[at].forbids else []
    if own:
        yield Passage(passage.section, tuple(own))


def _pack(passages: Iterable[Passage]) -> list[list[Passage]]:
    """Groups passages into turns, in order. A lead-in is never a turn's last words."""
    turns: list[list[Passage]] = []
    for part in (part for passage in passages for part in _cut(passage)):
        fits = turns and _count_words([*turns[-1], part]) <= _TURN_WORDS
        if fits or (turns and len(turns[-1]) == 1 and turns[-1][-1].sentences[-1].introduces):
            turns[-1].append(part)
        elif turns and turns[-1][-1].sentences[-1].introduces:
            turns.append([turns[-1].pop(), part])
        else:
            turns.append([part])
    return turns
