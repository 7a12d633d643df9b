"""The generation loop: any number of sequences advance by one forward pass at a time."""

import threading
from collections import deque
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.prompt_lookup import PromptLookupDrafter
from jumpseat.engine.sampling import Logprob, Sampler, SamplingParams, compute_logprob
from jumpseat.engine.session import BATCH_ROWS, Session, cached_prefix_length, feed_together


class GenerationSequence:
    """One sequence being generated: it prefills a prompt and then decodes, a pass at a time.

    Any prefix that the session already shares with the prompt is kept, and not fed again. New
    tokens wait in `outputs` for the caller to take them.
    """

    def __init__(
        self,
        session: Session,
        prompt: list[int],
        settings: SamplingParams,
        eos_ids: Collection[int],
        sampler: Sampler | None = None,
    ) -> None:
        self.session = session
        self.outputs: deque[tuple[int, Logprob | None]] = deque()
        self.finish_reason: str | None = None
        self._settings, self._eos_ids = settings, eos_ids
        self._tokens_left = min(settings.max_tokens, session.context - len(prompt))
        self._sampler = sampler or Sampler(settings, prompt)
        self._drafter = PromptLookupDrafter(prompt) if settings.drafts else None
        self.cached_tokens = self._length = cached_prefix_length(session.tokens, prompt)
        self._unfed = prompt[self.cached_tokens :]
        self._draft: list[int] = []
        session.rewind(self.cached_tokens)

    def drop_draft(self) -> None:
        self._draft = []

    def next_batch(self) -> tuple[list[int], int]:
        """Returns the tokens to feed next, and how many of the last ones need logits.

        The result stays the same until `consume_logits` is called.
        """
        self.session.rewind(self._length)
        if len(self._unfed) > BATCH_ROWS:
            return self._unfed[:BATCH_ROWS], 0
        return self._unfed + self._draft, 1 + len(self._draft)

    def consume_logits(self, logits: NDArray[np.float32]) -> None:
        """Samples from the logits of a pass, and verifies the draft.

        Each token is sampled just as it would be without a draft. A correct draft token only means
        that the logits after it are already there.
        """
        self._length += len(self._unfed[:BATCH_ROWS])
        self._unfed = self._unfed[BATCH_ROWS:]
        for row, drafted in zip(logits, [*self._draft, None], strict=False):
            token = self._sampler.pick(row)
            self._accept(token, row)
            if self.finish_reason or token != drafted:
                break
            self._length += 1
        self.session.rewind(self._length)

    def _accept(self, token: int, logits: NDArray[np.float32]) -> None:
        if token in self._eos_ids:
            self.finish_reason = "stop"
            return
        wanted = self._settings.logprobs
        self.outputs.append(
            (token, None if wanted is None else compute_logprob(logits, token, wanted))
        )
        self._unfed, self._tokens_left = [token], self._tokens_left - 1
        if self._tokens_left == 0:
            self.finish_reason = "length"
        elif self._drafter:
            self._drafter.append(token)
            self._draft = self._drafter.propose()[: self._tokens_left - 1]


def advance(sequences: Sequence[GenerationSequence], cancel: threading.Event | None) -> None:
    """Runs one forward pass for all unfinished sequences. A pass that fails may be tried again."""
    running = [sequence for sequence in sequences if not sequence.finish_reason]
    if not running or (cancel and cancel.is_set()):
        for sequence in running:
            sequence.finish_reason = "cancelled"
        return
    batches, keeps = zip(*(sequence.next_batch() for sequence in running), strict=True)
    found = feed_together([sequence.session for sequence in running], batches, keeps)
    for sequence, logits in zip(running, found, strict=True):
        sequence.consume_logits(logits)
