"""One thread that does a guide's work for many clients, a short step of each at a time."""

import asyncio
import hashlib
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.source import AssistantSource
from jumpseat.assistant.turn import Turn
from jumpseat.bundle.manifest import Part, PartSeries
from jumpseat.bundle.pictures import PictureCaption, read_captions
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.answer import MAX_QUESTION_CHARACTERS, Answer, validate_question
from jumpseat.guide.dialogue.router import EMERGENCIES
from jumpseat.guide.dialogue.state import Bookmark
from jumpseat.serve.conversations import (
    ClientConversation,
    ConversationStore,
    Exchange,
    extend_key,
)

T = TypeVar("T")

_RESTART_CHECK_SECONDS = 2


class ServedAnswer(NamedTuple):
    """An answer, with the release that gave it and the procedure that is then under way."""

    answer: Answer
    release: "ServedRelease"
    procedure: Bookmark | None


class ServedRelease:
    """A release's assistant, with its clients' conversations and the models that only the API
    needs. All of it is dropped when another release takes over."""

    def __init__(self, assistant: Assistant, threads: int | None) -> None:
        self.assistant, self._threads = assistant, threads
        self.conversations = ConversationStore(assistant.guide)
        self.edition = hashlib.sha256(assistant.bundle.manifest.to_json().encode()).hexdigest()[:16]

    @cached_property
    def pictures(self) -> dict[str, tuple[Path, PictureCaption]]:
        """The manifest's pictures, by the names that `Source.images` gives."""
        captions = read_captions(bundle := self.assistant.bundle)
        return {
            path.name: (path, captions.get(key, PictureCaption(key, "", [])))
            for key, path in bundle.members(PartSeries.PICTURE).items()
        }

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.assistant.bundle.path(Part.EMBEDDER), self._threads)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(GgufFile(self.assistant.bundle.path(Part.LANGUAGE_MODEL)))


class GuideWorker:
    """Runs guide calls on one thread. Cancelling a request drops its remaining steps."""

    def __init__(self, source: AssistantSource, threads: int | None) -> None:
        self._source, self._threads = source, threads
        self._release = ServedRelease(source.current(), threads)
        self._executor = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    async def run(self, step: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._executor.submit(step))

    async def iterate(self, steps: Iterator[T]) -> AsyncIterator[T]:
        """Takes each item on the worker's thread, with other clients' steps in between."""
        while (result := await self.run(lambda: next(steps, None))) is not None:
            yield result

    async def current(self) -> ServedRelease:
        return await self.run(self._follow_release)

    async def answer(self, question: str, key: Hashable) -> ServedAnswer:
        """Goes on with the conversation that a client calls `key`."""
        start, question = time.perf_counter(), validate_question(question)
        release = await self.current()
        own = release.conversations.resume(key)
        served = await self.run(lambda: self._ask(release, own, question, start))
        release.conversations.keep(key, own)
        return served

    async def answer_after(self, question: str, history: Sequence[Exchange]) -> ServedAnswer:
        """Goes on from a chat's history. Turns that this release has not seen are asked first."""
        start, question = time.perf_counter(), validate_question(question)
        release = await self.current()
        own, unseen = release.conversations.resume_history(
            [each for each in history if 0 < len(each.question) <= MAX_QUESTION_CHARACTERS]
        )
        route = Turn(release.assistant, own.conversation).route
        if unseen and await self.run(lambda: route(question)) in EMERGENCIES:
            for earlier in unseen:  # an emergency ends whatever went before, and cannot wait
                own.key = extend_key(own.key, earlier)
        elif unseen:
            own = await self._replay(release.conversations, own, unseen)
        served = await self.run(lambda: self._ask(release, own, question, start))
        release.conversations.keep(own.key, own)
        return served

    async def until_restart(self) -> None:
        """Returns when a release that carries another application has become active."""
        while True:
            await asyncio.sleep(_RESTART_CHECK_SECONDS)
            with suppress(JumpseatError, OSError):
                if await self.run(lambda: self._source.needs_restart):
                    return

    async def _replay(
        self, store: ConversationStore, own: ClientConversation, questions: Sequence[str]
    ) -> ClientConversation:
        """Keeps what it got through, so that a client that timed out need not start again."""
        try:
            for question in questions:
                ahead = own.branch()
                ahead.note(await self.run(partial(ahead.conversation.ask, question)))
                own = ahead
        finally:
            store.keep(own.key, own)
        return own.branch()

    def _ask(
        self, release: ServedRelease, own: ClientConversation, question: str, start: float
    ) -> ServedAnswer:
        turn = Turn(release.assistant, own.conversation)
        own.note(answer := turn.answer(question))
        if release is self._release:  # or the event would be charged to the new release
            self._source.record(turn.timed(answer, start), own.asker)
        return ServedAnswer(answer, release, own.conversation.procedure)

    def _follow_release(self) -> ServedRelease:
        if (assistant := self._source.current()) is not self._release.assistant:
            self._release = ServedRelease(assistant, self._threads)
        return self._release
