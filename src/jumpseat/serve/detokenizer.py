"""Incremental detokenization: one choice's tokens become text and log-probabilities to send."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jumpseat.engine.reply import split_at_stop
from jumpseat.engine.sampling import Logprob
from jumpseat.engine.tokenizer import Tokenizer


@dataclass(frozen=True)
class TokenLogprob:
    """A generated token's log-probability, with those of its likeliest alternatives."""

    token_bytes: bytes
    logprob: float
    offset: int  # in characters of the choice's text
    top: list[tuple[bytes, float]]


@dataclass(frozen=True)
class Delta:
    """The output of one choice since its last delta."""

    choice: int
    text: str
    logprobs: list[TokenLogprob]
    finish_reason: str | None
    tokens: int  # generated for this choice so far


class Detokenizer:
    """Turns one choice's tokens into text as they arrive.

    It holds back an incomplete UTF-8 character, and text that may be the start of a stop string.
    """

    def __init__(
        self, choice: int, tokenizer: Tokenizer, stop: Sequence[str], previous: int | None
    ) -> None:
        self._choice, self._tokenizer, self._stop = choice, tokenizer, stop
        self._previous = previous
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held, self._sent, self._tokens = "", 0, 0
        self._logprobs: list[TokenLogprob] = []

    def feed(
        self, tokens: Iterable[tuple[int, Logprob | None]], finish_reason: str | None
    ) -> Delta:
        """Takes new tokens. `finish_reason` is that of the sequence after these tokens."""
        text, stopped = "", False
        for token, logprob in tokens:
            token_bytes = self._to_bytes(token)
            if logprob:
                top = [(self._to_bytes(other), value) for other, value in logprob.top.items()]
                offset = self._sent + len(text) + len(self._held)
                self._logprobs.append(TokenLogprob(token_bytes, logprob.logprob, offset, top))
            self._previous, self._tokens = token, self._tokens + 1
            unsent = self._held + self._decoder.decode(token_bytes)
            released, self._held, stopped = split_at_stop(unsent, self._stop)
            text += released
            if stopped:
                break
        flush = finish_reason and not stopped
        if flush:
            text += self._held + self._decoder.decode(b"", final=True)
        self._sent += len(text)
        logprobs = [each for each in self._logprobs if flush or each.offset < self._sent]
        del self._logprobs[: len(logprobs)]
        reason = "stop" if stopped else finish_reason
        return Delta(self._choice, text, logprobs, reason, self._tokens)

    def _to_bytes(self, token: int) -> bytes:
        return self._tokenizer.token_bytes(token, self._previous)
