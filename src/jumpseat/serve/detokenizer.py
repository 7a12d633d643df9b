"""From the tokens of one choice, as they come, to the text and log-probabilities to send."""

import codecs
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jumpseat.engine.reply import split_at_stop
from jumpseat.engine.sampling import Logprob
from jumpseat.engine.tokens import Tokenizer


@dataclass(frozen=True)
class Chance:
    spelling: bytes
    logprob: float
    offset: int  # in characters of the choice's text
    top: list[tuple[bytes, float]]


@dataclass(frozen=True)
class Delta:
    choice: int
    text: str
    chances: list[Chance]
    finish_reason: str | None
    tokens: int  # written for this choice so far


class Speller:
    """Holds back a part of a character, and what may be the start of a stop string."""

    def __init__(
        self, choice: int, tokenizer: Tokenizer, stop: Sequence[str], previous: int | None
    ) -> None:
        self._choice, self._tokenizer, self._stop = choice, tokenizer, stop
        self._previous = previous
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held, self._sent, self._tokens = "", 0, 0
        self._chances: list[Chance] = []

    def take(
        self, tokens: Iterable[tuple[int, Logprob | None]], finish_reason: str | None
    ) -> Delta:
        """`finish_reason` is the writer's, after these tokens."""
        text, stopped = "", False
        for token, logprob in tokens:
            spelling = self._spell(token)
            if logprob:
                top = [(self._spell(other), value) for other, value in logprob.top.items()]
                offset = self._sent + len(text) + len(self._held)
                self._chances.append(Chance(spelling, logprob.logprob, offset, top))
            self._previous, self._tokens = token, self._tokens + 1
            unsent = self._held + self._decoder.decode(spelling)
            shown, self._held, stopped = split_at_stop(unsent, self._stop)
            text += shown
            if stopped:
                break
        whole = finish_reason and not stopped
        if whole:
            text += self._held + self._decoder.decode(b"", final=True)
        self._sent += len(text)
        chances = [each for each in self._chances if whole or each.offset < self._sent]
        del self._chances[: len(chances)]
        reason = "stop" if stopped else finish_reason
        return Delta(self._choice, text, chances, reason, self._tokens)

    def _spell(self, token: int) -> bytes:
        return self._tokenizer.bytes_of(token, self._previous)
