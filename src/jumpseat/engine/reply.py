"""Streams generated tokens as text, up to any stop string."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Self

from jumpseat.engine.generation import GenerationSequence
from jumpseat.engine.sampling import Logprob


class Reply:
    """A reply that is being generated. Iterate over it to stream the text.

    The model works only while the next piece is awaited. `text`, `tokens` and `logprobs` grow as it
    goes. At the end, `finish_reason` is "stop", "length" or "cancelled". `reused_tokens` of the
    prompt were in the cache already.
    """

    def __init__(
        self,
        sequence: GenerationSequence,
        advance: Callable[[], None],
        decode: Callable[[Iterable[int]], Iterator[str]],
        stop: Sequence[str],
        release: Callable[[], None],
    ) -> None:
        self.text = ""
        self.tokens: list[int] = []
        self.logprobs: list[Logprob] = []
        self.finish_reason: str | None = None
        self.reused_tokens = sequence.cached_tokens
        self._sequence, self._advance, self._release = sequence, advance, release
        self._pieces = stream_until_stop(decode(self._draw_tokens()), stop)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if self.finish_reason:
            raise StopIteration
        try:
            piece = next(self._pieces)
        except StopIteration as end:
            self._finish("stop" if end.value else self._sequence.finish_reason or "cancelled")
            raise StopIteration from None
        self.text += piece
        return piece

    def close(self) -> None:
        """Ends the reply early."""
        if not self.finish_reason:
            self._finish("cancelled")

    def _finish(self, reason: str) -> None:
        self.finish_reason = self._sequence.finish_reason = reason
        self._release()

    def _draw_tokens(self) -> Iterator[int]:
        while self._sequence.outputs or not self._sequence.finish_reason:
            if not self._sequence.outputs:
                self._advance()
                continue
            token, logprob = self._sequence.outputs.popleft()
            self.tokens.append(token)
            self.logprobs += [logprob] if logprob else []
            yield token


def stream_until_stop(pieces: Iterable[str], stop: Sequence[str]) -> Generator[str, None, bool]:
    """Yields the text before the first stop string, and returns whether one came.

    Text that may be the start of a stop string is held back until that is known.
    """
    held = ""
    for piece in pieces:
        shown, held, stopped = split_at_stop(held + piece, stop)
        if shown:
            yield shown
        if stopped:
            return True
    if held:
        yield held
    return False


def split_at_stop(text: str, stop: Sequence[str]) -> tuple[str, str, bool]:
    """Returns the text to show, the text to hold back, and whether a stop string came."""
    # The one that ends first counts, so that the cut does not depend on the pieces.
    if found := [(at + len(each), at) for each in stop if (at := text.find(each)) >= 0]:
        return text[: min(found)[1]], "", True
    starts = (at for at in range(len(text)) if any(each.startswith(text[at:]) for each in stop))
    safe = next(starts, len(text))
    return text[:safe], text[safe:], False
