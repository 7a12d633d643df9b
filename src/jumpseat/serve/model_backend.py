"""A language model as the author of completions."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from itertools import product

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.model import Model
from jumpseat.engine.sampling import Sampler, Settings
from jumpseat.errors import JumpseatError
from jumpseat.serve.completions import Work
from jumpseat.serve.detokenizer import Delta, Speller
from jumpseat.serve.errors import Refusal
from jumpseat.serve.scheduler import Job, Scheduler
from jumpseat.serve.schemas import Chat, Completion, Writing

_USUAL_CONTEXT = 8192
_MOST_CHARACTERS_A_TOKEN = 32  # on average, so that a huge text is refused unread


class ModelAuthor:
    def __init__(self, model: Model, context: int | None = None) -> None:
        if context and context > model.longest:
            raise JumpseatError(
                f"The model's context holds {model.longest:,} tokens. Lower --context."
            )
        self._model, self._context = model, context or min(model.longest, _USUAL_CONTEXT)
        self.scheduler = Scheduler(model, self._context)

    async def start(self, body: Chat | Completion, departure: threading.Event) -> Work:
        settings = [body.settings(choice) for choice in range(body.n)]
        self._check_ids([*body.logit_bias], "logit_bias")
        prompts = await asyncio.to_thread(self._prompts, body)
        results: asyncio.Queue[Delta | Exception] = asyncio.Queue()
        deliver = _from_any_thread(results.put_nowait)
        jobs = []
        for index, (prompt, own) in enumerate(product(prompts, settings)):
            speller = Speller(index, self._model.tokenizer, own.stop, prompt[-1])
            jobs.append(Job(prompt, own, _Biased(own, prompt, body), speller, deliver, departure))
            self.scheduler.submit(jobs[-1])

        async def deltas() -> AsyncIterator[Delta]:
            unfinished = len(jobs)
            while unfinished:
                if isinstance(result := await results.get(), JumpseatError):
                    raise Refusal(str(result), 500)
                if isinstance(result, Exception):
                    raise RuntimeError("A forward pass failed.") from result
                unfinished -= bool(result.finish_reason)
                yield result
            work.cached_tokens = sum(job.reused for job in jobs[:: body.n])

        echoed = body.prompts if isinstance(body, Completion) and body.echo else []
        texts = [each if isinstance(each, str) else self._model.decode(each) for each in echoed]
        work = Work(texts, sum(map(len, prompts)), deltas())
        return work

    def _prompts(self, body: Chat | Completion) -> list[list[int]]:
        if isinstance(body, Completion):
            return [self._ids(prompt) for prompt in body.prompts]
        messages = [
            {"role": "system" if each.role == "developer" else each.role, "content": each.text}
            for each in body.messages
        ]
        self._check_length(sum(len(each.text) for each in body.messages), "messages")
        return [self._fitting(self._model.prompt_ids(messages, raw=False), "messages")]

    def _ids(self, prompt: str | list[int]) -> list[int]:
        if isinstance(prompt, str):
            self._check_length(len(prompt), "prompt")
            prompt = self._model.prompt_ids(prompt, raw=True)
        return self._fitting(prompt, "prompt")

    def _fitting(self, ids: list[int], param: str) -> list[int]:
        """One bad prompt would fail the pass that it shares with others."""
        if not ids:
            raise Refusal("The prompt has nothing that the model can read.", param=param)
        if len(ids) >= self._context:
            raise self._too_long(f"{len(ids):,} tokens", param)
        self._check_ids(ids, param)
        return ids

    def _check_length(self, characters: int, param: str) -> None:
        if characters > _MOST_CHARACTERS_A_TOKEN * self._context:
            raise self._too_long(f"{characters:,} characters", param)

    def _check_ids(self, ids: list[int], param: str) -> None:
        if not all(0 <= token < self._model.vocabulary for token in ids):
            raise Refusal(f"Token ids run from 0 to {self._model.vocabulary - 1}.", param=param)

    def _too_long(self, size: str, param: str) -> Refusal:
        return Refusal(
            f"The prompt has {size}, and the context holds {self._context:,} tokens. Shorten it.",
            param=param,
            code="context_length_exceeded",
        )


class _Biased(Sampler):
    """Adds OpenAI's bias, and its penalties on the tokens of the reply so far."""

    def __init__(self, settings: Settings, prompt: list[int], body: Writing) -> None:
        super().__init__(settings, prompt)
        self._presence, self._frequency = body.presence_penalty, body.frequency_penalty
        self._bias = dict(body.logit_bias)
        self._written: set[int] = set()

    def pick(self, logits: NDArray[np.float32]) -> int:
        if self._bias:
            logits = logits.copy()
            logits[[*self._bias]] += np.array([*self._bias.values()], np.float32)
        token = super().pick(logits)
        if penalty := self._frequency + self._presence * (token not in self._written):
            self._bias[token] = self._bias.get(token, 0) - penalty
        self._written.add(token)
        return token


def _from_any_thread(
    put: Callable[[Delta | Exception], None],
) -> Callable[[Delta | Exception], None]:
    loop = asyncio.get_running_loop()

    def deliver(result: Delta | Exception) -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(put, result)

    return deliver
