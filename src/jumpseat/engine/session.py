"""The public `Session`: one sequence of tokens with its KV cache."""

import operator
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine import snapshot
from jumpseat.engine.native_session import ForwardBatch, Ids, NativeSession, run_together
from jumpseat.errors import JumpseatError

# Rows in one native call. More are no faster, take more memory and delay Ctrl-C.
BATCH_ROWS = 64


class Session:
    """One sequence of tokens with its KV cache, made by `Model.session`.

    A call that fails leaves the sequence as it was. One thread at a time may use a session.
    """

    def __init__(self, native_session: NativeSession) -> None:
        self._native_session = native_session
        self._vocab_size = native_session.model.programs["logits"][1]
        self._tokens: list[int] = []

    @property
    def context(self) -> int:
        return self._native_session.context

    @property
    def tokens(self) -> list[int]:
        """The sequence so far."""
        return list(self._tokens)

    def feed(self, ids: Ids) -> NDArray[np.float32]:
        """Appends tokens, and returns the logits that follow the last."""
        return feed_together([self], [ids], [1])[0].reshape(-1)

    def feed_all(self, ids: Ids, keep: int | None = None) -> NDArray[np.float32]:
        """Appends tokens, and returns the logits that follow each, or each of the last `keep`."""
        tokens = self._check_tokens(ids)
        keep = len(tokens) if keep is None else operator.index(keep)
        if not 0 <= keep <= len(tokens):
            raise JumpseatError(f"Cannot keep the logits of {keep} tokens of {len(tokens)}.")
        logits = unfilled = np.empty((keep, self._vocab_size), np.float32)
        for start in range(0, len(tokens), BATCH_ROWS):
            batch = self._make_batch(tokens, start, keep)
            self._native_session.run("logits", batch, unfilled)
            unfilled = unfilled[batch.keep :]
        self._tokens += tokens
        return logits

    def score(self, prompt: Ids, continuation: Ids) -> NDArray[np.float32]:
        """The log-probability of each token of `continuation`, after the sequence and `prompt`.

        The sequence stays as it was.
        """
        self._check_tokens(prompt)
        tokens = self._check_tokens([*prompt, *continuation])
        scores = [np.empty(0, np.float32)]
        for start in range(0, len(tokens) - 1, BATCH_ROWS):
            end = min(start + BATCH_ROWS, len(tokens) - 1)
            targets = tokens[max(start + 1, len(prompt)) : end + 1]
            batch = ForwardBatch(
                tokens[start:end], len(self._tokens) + start, len(targets), targets=targets
            )
            scores.append(self._native_session.run("log_probs", batch).reshape(-1))
        return np.concatenate(scores)

    def rewind(self, length: int) -> None:
        """Keeps the first `length` tokens, and forgets the rest."""
        if not 0 <= operator.index(length) <= len(self._tokens):
            raise JumpseatError(f"Cannot rewind to token {length} of {len(self._tokens)}.")
        del self._tokens[length:]

    def copy_from(self, other: "Session", length: int) -> None:
        """Replaces the sequence with the first `length` tokens of another of the same model."""
        if other._native_session.model is not self._native_session.model:
            raise JumpseatError("The sessions are of different models.")
        if not 0 <= operator.index(length) <= len(other._tokens):
            raise JumpseatError(f"Cannot copy {length} tokens of {len(other._tokens)}.")
        self._native_session.restore(length, other._native_session.save(length))
        self._tokens = other._tokens[:length]

    def save(self) -> bytes:
        """The sequence and its caches, for `restore` in any process and on any CPU."""
        return snapshot.save(self._native_session, self._tokens)

    def restore(self, saved: bytes) -> None:
        """Replaces the sequence. Caches of another model or engine version are computed again."""
        tokens, caches = snapshot.read(self._native_session, saved)
        if tokens:
            self._check_tokens(tokens, after=0)
        if caches is not None:
            self._native_session.restore(len(tokens), caches)
        elif tokens:
            fresh = Session(
                NativeSession(
                    self._native_session.model, self.context, self._native_session.cache_bits
                )
            )
            fresh.feed(tokens)
            self._native_session = fresh._native_session
        self._tokens = tokens

    def _make_batch(self, tokens: list[int], start: int, keep: int) -> ForwardBatch:
        """The chunk of new `tokens` that begins at `start`. Their last `keep` need logits."""
        part = tokens[start : start + BATCH_ROWS]
        later = len(tokens) - start - len(part)
        return ForwardBatch(part, len(self._tokens) + start, min(len(part), max(0, keep - later)))

    def _check_tokens(self, ids: Ids, after: int | None = None) -> list[int]:
        tokens = np.asarray(ids)
        if tokens.size == 0:
            raise JumpseatError("There are no tokens to feed.")
        if (
            tokens.ndim != 1
            or tokens.dtype.kind not in "iu"
            or not 0 <= tokens.min() <= tokens.max() < self._vocab_size
        ):
            raise JumpseatError(
                f"Token ids are a list of integers from 0 to {self._vocab_size - 1}."
            )
        length = len(tokens) + (len(self._tokens) if after is None else after)
        if length > self.context:
            raise JumpseatError(
                f"{length:,} tokens do not fit a context of {self.context:,}. "
                "Shorten the text, or ask for a longer context."
            )
        return list(tokens.tolist())


def cached_prefix_length(held: Sequence[int], prompt: Sequence[int]) -> int:
    """How many leading tokens of the prompt are in `held` already, and need not be fed.

    The prompt's last token never counts, since feeding it gives the logits.
    """
    return sum(takewhile(bool, map(operator.eq, held, prompt[:-1])))


def feed_together(
    sessions: Sequence[Session], ids: Sequence[Ids], keeps: Sequence[int]
) -> list[NDArray[np.float32]]:
    """Appends to each session, and returns the logits after each of its last `keep` tokens.

    The sessions share their passes over the weights.
    """
    tokens = [session._check_tokens(own) for session, own in zip(sessions, ids, strict=True)]
    found: list[list[NDArray[np.float32]]] = [[] for _ in sessions]
    for start in range(0, max(map(len, tokens)), BATCH_ROWS):
        batches = {
            index: sessions[index]._make_batch(own, start, keeps[index])
            for index, own in enumerate(tokens)
            if start < len(own)
        }
        logits = run_together(
            "logits", [sessions[i]._native_session for i in batches], list(batches.values())
        )
        for index, batch in batches.items():
            found[index].append(logits[: batch.keep])
            logits = logits[batch.keep :]
    for session, own in zip(sessions, tokens, strict=True):
        session._tokens += own
    return [np.concatenate(parts) for parts in found]
