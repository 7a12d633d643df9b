"""Questions that lean on each other."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jumpseat.bundle.text import Passage
from jumpseat.guide.answer import Answer, checked_question, declined, timed
from jumpseat.guide.dialogue.controls import Request, request_in
from jumpseat.guide.dialogue.follow_ups import made_whole
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.retrieval.prohibitions import forbids


@dataclass(frozen=True)
class _State:
    answer: Answer | None = None  # the latest
    question: str = ""  # the latest that was answered, made whole
    heard: tuple[Passage, ...] = ()  # of its answer so far; none if that was an approved one
    news_heard: int = 0
    missed: bool = False  # a later question was declined, so only "next" still means this one


def following(heard: Sequence[Passage], section: Sequence[Passage], back: bool) -> Passage | None:
    """The passage that goes on from the last one heard, or with `back` any that is left."""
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


def _opening(answer: Answer) -> Passage | None:
    return next(iter(answer.evidence.passages), None)


class Conversation:
    """Made by `Guide.conversation`, for one person."""

    def __init__(self, pipeline: Pipeline, prompts: bool = True) -> None:
        self._pipeline, self._phrases, self._prompts = pipeline, pipeline.phrases, prompts
        self._state = _State()
        self._prepared: tuple[str, _State, _State] | None = None  # a text, and before and after

    def ask(self, question: str) -> Answer:
        return self._reply(question, keep=True)

    def prepare(self, question: str) -> Answer:
        """What `ask` would say. Nothing changes, but that asking it next takes no time."""
        return self._reply(question, keep=False)

    def _reply(self, question: str, keep: bool) -> Answer:
        start, question = time.perf_counter(), checked_question(question)
        text = " ".join(question.split())
        request = request_in(text)
        if request == Request.STOP:  # and "repeat" still means the answer before
            return timed(Answer(question, "", declined=False), start)
        before, prepared = self._state, self._prepared
        if not prepared or prepared[0] != question or prepared[1] is not before:
            prepared = question, before, self._after(before, text, request)
        self._prepared, after = prepared, prepared[2]
        if keep:
            self._state = after
        assert after.answer
        return timed(replace(after.answer, question=question), start)

    def _after(self, state: _State, text: str, request: Request | None) -> _State:
        if request is None:
            if state.question and not state.missed:
                text = made_whole(text, state.question, self._pipeline.likeness)
            return self._answering(state, text)
        if request == Request.NEWS:
            return self._telling_news(_State())
        if request == Request.UNHELPFUL:
            return replace(state, answer=Answer(text, self._phrases.sorry, declined=False))
        if request == Request.REPEAT and state.answer:
            return state
        if request == Request.MORE and state.missed:
            return replace(state, answer=declined(text, self._phrases.not_in_manual))
        if state.news_heard:
            return self._telling_news(state)
        if not state.question:
            return replace(state, answer=declined(text, self._phrases.nothing_asked))
        if state.heard:
            passage = self._following(state.heard, back=request == Request.MORE)
        else:
            passage = _opening(self._pipeline.look_up(state.question, approved=False))
        if not passage:
            return replace(state, answer=declined(text, self._phrases.nothing_more))
        return self._quoting(replace(state, answer=self._pipeline.quoted(text, passage)), passage)

    def _answering(self, state: _State, question: str) -> _State:
        answer = self._pipeline.look_up(question)
        if answer.declined:
            return replace(state, answer=answer, missed=True)
        state, passage = _State(answer, question), _opening(answer)
        return self._quoting(state, passage) if passage else state

    def _quoting(self, state: _State, passage: Passage) -> _State:
        state = replace(state, heard=(*state.heard, passage), missed=False)
        rest = passage.section.sentences[passage.indices[-1] + 1 :]
        steps = any(sentence.kind == "step" for sentence in passage.sentences)
        goes_on = steps and any(
            s.kind == "step" or forbids(s.text) or s.kind == "warning" for s in rest
        )
        return self._prompting(state) if goes_on else state

    def _telling_news(self, state: _State) -> _State:
        news, heard = self._pipeline.news, state.news_heard
        if heard == len(news):
            phrase = self._phrases.nothing_more if heard else self._phrases.nothing_new
            return replace(state, answer=declined("", phrase))
        answer = Answer("", news[heard].text, False, sources=news[heard].sources)
        state = _State(answer, news_heard=heard + 1)
        return self._prompting(state) if heard + 1 < len(news) else state

    def _prompting(self, state: _State) -> _State:
        if not self._prompts or not state.answer:
            return state
        text = f"{state.answer.answer} {self._phrases.say_next}"
        return replace(state, answer=replace(state.answer, answer=text))

    def _following(self, heard: Sequence[Passage], back: bool) -> Passage | None:
        return following(heard, self._pipeline.passages_of(heard[-1].section), back)
