"""`Conversation`, which routes each utterance and keeps the thread between them."""

import re
import time
from dataclasses import replace

from jumpseat.bundle.passages import MAX_ANSWER_WORDS, join_sentences
from jumpseat.guide.answer import Act, Answer, Evidence, add_timings, validate_question
from jumpseat.guide.dialogue import router
from jumpseat.guide.dialogue.reading import Reader
from jumpseat.guide.dialogue.router import Route, Routing
from jumpseat.guide.dialogue.script import Script
from jumpseat.guide.dialogue.state import Bookmark, DialogueState, Offer
from jumpseat.guide.pipeline import Pipeline, PipelineResult
from jumpseat.guide.retrieval.query import Query
from jumpseat.text.length import spoken_words

_FOLLOW_UP_ABOVE = 0.15  # the encoders learned to ignore an earlier question that is not needed
_BETWEEN_QUESTIONS = re.compile(r"\? (?:(?:and|also),? )*|,? and (?:also,? )?", re.IGNORECASE)


class Conversation:
    """One person's dialogue with a guide. Make it with `Guide.conversation`."""

    def __init__(self, pipeline: Pipeline, prompts: bool = True) -> None:
        self._pipeline, self._phrases = pipeline, pipeline.language.phrases
        self._reader = Reader(pipeline, prompts)
        self._state = DialogueState()
        # The latest text, with the states before and after it, and the reply.
        self._prepared: tuple[str, DialogueState, DialogueState, Answer] | None = None

    @property
    def procedure(self) -> Bookmark | None:
        """The place in the procedure that is under way."""
        return self._state.procedure

    def ask(self, question: str) -> Answer:
        """Replies to whatever was said, and moves the conversation on."""
        return self._reply(question, keep=True)

    def prepare(self, question: str) -> Answer:
        """Returns what `ask` would, without moving on. Asking the same text next takes no time."""
        return self._reply(question, keep=False)

    def _reply(self, question: str, keep: bool) -> Answer:
        start, question = time.perf_counter(), validate_question(question)
        before, prepared = self._state, self._prepared
        if not prepared or prepared[0] != question or prepared[1] is not before:
            text = " ".join(question.split())
            routing = self._pipeline.route(text)
            after = self._transition(before, text, routing)
            assert after.answer
            evidence = replace(after.answer.evidence, route=routing.route)
            evidence = replace(evidence, from_signals=_shows_signals(before, after, text, routing))
            answer = replace(after.answer, question=question, evidence=evidence)
            # After "stop", "repeat" still means the answer before.
            prepared = question, before, before if routing.route is Route.STOP else after, answer
        self._prepared = prepared
        if keep:
            self._state = prepared[2]
        return add_timings(prepared[3], start)

    def _transition(self, state: DialogueState, text: str, routing: Routing) -> DialogueState:
        route, offer, narrows = routing.route, state.offer, state.asked_back
        if route is Route.REPEAT and state.answer:
            return state
        state = replace(state, offer=None, asked_back=False)
        if route in router.EMERGENCIES:
            return self._raise_alarm(route, routing.chance_of(*router.EMERGENCIES))
        if offer and (chosen := self._accept_offer(state, offer, text, route)):
            return chosen
        if route in router.CONTROLS:
            return self._obey(state, text, route)
        if ruled := self._pipeline.vehicle.answer_by_rule(text, route is Route.VAGUE_LAMP):
            asks = ruled.act is Act.CLARIFY
            state = replace(state, questions=(ruled.subject,), asked_back=asks)
            return self._reader.start(state, ruled.script, Answer("", "", asks, act=ruled.act))
        if approved := self._pipeline.match_approved(text):
            # "Tell me more" then gets the manual's own answer.
            state = self._tell(replace(state, questions=(text,)), approved)
            return replace(state, offer=None if state.interrupted else Offer(text))
        if route in router.SMALL_TALK:
            reply = Answer("", self._phrases.small_talk[route], False, act=Act.SOCIAL)
            return self._reader.interject(
                state, replace(reply, confidence=_round(routing, *router.SMALL_TALK))
            )
        if route is Route.COMMAND and not narrows:
            offered = [
                self._phrases.command,
                self._phrases.say_next_for_manual * self._reader.prompts,
            ]
            reply = Answer(
                "", join_sentences(offered), False, act=Act.COMMAND, more=self._reader.prompts
            )
            state = replace(
                state, offer=Offer(self._phrases.how_to.format(text)), questions=(text,)
            )
            return self._reader.interject(state, replace(reply, confidence=_round(routing, route)))
        if route in router.VAGUE and not (narrows or (state.questions and route is Route.VAGUE)):
            question = (
                self._phrases.which_lamp if route is Route.VAGUE_LAMP else self._phrases.which_part
            )
            state = replace(state, questions=(text,), asked_back=True)
            return self._reader.refuse(state, question, Act.CLARIFY)
        return self._answer_two(state, text) or self._answer(state, text, routing, narrows)

    def _raise_alarm(self, route: Route, chance: float) -> DialogueState:
        """Says the fixed text at once. Whatever was under way is dropped."""
        prompts = self._reader.prompts
        text = self._pipeline.emergencies[route]
        answer = Answer(
            "",
            join_sentences([text, self._phrases.say_next_when_safe * prompts]),
            declined=False,
            origin="approved",
            act=Act.EMERGENCY,
            more=prompts,
            confidence=round(chance, 3),
            evidence=Evidence(text=text),
        )
        return DialogueState(
            answer, offer=Offer(self._pipeline.language.emergencies[route].question)
        )

    def _accept_offer(
        self, state: DialogueState, offer: Offer, text: str, route: Route
    ) -> DialogueState | None:
        agrees = route in (Route.NEXT, Route.MORE, Route.YES)
        if agrees and offer.question:
            result = self._pipeline.answer_query(Query(offer.question))
            # After an emergency, a guess at the nearest topic could be read as advice.
            return self._tell(state, result) if result.script else self._decline(state, result)
        said = router.normalize_utterance(text)
        named = [
            u
            for u in offer.units
            if router.normalize_utterance(self._pipeline.name_topic(u)) == said
        ]
        resumes = route is Route.NEXT and state.procedure and state.procedure.has_more
        if units := named or (offer.units if agrees and not resumes else ()):
            return self._reader.start(state, self._pipeline.write_script(units[:1]))
        return None

    def _obey(self, state: DialogueState, text: str, route: Route) -> DialogueState:
        reader, phrases = self._reader, self._phrases
        match route:
            case Route.NEXT | Route.YES | Route.MORE:
                return reader.go_on(state, elaborate=route is Route.MORE)
            case Route.BACK | Route.RESTART:
                return reader.go_back(state, to_start=route is Route.RESTART)
            case Route.GOTO:
                return reader.go_to_step(state, text)
            case Route.REMAINING:
                return reader.count_steps(state)
            case Route.SOURCE:
                return reader.name_source(state)
            case Route.REPEAT:
                return reader.refuse(state, phrases.nothing_asked)
            case Route.NEWS if self._pipeline.news:
                return reader.start(DialogueState(), Script(self._pipeline.news))
            case Route.NEWS:
                return reader.refuse(state, phrases.nothing_new)
            case Route.STOP:
                return replace(state, answer=Answer("", "", declined=False, act=Act.SOCIAL))
        reply = phrases.sorry if route is Route.UNHELPFUL else phrases.all_right
        return replace(state, answer=Answer("", reply, declined=False, act=Act.SOCIAL))

    def _answer(
        self, state: DialogueState, text: str, routing: Routing, narrows: bool = False
    ) -> DialogueState:
        leans = narrows or routing.chance_of(Route.FOLLOW_UP, *router.VAGUE) > _FOLLOW_UP_ABOVE
        earlier = state.questions if leans else ()
        opening = state.reading.script.turns[0].passages if earlier and state.reading else ()
        section = opening[0].section if opening else None
        under_way = state.procedure.script.procedure if earlier and state.procedure else None
        query = Query(text, earlier, section, routing.chance_of(Route.HOW_TO), under_way)
        result = self._pipeline.answer_query(query)
        if result.script:
            return self._tell(replace(state, questions=(*earlier[:1], text)), result)
        state = replace(state, questions=(*state.questions[:1], text))
        if not result.offers:
            return self._decline(state, result)
        topics = list(map(self._pipeline.name_topic, result.offers))
        phrases = self._phrases
        if not self._reader.prompts:
            question = phrases.nearest_topic.format(topics[0])
        else:
            question = (phrases.which_topic if topics[1:] else phrases.offer_topic).format(*topics)
        reply = replace(result.answer, answer=question, act=Act.CLARIFY, choices=topics)
        state = replace(state, offer=Offer(units=result.offers), asked_back=len(topics) > 1)
        return self._reader.interject(state, reply)

    def _answer_two(self, state: DialogueState, text: str) -> DialogueState | None:
        """Answers "what oil does it take, and how much?" in two parts, if both have answers."""
        openings = self._pipeline.language.question_words
        for gap in _BETWEEN_QUESTIONS.finditer(text):
            first, second = text[: gap.start()], text[gap.end() :]
            if not all(re.split(r"\W", part.casefold())[0] in openings for part in (first, second)):
                continue
            one = self._answer(state, first, self._pipeline.route(first))
            two = self._answer(one, second, self._pipeline.route(second))
            assert one.answer and two.answer
            if one.answer.declined or two.answer.declined or not one.reading or not two.reading:
                return None
            opening, rest = one.reading.script, two.reading.script
            if opening.procedure or opening.turns[0].text in rest.turns[0].text:
                return one if opening.procedure else two
            texts = [opening.turns[0].text, rest.turns[0].text]
            passages = opening.turns[0].passages + rest.turns[0].passages
            turns = [replace(rest.turns[0], text=join_sentences(texts), passages=passages)]
            if spoken_words(turns[0].text) > MAX_ANSWER_WORDS:
                turns = [replace(opening.turns[0], steps=rest.turns[0].steps), rest.turns[0]]
            warnings = (replace(turn, steps=rest.turns[0].steps) for turn in opening.turns[1:])
            script = replace(rest, turns=(*turns, *warnings, *rest.turns[1:]))
            script = replace(script, from_signals=opening.from_signals or rest.from_signals)
            like = min(one.answer, two.answer, key=lambda answer: answer.confidence)
            return self._reader.start(replace(state, questions=two.questions), script, like)
        return None

    def _tell(self, state: DialogueState, result: PipelineResult) -> DialogueState:
        assert result.script
        return self._reader.start(state, result.script, result.answer)

    def _decline(self, state: DialogueState, result: PipelineResult) -> DialogueState:
        reply = replace(result.answer, answer=self._phrases.not_in_manual)
        return self._reader.interject(state, reply)


def _shows_signals(
    before: DialogueState, after: DialogueState, text: str, routing: Routing
) -> bool:
    """Whether signals shaped the reply, or the answer that it follows up or passes judgement on."""
    retrieval = after.answer and after.answer.evidence.retrieval
    leans = routing.route is Route.UNHELPFUL or (retrieval and retrieval.query != text)
    if leans and before.answer and before.answer.evidence.from_signals:
        return True
    is_new = after.reading is not before.reading or leans
    return bool(is_new and after.reading and after.reading.script.from_signals)


def _round(routing: Routing, *routes: Route) -> float:
    return round(routing.chance_of(*routes), 3)
