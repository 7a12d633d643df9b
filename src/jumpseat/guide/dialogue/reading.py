"""Moving through an answer: "next", "back", "step four", "how many are left" and the like."""

import re
from dataclasses import dataclass, replace

from jumpseat.bundle.passages import join_sentences
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.answer import Act, Answer, decline
from jumpseat.guide.dialogue.script import Script
from jumpseat.guide.dialogue.state import Bookmark, DialogueState
from jumpseat.guide.pipeline import Pipeline
from jumpseat.text.length import spoken_words

_MAX_SIDE_QUESTIONS = 4  # after so many, the driver has left the procedure
_CONTINUATION_WORDS = 40


@dataclass(frozen=True)
class Reader:
    """Reads scripts out. Each method takes a state, and returns the state after its reply.

    Without `prompts`, nobody can say "next", so an answer only says that there is more.
    """

    pipeline: Pipeline
    prompts: bool

    def start(
        self, state: DialogueState, script: Script, like: Answer | None = None
    ) -> DialogueState:
        """Says a script's first turn. A procedure under way waits, unless this is another."""
        waiting, count = state.procedure, state.side_questions + 1
        goes_on = waiting and waiting.has_more and count <= _MAX_SIDE_QUESTIONS
        if script.procedure or not goes_on:
            waiting, count = None, 0
        state = replace(state, interrupted=waiting, side_questions=count, heard=frozenset())
        return self.say(state, Bookmark(script), like)

    def say(
        self, state: DialogueState, place: Bookmark, like: Answer | None = None
    ) -> DialogueState:
        """Says one turn. `like` gives the answer's origin, confidence and evidence."""
        turn, phrases = place.turn, self.pipeline.language.phrases
        if place.script.procedure:
            state = replace(state, interrupted=None, side_questions=0)
        prompt = ""
        if place.has_more or (place.script.leads_to and not state.interrupted):
            prompt = phrases.say_next if self.prompts else phrases.more_follows
        elif state.interrupted:
            prompt = phrases.say_next_to_resume
        earlier = state.answer.confidence if state.answer else 1
        like = like or Answer("", "", declined=False, confidence=earlier)
        answer = replace(
            like,
            answer=join_sentences([turn.text, prompt]),
            more=bool(prompt),
            sources=[*turn.sources] or self.pipeline.cite(turn.passages),
            evidence=replace(like.evidence, passages=turn.passages, text=turn.text),
        )
        opening = place.script.turns[0].passages[:1]
        own = (each for each in turn.passages if opening and each.section is opening[0].section)
        heard = state.heard.union(*(passage.indices for passage in own))
        return replace(state, answer=answer, reading=place, heard=heard)

    def go_on(self, state: DialogueState, elaborate: bool) -> DialogueState:
        """Says the next turn, resumes a procedure, or goes on through the manual's section.

        To `elaborate` is to stay with the latest answer, and to go back for what came before it.
        """
        place, phrases = state.reading, self.pipeline.language.phrases
        if not place:
            return self.refuse(state, phrases.nothing_asked)
        if place.has_more:
            return self.say(state, place.move_to(place.at + 1))
        if state.interrupted and not elaborate:
            return self.say(state, state.interrupted.move_to(state.interrupted.at + 1))
        if place.script.leads_to and not state.interrupted:
            return self.start(state, self.pipeline.write_script([place.script.leads_to]))
        if units := self._find_unheard(state, place, elaborate):
            script = self.pipeline.write_script(units)
            return self.say(state, Bookmark(replace(script, leads_to=None)))
        if place.script.procedure and (sequel := self.pipeline.find_sequel(place.script.procedure)):
            script = self.pipeline.write_script([sequel])
            text = join_sentences([f"{sequel.section.headings[-1]}:", script.turns[0].text])
            turns = (replace(script.turns[0], text=text), *script.turns[1:])
            return self.start(state, replace(script, turns=turns))
        return self.refuse(state, phrases.nothing_more)

    def go_back(self, state: DialogueState, to_start: bool) -> DialogueState:
        place = state.procedure or state.reading
        if not place:
            return self.refuse(state, self.pipeline.language.phrases.nothing_asked)
        # After a side question, "back" means the step at which the procedure was left.
        previous = place.at if place is state.interrupted else max(place.at - 1, 0)
        return self.say(state, place.move_to(0 if to_start else previous))

    def go_to_step(self, state: DialogueState, text: str) -> DialogueState:
        """Starts at the warnings that stand before the step that `text` names."""
        phrases, place = self.pipeline.language.phrases, state.procedure
        if not place and state.reading and (whole := state.reading.script.leads_to):
            place = Bookmark(self.pipeline.write_script([whole]))
        if not place:
            return self.refuse(state, phrases.no_procedure)
        turns = place.script.turns
        number = self._read_step_number(text, last=turns[-1].steps[-1])
        at = next((at for at, turn in enumerate(turns) if number in turn.steps), None)
        if at is None:
            return self.refuse(state, phrases.which_step.format(turns[-1].steps[-1]), Act.CLARIFY)
        return self.say(state, place.move_to(at))

    def count_steps(self, state: DialogueState) -> DialogueState:
        phrases, place = self.pipeline.language.phrases, state.procedure
        if not place:
            return self.refuse(state, phrases.no_procedure)
        now, last = place.turn.steps[-1], place.script.turns[-1].steps[-1]
        return self._remark(state, phrases.steps_left.format(now, last, last - now))

    def name_source(self, state: DialogueState) -> DialogueState:
        phrases = self.pipeline.language.phrases
        if not state.reading:
            return self.refuse(state, phrases.nothing_asked)
        turn = state.reading.turn
        if not (sources := [*turn.sources] or self.pipeline.cite(turn.passages)):
            return self.refuse(state, phrases.no_source)
        source = sources[0]
        heading, page = (
            source.section.rpartition(" > ")[2] or source.file,
            source.page_label or source.page,
        )
        text = phrases.on_page.format(page, heading) if page else phrases.in_section.format(heading)
        return self._remark(state, text, Answer("", "", declined=False, sources=sources))

    def refuse(self, state: DialogueState, text: str, act: Act = Act.DECLINE) -> DialogueState:
        return self._remark(state, text, replace(decline("", text), act=act))

    def _remark(self, state: DialogueState, text: str, like: Answer | None = None) -> DialogueState:
        return self.interject(state, replace(like or Answer("", "", declined=False), answer=text))

    def interject(self, state: DialogueState, answer: Answer) -> DialogueState:
        """Says something that is no turn of a script, and then that a script has turns left."""
        waiting = state.interrupted or (state.reading and state.reading.has_more)
        evidence = replace(answer.evidence, text=answer.answer)
        if waiting and answer.act not in (Act.CLARIFY, Act.EMERGENCY, Act.COMMAND):
            text = join_sentences(
                [answer.answer, self.pipeline.language.phrases.say_next_to_resume]
            )
            answer = replace(answer, answer=text, more=True)
        return replace(state, answer=replace(answer, evidence=evidence))

    def _find_unheard(self, state: DialogueState, place: Bookmark, elaborate: bool) -> list[Unit]:
        """Returns the next few units of the section, or the procedure that comes next in it."""
        if not (opening := place.script.turns[0].passages):
            return []
        section = opening[0].section
        units = self.pipeline.search.list_units(section)
        passages = (each for turn in place.script.turns for each in turn.passages)
        said = {*state.heard}.union(*(x.indices for x in passages if x.section is section))
        left = [x for x in units if x.anchor not in said and self.pipeline.vehicle.applies(x)]
        ahead = [unit for unit in left if unit.anchor > opening[0].indices[-1]]
        found: list[Unit] = []
        for unit in ahead or (left if elaborate else []):
            if unit.anchor in said:
                continue
            # What a sentence refers back to has just been heard. A lead-in is said again.
            own = (
                at for at in unit.indices if at not in said or unit.section.sentences[at].introduces
            )
            unit = unit if unit.steps else replace(unit, indices=tuple(own))
            words = sum(spoken_words(each.quote) for each in (*found, unit))
            if found and (unit.steps or found[0].steps or words > _CONTINUATION_WORDS):
                break
            found.append(unit)
            said.update(unit.indices)
        return found

    def _read_step_number(self, text: str, last: int) -> int | None:
        if digits := re.search(r"\d{1,3}", text):
            return int(digits[0])
        said, counting = text.casefold(), self.pipeline.language.counting
        named = (
            (len(name), number or last)
            for number, names in enumerate(counting)
            for name in names.split()
            if re.search(rf"(?<![a-zäöü]){name}(?![a-zäöü])", said)
        )
        return max(named, default=(0, None))[1]  # the longest: "the third one" is not step one
