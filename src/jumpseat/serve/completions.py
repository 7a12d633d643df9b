"""Chat completions and completions, whole or streamed, from whichever author writes them."""

import json
import secrets
import threading
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from jumpseat.serve.detokenizer import Chance, Delta
from jumpseat.serve.errors import Json, Refusal
from jumpseat.serve.middleware import departure
from jumpseat.serve.schemas import Chat, Completion

_LEAST_LOGPROB = -9999.0  # JSON has no infinity


@dataclass
class Work:
    """`deltas` ends when every choice has had one with a finish reason."""

    prompts: list[str]  # as text, where they are to be echoed
    prompt_tokens: int
    deltas: AsyncIterator[Delta]
    cached_tokens: int = 0  # known by the time that the deltas end
    attached: Json = field(default_factory=dict)


class Author(Protocol):
    async def start(self, body: Chat | Completion, departure: threading.Event) -> Work:
        """Raises for all that is wrong with the request, since a stream cannot take back 200."""
        ...


async def complete(
    kind: type[Chat] | type[Completion], author: Author, name: str, request: Request
) -> Response:
    body = kind.from_json(await request.body())
    work = await author.start(body, departure(request))
    layout = _Layout(body, work, name)
    if body.stream:
        return event_stream(layout.chunks(), "data: [DONE]\n\n")
    return JSONResponse(await layout.whole())


def event_stream(events: AsyncIterator[Json], end: str = "") -> Response:
    async def lines() -> AsyncIterator[str]:
        try:
            async for event in events:
                yield f"data: {json.dumps(event)}\n\n"
            yield end
        except Exception as error:
            yield f"data: {json.dumps(Refusal.of(error).body())}\n\n"

    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(lines(), headers=headers, media_type="text/event-stream")


class _Layout:
    def __init__(self, body: Chat | Completion, work: Work, name: str) -> None:
        self._body, self._work, self._chat = body, work, isinstance(body, Chat)
        chat_kind = "chat.completion.chunk" if body.stream else "chat.completion"
        self._head = {
            "id": f"{'chatcmpl' if self._chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": chat_kind if self._chat else "text_completion",
            "created": int(time.time()),
            "model": name,
            **work.attached,
        }
        self._tokens: dict[int, int] = {}

    async def whole(self) -> Json:
        parts: dict[int, list[Delta]] = {}
        async for delta in self._work.deltas:
            parts.setdefault(delta.choice, []).append(delta)
            self._tokens[delta.choice] = delta.tokens
        choices = [
            self._choice(
                index,
                self._echo(index) + "".join(delta.text for delta in deltas),
                [chance for delta in deltas for chance in delta.chances],
                deltas[-1].finish_reason,
            )
            for index, deltas in sorted(parts.items())
        ]
        return self._head | {"choices": choices, "usage": self._usage()}

    async def chunks(self) -> AsyncIterator[Json]:
        async for delta in self._work.deltas:
            index, choices = delta.choice, []
            if index not in self._tokens and (self._chat or self._echo(index)):
                choices.append(self._choice(index, self._echo(index), opening=True))
            self._tokens[index] = delta.tokens
            if delta.text or delta.chances:
                choices.append(self._choice(index, delta.text, delta.chances))
            if delta.finish_reason:
                choices.append(self._choice(index, "", finish_reason=delta.finish_reason))
            for choice in choices:
                yield self._head | {"choices": [choice]}
        if self._body.stream_options.include_usage:
            yield self._head | {"choices": [], "usage": self._usage()}

    def _echo(self, index: int) -> str:
        return self._work.prompts[index // self._body.n] if self._work.prompts else ""

    def _choice(
        self,
        index: int,
        text: str,
        chances: Sequence[Chance] | None = None,
        finish_reason: str | None = None,
        opening: bool = False,
    ) -> Json:
        choice: Json = {"index": index, "finish_reason": finish_reason, "logprobs": None}
        if chances is not None and self._body.alternatives is not None:
            choice["logprobs"] = (_chat_logprobs if self._chat else _text_logprobs)(chances)
        if not self._chat:
            return choice | {"text": text}
        message = {"role": "assistant", "content": text}
        if not self._body.stream:
            return choice | {"message": message}
        return choice | {"delta": message if opening else {"content": text} if text else {}}

    def _usage(self) -> Json:
        prompt, completion = self._work.prompt_tokens, sum(self._tokens.values())
        return {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
            "prompt_tokens_details": {"cached_tokens": self._work.cached_tokens},
        }


def _chat_logprobs(chances: Sequence[Chance]) -> Json:
    def entry(spelling: bytes, logprob: float) -> Json:
        return {"token": _shown(spelling), "logprob": _finite(logprob), "bytes": list(spelling)}

    return {
        "content": [
            entry(each.spelling, each.logprob) | {"top_logprobs": [entry(*top) for top in each.top]}
            for each in chances
        ]
    }


def _text_logprobs(chances: Sequence[Chance]) -> Json:
    return {
        "tokens": [_shown(each.spelling) for each in chances],
        "token_logprobs": [_finite(each.logprob) for each in chances],
        "top_logprobs": [
            {_shown(spelling): _finite(logprob) for spelling, logprob in each.top}
            for each in chances
        ],
        "text_offset": [each.offset for each in chances],
    }


def _shown(spelling: bytes) -> str:
    return spelling.decode(errors="backslashreplace")


def _finite(logprob: float) -> float:
    return max(_LEAST_LOGPROB, logprob)
