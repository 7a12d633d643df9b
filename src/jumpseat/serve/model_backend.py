"""The completion backend for a language model."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from itertools import product

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.model import Model
from jumpseat.engine.sampling import Sampler, SamplingParams
from jumpseat.errors import JumpseatError
from jumpseat.serve.completions import PendingCompletion
from jumpseat.serve.detokenizer import Delta, Detokenizer
from jumpseat.serve.errors import ApiError
from jumpseat.serve.scheduler import ChoiceJob, Scheduler
from jumpseat.serve.schemas import ChatRequest, CompletionRequest, GenerationRequest

_DEFAULT_CONTEXT = 8192
_MAX_CHARACTERS_PER_TOKEN = 32  # on average, so that a huge text is refused untokenized


class ModelBackend:
    """Tokenizes and validates prompts, and submits a job for each choice to the scheduler."""

    def __init__(self, model: Model, context: int | None = None) -> None:
        if context and context > model.context_length:
            raise JumpseatError(
                f"The model's context holds {model.context_length:,} tokens. Lower --context."
            )
        self._model, self._context = model, context or min(model.context_length, _DEFAULT_CONTEXT)
        self.scheduler = Scheduler(model, self._context)

    async def start(
        self, body: ChatRequest | CompletionRequest, disconnected: threading.Event
    ) -> PendingCompletion:
        body.refuse_tools(allow_unused=False)
        settings = [body.to_settings(choice) for choice in range(body.n)]
        self._check_ids([*body.logit_bias], "logit_bias")
        prompts = await asyncio.to_thread(self._encode_prompts, body)
        results: asyncio.Queue[Delta | Exception] = asyncio.Queue()
        deliver = _make_threadsafe(results.put_nowait)
        jobs = []
        for index, (prompt, sampling) in enumerate(product(prompts, settings)):
            detokenizer = Detokenizer(index, self._model.tokenizer, sampling.stop, prompt[-1])
            sampler = _BiasedSampler(sampling, prompt, body)
            jobs.append(ChoiceJob(prompt, sampling, sampler, detokenizer, deliver, disconnected))
            self.scheduler.submit(jobs[-1])

        async def deltas() -> AsyncIterator[Delta]:
            unfinished = len(jobs)
            while unfinished:
                if isinstance(result := await results.get(), JumpseatError):
                    raise ApiError(str(result), 500)
                if isinstance(result, Exception):
                    raise RuntimeError("A forward pass failed.") from result
                unfinished -= bool(result.finish_reason)
                yield result
            pending.cached_tokens = sum(job.reused for job in jobs[:: body.n])

        echoed = body.prompts if isinstance(body, CompletionRequest) and body.echo else []
        texts = [each if isinstance(each, str) else self._model.decode(each) for each in echoed]
        pending = PendingCompletion(texts, sum(map(len, prompts)), deltas())
        return pending

    def _encode_prompts(self, body: ChatRequest | CompletionRequest) -> list[list[int]]:
        if isinstance(body, CompletionRequest):
            return [self._encode_prompt(prompt) for prompt in body.prompts]
        messages = [
            {"role": "system" if each.role == "developer" else each.role, "content": each.text}
            for each in body.messages
        ]
        self._check_length(sum(len(each.text) for each in body.messages), "messages")
        return [self._validate_prompt(self._model.prompt_ids(messages, raw=False), "messages")]

    def _encode_prompt(self, prompt: str | list[int]) -> list[int]:
        if isinstance(prompt, str):
            self._check_length(len(prompt), "prompt")
            prompt = self._model.prompt_ids(prompt, raw=True)
        return self._validate_prompt(prompt, "prompt")

    def _validate_prompt(self, ids: list[int], param: str) -> list[int]:
        """Rejects a bad prompt now, since it would fail the pass that it shares with others."""
        if not ids:
            raise ApiError("The prompt has nothing that the model can read.", param=param)
        if len(ids) >= self._context:
            raise self._make_too_long_error(f"{len(ids):,} tokens", param)
        self._check_ids(ids, param)
        return ids

    def _check_length(self, characters: int, param: str) -> None:
        if characters > _MAX_CHARACTERS_PER_TOKEN * self._context:
            raise self._make_too_long_error(f"{characters:,} characters", param)

    def _check_ids(self, ids: list[int], param: str) -> None:
        if not all(0 <= token < self._model.vocab_size for token in ids):
            raise ApiError(f"Token ids run from 0 to {self._model.vocab_size - 1}.", param=param)

    def _make_too_long_error(self, size: str, param: str) -> ApiError:
        return ApiError(
            f"The prompt has {size}, and the context holds {self._context:,} tokens. Shorten it.",
            param=param,
            code="context_length_exceeded",
        )


class _BiasedSampler(Sampler):
    """A sampler with OpenAI's logit bias, and its presence and frequency penalties.

    The penalties count the reply's tokens only.
    """

    def __init__(
        self, settings: SamplingParams, prompt: list[int], body: GenerationRequest
    ) -> None:
        super().__init__(settings, prompt)
        self._presence, self._frequency = body.presence_penalty, body.frequency_penalty
        self._bias = dict(body.logit_bias)
        self._generated: set[int] = set()

    def pick(self, logits: NDArray[np.float32]) -> int:
        if self._bias:
            logits = logits.copy()
            logits[[*self._bias]] += np.array([*self._bias.values()], np.float32)
        token = super().pick(logits)
        if penalty := self._frequency + self._presence * (token not in self._generated):
            self._bias[token] = self._bias.get(token, 0) - penalty
        self._generated.add(token)
        return token


def _make_threadsafe(
    put: Callable[[Delta | Exception], None],
) -> Callable[[Delta | Exception], None]:
    loop = asyncio.get_running_loop()

    def deliver(result: Delta | Exception) -> None:
        with suppress(RuntimeError):  # the server has stopped
            loop.call_soon_threadsafe(put, result)

    return deliver
