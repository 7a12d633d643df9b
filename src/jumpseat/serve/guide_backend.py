"""The completion backend for a guide. It does not sample, so every log-probability is 0."""

import threading
from collections.abc import AsyncIterator
from dataclasses import replace

from jumpseat.engine.sampling import Logprob, SamplingParams
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.serve.completions import PendingCompletion
from jumpseat.serve.conversations import Exchange
from jumpseat.serve.detokenizer import Delta, Detokenizer
from jumpseat.serve.display import describe_progress, split_answer
from jumpseat.serve.errors import ApiError, Json
from jumpseat.serve.schemas import ChatRequest, CompletionRequest
from jumpseat.serve.worker import GuideWorker, ServedAnswer

_ANSWER_FIELDS = ("sources", "declined", "origin", "act", "more", "confidence")


class GuideBackend:
    """Answers the last user message. The earlier ones identify its conversation."""

    def __init__(self, worker: GuideWorker) -> None:
        self._worker = worker

    async def start(
        self, body: ChatRequest | CompletionRequest, disconnected: threading.Event
    ) -> PendingCompletion:
        body.refuse_tools(allow_unused=True)
        settings = body.to_settings(0)
        if not body.model_fields_set & {"max_tokens", "max_completion_tokens"}:
            settings = replace(settings, max_tokens=1 << 30)  # never cut a warning short
        *history, (question, _) = _extract_exchanges(body)
        served = await self._worker.answer_after(question, history)
        release, text = served.release, served.answer.answer
        prompt_tokens, delta, extra_fields = await self._worker.run(
            lambda: (
                len(release.tokenizer.encode(question, literal=True)),
                _to_delta(text, release.tokenizer, settings),
                _list_extra_fields(served),
            )
        )

        async def deltas() -> AsyncIterator[Delta]:
            for choice in range(body.n):
                yield replace(delta, choice=choice)

        echoed = [question] if isinstance(body, CompletionRequest) and body.echo else []
        return PendingCompletion(echoed, prompt_tokens, deltas(), extra_fields=extra_fields)


def _extract_exchanges(body: ChatRequest | CompletionRequest) -> list[Exchange]:
    """The last is the new question, which has no reply."""
    if isinstance(body, CompletionRequest):
        match body.prompts:
            case [str() as question]:
                return [Exchange(question, "")]
        raise ApiError("A guide takes one question, as text, for its prompt.", param="prompt")
    dialogue = [message for message in body.messages if message.role in ("user", "assistant")]
    if not dialogue or dialogue[-1].role != "user":
        raise ApiError("The last message must be the user's question.", param="messages")
    exchanges: list[Exchange] = []
    for message in dialogue:
        if message.role == "user":
            exchanges.append(Exchange(message.text.strip(), ""))
        elif exchanges:
            exchanges[-1] = exchanges[-1]._replace(reply=message.text.strip())
    return exchanges


def _list_extra_fields(served: ServedAnswer) -> Json:
    answer, fields = served.answer, served.answer.to_dict()
    names = dict.fromkeys(name for source in answer.sources for name in source.images)
    captions = {name: served.release.pictures[name][1] for name in names}
    return {name: fields[name] for name in _ANSWER_FIELDS} | {
        "system_fingerprint": served.release.edition,
        "reply_choices": answer.choices,  # `choices` is taken by OpenAI's list of completions
        "segments": split_answer(answer),
        "steps": describe_progress(served.procedure),
        "pictures": [
            {"path": name, "caption": each.caption, "legend": each.legend}
            for name, each in captions.items()
        ],
    }


def _to_delta(text: str, tokenizer: Tokenizer, settings: SamplingParams) -> Delta:
    ids = tokenizer.encode(text, literal=True)
    certain = (
        (token, Logprob(token, 0.0, {token: 0.0} if settings.logprobs else {}))
        for token in ids[: settings.max_tokens]
    )
    reason = "length" if len(ids) > settings.max_tokens else "stop"
    return Detokenizer(0, tokenizer, settings.stop, None).feed(certain, reason)
