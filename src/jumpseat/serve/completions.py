"""The chat completions and completions routes: formats a backend's output, whole or streamed."""

import json
import secrets
import threading
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from jumpseat.serve.detokenizer import Delta, TokenLogprob
from jumpseat.serve.errors import ApiError, Json
from jumpseat.serve.middleware import get_disconnect_event
from jumpseat.serve.schemas import ChatRequest, CompletionRequest

_MIN_LOGPROB = -9999.0  # JSON has no infinity


@dataclass
class PendingCompletion:
    """A completion that a backend has accepted: its output stream and its token counts.

    `deltas` ends when every choice has had a delta with a finish reason.
    """

    prompts: list[str]  # as text, and only if they are to be echoed
    prompt_tokens: int
    deltas: AsyncIterator[Delta]
    cached_tokens: int = 0  # known by the time that the deltas end
    extra_fields: Json = field(default_factory=dict)


class CompletionBackend(Protocol):
    """What generates completions: a language model or a guide."""

    async def start(
        self, body: ChatRequest | CompletionRequest, disconnected: threading.Event
    ) -> PendingCompletion:
        """Validates and starts a request. Any error in the request must be raised here, since a
        stream's status 200 cannot be taken back."""
        ...


async def complete(
    schema: type[ChatRequest] | type[CompletionRequest],
    backend: CompletionBackend,
    name: str,
    request: Request,
) -> Response:
    body = schema.from_json(await request.body())
    pending = await backend.start(body, get_disconnect_event(request))
    builder = _ResponseBuilder(body, pending, name)
    if body.stream:
        return stream_events(builder.stream_chunks(), "data: [DONE]\n\n")
    return JSONResponse(await builder.build_response())


def stream_events(events: AsyncIterator[Json], end: str = "") -> Response:
    """Sends server-sent events, then `end`. A failure on the way is sent as an error event."""

    async def encode_events() -> AsyncIterator[str]:
        try:
            async for event in events:
                yield f"data: {json.dumps(event)}\n\n"
            yield end
        except Exception as error:
            yield f"data: {json.dumps(ApiError.from_exception(error).to_body())}\n\n"

    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(encode_events(), headers=headers, media_type="text/event-stream")


class _ResponseBuilder:
    """Turns a backend's deltas into OpenAI's JSON: one response, or a stream of chunks."""

    def __init__(
        self, body: ChatRequest | CompletionRequest, pending: PendingCompletion, name: str
    ) -> None:
        self._body, self._pending, self._is_chat = body, pending, isinstance(body, ChatRequest)
        chat_kind = "chat.completion.chunk" if body.stream else "chat.completion"
        self._common_fields = {
            "id": f"{'chatcmpl' if self._is_chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": chat_kind if self._is_chat else "text_completion",
            "created": int(time.time()),
            "model": name,
            **pending.extra_fields,
        }
        self._tokens: dict[int, int] = {}

    async def build_response(self) -> Json:
        parts: dict[int, list[Delta]] = {}
        async for delta in self._pending.deltas:
            parts.setdefault(delta.choice, []).append(delta)
            self._tokens[delta.choice] = delta.tokens
        choices = [
            self._format_choice(
                index,
                self._get_echo(index) + "".join(delta.text for delta in deltas),
                [each for delta in deltas for each in delta.logprobs],
                deltas[-1].finish_reason,
            )
            for index, deltas in sorted(parts.items())
        ]
        return self._common_fields | {"choices": choices, "usage": self._format_usage()}

    async def stream_chunks(self) -> AsyncIterator[Json]:
        async for delta in self._pending.deltas:
            index, choices = delta.choice, []
            if index not in self._tokens and (self._is_chat or self._get_echo(index)):
                choices.append(self._format_choice(index, self._get_echo(index), opening=True))
            self._tokens[index] = delta.tokens
            if delta.text or delta.logprobs:
                choices.append(self._format_choice(index, delta.text, delta.logprobs))
            if delta.finish_reason:
                choices.append(self._format_choice(index, "", finish_reason=delta.finish_reason))
            for choice in choices:
                yield self._common_fields | {"choices": [choice]}
        if self._body.stream_options.include_usage:
            yield self._common_fields | {"choices": [], "usage": self._format_usage()}

    def _get_echo(self, index: int) -> str:
        return self._pending.prompts[index // self._body.n] if self._pending.prompts else ""

    def _format_choice(
        self,
        index: int,
        text: str,
        logprobs: Sequence[TokenLogprob] | None = None,
        finish_reason: str | None = None,
        opening: bool = False,
    ) -> Json:
        choice: Json = {"index": index, "finish_reason": finish_reason, "logprobs": None}
        if logprobs is not None and self._body.top_logprob_count is not None:
            to_json = _format_chat_logprobs if self._is_chat else _format_text_logprobs
            choice["logprobs"] = to_json(logprobs)
        if not self._is_chat:
            return choice | {"text": text}
        message = {"role": "assistant", "content": text}
        if not self._body.stream:
            return choice | {"message": message}
        return choice | {"delta": message if opening else {"content": text} if text else {}}

    def _format_usage(self) -> Json:
        prompt, completion = self._pending.prompt_tokens, sum(self._tokens.values())
        return {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "prompt_tokens_details": {"cached_tokens": self._pending.cached_tokens},
        }


def _format_chat_logprobs(logprobs: Sequence[TokenLogprob]) -> Json:
    def format_entry(token_bytes: bytes, logprob: float) -> Json:
        return {
            "token": _as_text(token_bytes),
            "logprob": _clamp_logprob(logprob),
            "bytes": list(token_bytes),
        }

    return {
        "content": [
            format_entry(each.token_bytes, each.logprob)
            | {"top_logprobs": [format_entry(*top) for top in each.top]}
            for each in logprobs
        ]
    }


def _format_text_logprobs(logprobs: Sequence[TokenLogprob]) -> Json:
    return {
        "tokens": [_as_text(each.token_bytes) for each in logprobs],
        "token_logprobs": [_clamp_logprob(each.logprob) for each in logprobs],
        "top_logprobs": [
            {_as_text(token_bytes): _clamp_logprob(logprob) for token_bytes, logprob in each.top}
            for each in logprobs
        ],
        "text_offset": [each.offset for each in logprobs],
    }


def _as_text(token_bytes: bytes) -> str:
    return token_bytes.decode(errors="backslashreplace")


def _clamp_logprob(logprob: float) -> float:
    return max(_MIN_LOGPROB, logprob)
