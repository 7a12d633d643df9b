"""A guide as the author of completions. It samples nothing, so each token is certain."""

import hashlib
import json
import threading
from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict, replace

from jumpseat.engine.sampling import Logprob, Settings
from jumpseat.engine.tokens import Tokenizer
from jumpseat.guide.answer import MAX_QUESTION_CHARACTERS
from jumpseat.guide.dialogue.controls import request_in
from jumpseat.serve.completions import Work
from jumpseat.serve.detokenizer import Delta, Speller
from jumpseat.serve.errors import Refusal
from jumpseat.serve.schemas import Chat, Completion
from jumpseat.serve.worker import GuideWorker

_REPLAYED_QUESTIONS = 6
_REPLAYED_TURNS = 64


class GuideAuthor:
    def __init__(self, worker: GuideWorker) -> None:
        self._worker = worker

    async def start(self, body: Chat | Completion, departure: threading.Event) -> Work:
        settings = body.settings(0)
        if not body.model_fields_set & {"max_tokens", "max_completion_tokens"}:
            settings = replace(settings, max_tokens=1 << 30)  # half a warning is worse than none
        *earlier, question = turns = _turns(body)
        answer = await self._worker.answer(
            question, _key(earlier), _key(turns), worth_replaying(earlier)
        )
        release = await self._worker.current()
        text = answer.answer.removesuffix(f" {release.assistant.language.phrases.say_next}")
        asked, delta = await self._worker.run(
            lambda: (
                len(release.tokenizer.encode(question, literal=True)),
                _spelled(text, release.tokenizer, settings),
            )
        )

        async def deltas() -> AsyncIterator[Delta]:
            for choice in range(body.n):
                yield replace(delta, choice=choice)

        attached = {
            "sources": [asdict(source) for source in answer.sources],
            "declined": answer.declined,
            "origin": answer.origin,
            "more": text != answer.answer,
        }
        echoed = [question] if isinstance(body, Completion) and body.echo else []
        return Work(echoed, asked, deltas(), attached=attached)


def worth_replaying(turns: Sequence[str]) -> list[str]:
    """The last few questions, with each "next" and the like that followed them."""
    asked = [turn for turn in turns if 0 < len(turn.strip()) <= MAX_QUESTION_CHARACTERS]
    asked = asked[-_REPLAYED_TURNS:]
    questions = [at for at, turn in enumerate(asked) if request_in(turn) is None]
    return asked[questions[-_REPLAYED_QUESTIONS] if len(questions) > _REPLAYED_QUESTIONS else 0 :]


def _turns(body: Chat | Completion) -> list[str]:
    if isinstance(body, Completion):
        match body.prompts:
            case [str() as question]:
                return [question]
        raise Refusal("A guide takes one question, as text, for its prompt.", param="prompt")
    spoken = [message for message in body.messages if message.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise Refusal("The last message must be the user's question.", param="messages")
    return [message.text for message in spoken if message.role == "user"]


def _key(turns: Sequence[str]) -> bytes:
    return hashlib.sha256(json.dumps(turns).encode()).digest()


def _spelled(text: str, tokenizer: Tokenizer, settings: Settings) -> Delta:
    ids = tokenizer.encode(text, literal=True)
    certain = (
        (token, Logprob(token, 0.0, {token: 0.0} if settings.logprobs else {}))
        for token in ids[: settings.max_tokens]
    )
    reason = "length" if len(ids) > settings.max_tokens else "stop"
    return Speller(0, tokenizer, settings.stop, None).take(certain, reason)
