"""The completion backend for a guide. It does not sample, so every log-probability is 0."""

import hashlib
import json
import threading
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, replace

from jumpseat.engine.sampling import Logprob, SamplingParams
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.guide.answer import MAX_QUESTION_CHARACTERS
from jumpseat.guide.dialogue.controls import detect_control
from jumpseat.serve.completions import PendingCompletion
from jumpseat.serve.detokenizer import Delta, Detokenizer
from jumpseat.serve.errors import ApiError
from jumpseat.serve.schemas import ChatRequest, CompletionRequest
from jumpseat.serve.worker import GuideWorker

_REPLAYED_QUESTIONS = 6
_REPLAYED_TURNS = 64


class GuideBackend:
    """Answers the last user message. The earlier ones identify its conversation."""

    def __init__(self, worker: GuideWorker) -> None:
        self._worker = worker

    async def start(
        self, body: ChatRequest | CompletionRequest, disconnected: threading.Event
    ) -> PendingCompletion:
        settings = body.to_settings(0)
        if not body.model_fields_set & {"max_tokens", "max_completion_tokens"}:
            settings = replace(settings, max_tokens=1 << 30)  # never cut a warning short
        *earlier, question = turns = _extract_user_turns(body)
        answer = await self._worker.answer(
            question, _hash_turns(earlier), _hash_turns(turns), select_turns_to_replay(earlier)
        )
        release = await self._worker.current()
        text = answer.answer.removesuffix(f" {release.assistant.language.phrases.say_next}")
        prompt_tokens, delta = await self._worker.run(
            lambda: (
                len(release.tokenizer.encode(question, literal=True)),
                _to_delta(text, release.tokenizer, settings),
            )
        )

        async def deltas() -> AsyncIterator[Delta]:
            for choice in range(body.n):
                yield replace(delta, choice=choice)

        extra_fields = {
            "sources": [asdict(source) for source in answer.sources],
            "declined": answer.declined,
            "origin": answer.origin,
            "more": text != answer.answer,
        }
        echoed = [question] if isinstance(body, CompletionRequest) and body.echo else []
        return PendingCompletion(echoed, prompt_tokens, deltas(), extra_fields=extra_fields)


def select_turns_to_replay(turns: Sequence[str]) -> list[str]:
    """Returns the last few questions, with the commands (such as "next") that followed them."""
    asked = [turn for turn in turns if 0 < len(turn.strip()) <= MAX_QUESTION_CHARACTERS]
    asked = asked[-_REPLAYED_TURNS:]
    questions = [at for at, turn in enumerate(asked) if detect_control(turn) is None]
    return asked[questions[-_REPLAYED_QUESTIONS] if len(questions) > _REPLAYED_QUESTIONS else 0 :]


def _extract_user_turns(body: ChatRequest | CompletionRequest) -> list[str]:
    if isinstance(body, CompletionRequest):
        match body.prompts:
            case [str() as question]:
                return [question]
        raise ApiError("A guide takes one question, as text, for its prompt.", param="prompt")
    dialogue = [message for message in body.messages if message.role in ("user", "assistant")]
    if not dialogue or dialogue[-1].role != "user":
        raise ApiError("The last message must be the user's question.", param="messages")
    return [message.text for message in dialogue if message.role == "user"]


def _hash_turns(turns: Sequence[str]) -> bytes:
    return hashlib.sha256(json.dumps(turns).encode()).digest()


def _to_delta(text: str, tokenizer: Tokenizer, settings: SamplingParams) -> Delta:
    ids = tokenizer.encode(text, literal=True)
    certain = (
        (token, Logprob(token, 0.0, {token: 0.0} if settings.logprobs else {}))
        for token in ids[: settings.max_tokens]
    )
    reason = "length" if len(ids) > settings.max_tokens else "stop"
    return Detokenizer(0, tokenizer, settings.stop, None).feed(certain, reason)
