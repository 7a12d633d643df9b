"""`Conversation`, which tracks the dialogue state behind follow-ups and controls."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jumpseat.bundle.passages import Passage
from jumpseat.guide.answer import Answer, add_timings, decline, validate_question
from jumpseat.guide.dialogue.controls import ControlIntent, detect_control
from jumpseat.guide.dialogue.follow_ups import rewrite_follow_up
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.retrieval.prohibitions import is_prohibition


@dataclass(frozen=True)
class _DialogueState:
    """What a conversation remembers. It is immutable, so a prepared reply can be discarded."""

    answer: Answer | None = None  # the latest
    question: str = ""  # the latest that was answered, rewritten to be self-contained
    heard: tuple[Passage, ...] = ()  # the passages said for it so far; none for an approved answer
    news_heard: int = 0  # turns of "What's new?" said so far
    missed: bool = False  # a later question was declined, so only "next" still refers to this one


def find_next_passage(
    heard: Sequence[Passage], section: Sequence[Passage], back: bool
) -> Passage | None:
    """Returns the passage after the last one heard, or None at the end of the section.

    With `back`, it then goes on to the section's earlier passages that were not heard.
    """
    said = {index for passage in heard for index in passage.indices}
    left = sorted({index for passage in section for index in passage.indices} - said)
    ahead = [index for index in left if index > heard[-1].indices[-1]]
    if not (ahead or (back and left)):
        return None
    first = (ahead or left)[0]
    return min(
        (passage for passage in section if first in passage.indices),
        key=lambda passage: len(said.intersection(passage.indices)),
    )


def _first_passage(answer: Answer) -> Passage | None:
    return next(iter(answer.evidence.passages), None)


class Conversation:
    """One person's dialogue with a guide. Make it with `Guide.conversation`."""

    def __init__(self, pipeline: Pipeline, prompts: bool = True) -> None:
        self._pipeline, self._phrases, self._prompts = pipeline, pipeline.phrases, prompts
        self._state = _DialogueState()
        # The latest text, with the states before and after it.
        self._prepared: tuple[str, _DialogueState, _DialogueState] | None = None

    def ask(self, question: str) -> Answer:
        """Answers a question, a follow-up or a control, and moves the conversation on."""
        return self._reply(question, keep=True)

    def prepare(self, question: str) -> Answer:
        """Returns what `ask` would, without moving on. Asking the same text next takes no time."""
        return self._reply(question, keep=False)

    def _reply(self, question: str, keep: bool) -> Answer:
        start, question = time.perf_counter(), validate_question(question)
        text = " ".join(question.split())
        control = detect_control(text)
        if control == ControlIntent.STOP:  # and "repeat" still means the answer before
            return add_timings(Answer(question, "", declined=False), start)
        before, prepared = self._state, self._prepared
        if not prepared or prepared[0] != question or prepared[1] is not before:
            prepared = question, before, self._transition(before, text, control)
        self._prepared, after = prepared, prepared[2]
        if keep:
            self._state = after
        assert after.answer
        return add_timings(replace(after.answer, question=question), start)

    def _transition(
        self, state: _DialogueState, text: str, control: ControlIntent | None
    ) -> _DialogueState:
        """Returns the state after an utterance. Its `answer` is the reply."""
        if control is None:
            if state.question and not state.missed:
                text = rewrite_follow_up(text, state.question, self._pipeline.similarity)
            return self._answer_question(state, text)
        if control == ControlIntent.NEWS:
            return self._tell_news(_DialogueState())
        if control == ControlIntent.UNHELPFUL:
            return replace(state, answer=Answer(text, self._phrases.sorry, declined=False))
        if control == ControlIntent.REPEAT and state.answer:
            return state
        if control == ControlIntent.MORE and state.missed:
            return replace(state, answer=decline(text, self._phrases.not_in_manual))
        if state.news_heard:
            return self._tell_news(state)
        if not state.question:
            return replace(state, answer=decline(text, self._phrases.nothing_asked))
        if state.heard:
            passage = self._find_next(state.heard, back=control == ControlIntent.MORE)
        else:
            passage = _first_passage(self._pipeline.answer_question(state.question, approved=False))
        if not passage:
            return replace(state, answer=decline(text, self._phrases.nothing_more))
        return self._mark_heard(
            replace(state, answer=self._pipeline.quote_passages(text, passage)), passage
        )

    def _answer_question(self, state: _DialogueState, question: str) -> _DialogueState:
        answer = self._pipeline.answer_question(question)
        if answer.declined:
            return replace(state, answer=answer, missed=True)
        state, passage = _DialogueState(answer, question), _first_passage(answer)
        return self._mark_heard(state, passage) if passage else state

    def _mark_heard(self, state: _DialogueState, passage: Passage) -> _DialogueState:
        """Records the passage as heard, and prompts if its procedure has steps or warnings left."""
        state = replace(state, heard=(*state.heard, passage), missed=False)
        rest = passage.section.sentences[passage.indices[-1] + 1 :]
        steps = any(sentence.kind == "step" for sentence in passage.sentences)
        goes_on = steps and any(
            s.kind == "step" or is_prohibition(s.text) or s.kind == "warning" for s in rest
        )
        return self._add_next_prompt(state) if goes_on else state

    def _tell_news(self, state: _DialogueState) -> _DialogueState:
        news, heard = self._pipeline.news, state.news_heard
        if heard == len(news):
            phrase = self._phrases.nothing_more if heard else self._phrases.nothing_new
            return replace(state, answer=decline("", phrase))
        answer = Answer("", news[heard].text, False, sources=news[heard].sources)
        state = _DialogueState(answer, news_heard=heard + 1)
        return self._add_next_prompt(state) if heard + 1 < len(news) else state

    def _add_next_prompt(self, state: _DialogueState) -> _DialogueState:
        if not self._prompts or not state.answer:
            return state
        text = f"{state.answer.answer} {self._phrases.say_next}"
        return replace(state, answer=replace(state.answer, answer=text))

    def _find_next(self, heard: Sequence[Passage], back: bool) -> Passage | None:
        return find_next_passage(heard, self._pipeline.passages_of(heard[-1].section), back)
