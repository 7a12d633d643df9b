"""One thread that does a guide's work for many clients, a short step of each at a time."""

import asyncio
import copy
import secrets
import time
from collections.abc import AsyncIterator, Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.source import AssistantSource
from jumpseat.assistant.turn import Turn
from jumpseat.bundle.manifest import Part
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.answer import Answer, validate_question
from jumpseat.guide.dialogue.conversation import Conversation

T = TypeVar("T")

_MAX_CONVERSATIONS = 256
_RESTART_CHECK_SECONDS = 2


@dataclass
class _ClientConversation:
    """A conversation that is kept between a client's requests."""

    conversation: Conversation
    asker: str  # by which the recorder knows whose answer a complaint or a repeat is about

    def branch(self) -> "_ClientConversation":
        """Strangers may have the same history, so only the first to go on is the same asker."""
        branch = _ClientConversation(copy.copy(self.conversation), self.asker)
        self.asker = secrets.token_hex(8)
        return branch


class ServedRelease:
    """A release's assistant, with its clients' conversations and the models that only the API
    needs. All of it is dropped when another release takes over."""

    def __init__(self, assistant: Assistant, threads: int | None) -> None:
        self.assistant, self._threads = assistant, threads
        self.conversations: dict[Hashable, _ClientConversation] = {}  # least recently used first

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

    async def answer(
        self, question: str, after: Hashable, keep_as: Hashable, earlier: Sequence[str] = ()
    ) -> Answer:
        """Goes on from the conversation kept as `after`, or else asks `earlier` again first."""
        start, question = time.perf_counter(), validate_question(question)
        release = await self.current()
        kept = release.conversations
        if after in kept:
            own = kept[after].branch()
        else:
            own = _ClientConversation(release.assistant.guide.conversation(), secrets.token_hex(8))
            async for _ in self.iterate(map(own.conversation.ask, earlier)):
                pass

        def ask() -> Answer:
            turn = Turn(release.assistant, own.conversation)
            answer = turn.answer(question)
            if release is self._release:  # or the event would be charged to the new release
                self._source.record(turn.timed(answer, start), own.asker)
            return answer

        answer = await self.run(ask)
        kept.pop(keep_as, None)
        kept[keep_as] = own
        if len(kept) > _MAX_CONVERSATIONS:
            del kept[next(iter(kept))]
        return answer

    async def until_restart(self) -> None:
        """Returns when a release that carries another application has become active."""
        while True:
            await asyncio.sleep(_RESTART_CHECK_SECONDS)
            with suppress(JumpseatError, OSError):
                if await self.run(lambda: self._source.needs_restart):
                    return

    def _follow_release(self) -> ServedRelease:
        if (assistant := self._source.current()) is not self._release.assistant:
            self._release = ServedRelease(assistant, self._threads)
        return self._release
