"""The generation loop: any number of sequences advance by one forward pass at a time."""

import threading
from collections import deque
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.drafts import Drafter
from jumpseat.engine.sampling import Logprob, Sampler, Settings, logprob
from jumpseat.engine.session import BATCH_ROWS, Session, feed_together, reusable


class Writer:
    """Continues one prompt. It keeps as much of the session's sequence as the prompt shares."""

    def __init__(
        self,
        session: Session,
        prompt: list[int],
        settings: Settings,
        ends: Collection[int],
        sampler: Sampler | None = None,
    ) -> None:
        self.session = session
        self.ready: deque[tuple[int, Logprob | None]] = deque()
        self.finish_reason: str | None = None
        self._settings, self._ends = settings, ends
        self._room = min(settings.max_tokens, session.context - len(prompt))
        self._sampler = sampler or Sampler(settings, prompt)
        self._drafter = Drafter(prompt) if settings.drafts else None
        self.reused = self._length = reusable(session.tokens, prompt)
        self._unfed = prompt[self.reused :]
        self._draft: list[int] = []
        session.rewind(self.reused)

    def drop_draft(self) -> None:
        self._draft = []

    def next_batch(self) -> tuple[list[int], int]:
        """Tokens to feed, and after how many of them it needs the logits. The same until `take`."""
        self.session.rewind(self._length)
        if len(self._unfed) > BATCH_ROWS:
            return self._unfed[:BATCH_ROWS], 0
        return self._unfed + self._draft, 1 + len(self._draft)

    def take(self, logits: NDArray[np.float32]) -> None:
        """Each token is picked just as without a draft. A right guess only has its logits ready."""
        self._length += len(self._unfed[:BATCH_ROWS])
        self._unfed = self._unfed[BATCH_ROWS:]
        for row, guess in zip(logits, [*self._draft, None], strict=False):
            token = self._sampler.pick(row)
            self._accept(token, row)
            if self.finish_reason or token != guess:
                break
            self._length += 1
        self.session.rewind(self._length)

    def _accept(self, token: int, logits: NDArray[np.float32]) -> None:
        if token in self._ends:
            self.finish_reason = "stop"
            return
        wanted = self._settings.logprobs
        self.ready.append((token, None if wanted is None else logprob(logits, token, wanted)))
        self._unfed, self._room = [token], self._room - 1
        if self._room == 0:
            self.finish_reason = "length"
        elif self._drafter:
            self._drafter.append(token)
            self._draft = self._drafter.guess()[: self._room - 1]


def advance(writers: Sequence[Writer], cancel: threading.Event | None) -> None:
    """One forward pass for all that have not finished. One that fails may be tried again."""
    live = [writer for writer in writers if not writer.finish_reason]
    if not live or (cancel and cancel.is_set()):
        for writer in live:
            writer.finish_reason = "cancelled"
        return
    batches, keeps = zip(*(writer.next_batch() for writer in live), strict=True)
    found = feed_together([writer.session for writer in live], batches, keeps)
    for writer, logits in zip(live, found, strict=True):
        writer.take(logits)
