"""Samples the next token from logits. With a seed, the result is the same on every CPU."""

import math
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine import native
from jumpseat.errors import JumpseatError

MAX_STOP_STRINGS, MAX_STOP_CHARACTERS, MAX_LOGPROBS = 64, 1000, 100


@dataclass(frozen=True)
class SamplingParams:
    """The sampling and stopping parameters of one generation, checked when they are set."""

    max_tokens: int = 256
    temperature: float = 0.0  # 0 takes the likeliest token
    top_k: int = 0  # 0 keeps all
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0  # on every token of the prompt and the reply so far
    seed: int | None = None
    stop: Sequence[str] = ()
    logprobs: int | None = None  # how many alternatives to give beside each token's own
    drafts: bool = True

    @classmethod
    def from_mapping(cls, given: Mapping[str, Any]) -> "SamplingParams":
        """Takes settings as API clients send them, where None stands for the default."""
        chosen = {name: value for name, value in given.items() if value is not None}
        if "max_completion_tokens" in chosen:
            chosen["max_tokens"] = chosen.pop("max_completion_tokens")
        known = [field.name for field in fields(cls)]
        if unknown := chosen.keys() - known:
            raise JumpseatError(f"There is no setting {min(unknown)}. Use {', '.join(known)}.")
        return cls(**chosen)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "stop", (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        )
        rules = {
            "max_tokens must be a whole number, at least 1": _is_integer_in(self.max_tokens, 1),
            "temperature must be 0 or more": 0 <= self.temperature < math.inf,
            "top_k must be a whole number, 0 or more": _is_integer_in(self.top_k, 0),
            "top_p must be from 0 to 1": 0 <= self.top_p <= 1,
            "min_p must be from 0 to 1": 0 <= self.min_p <= 1,
            "repetition_penalty must be from 0.01 to 100": 0.01 <= self.repetition_penalty <= 100,
            "seed must be a whole number": self.seed is None or isinstance(self.seed, Integral),
            f"logprobs must be from 0 to {MAX_LOGPROBS}": _is_integer_in(
                self.logprobs or 0, 0, MAX_LOGPROBS
            ),
            f"stop takes up to {MAX_STOP_STRINGS} strings": len(self.stop) <= MAX_STOP_STRINGS,
            f"a stop string has 1 to {MAX_STOP_CHARACTERS} characters": all(
                0 < len(text) <= MAX_STOP_CHARACTERS for text in self.stop
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise JumpseatError(f"Cannot generate: {rule}.")


def _is_integer_in(value: object, least: int, most: float = math.inf) -> bool:
    return isinstance(value, Integral) and least <= int(value) <= most


@dataclass(frozen=True)
class Logprob:
    """A token's log-probability, before any penalty, temperature or filter."""

    token: int
    logprob: float
    top: dict[int, float]  # the likeliest tokens, in order


class Sampler:
    """Picks the tokens of one sequence. It holds the random state and the tokens seen so far."""

    def __init__(self, settings: SamplingParams, prompt: Collection[int]) -> None:
        self._settings, self._seen = settings, set(prompt)
        self._random = random.Random(None if settings.seed is None else int(settings.seed))

    def pick(self, logits: NDArray[np.float32]) -> int:
        logits = apply_repetition_penalty(logits, self._seen, self._settings.repetition_penalty)
        if self._settings.temperature == 0:
            token = int(logits.argmax())
        else:
            tokens, weights = filter_candidates(logits, self._settings)
            sums = np.cumsum(weights, dtype=np.float64)
            token = int(tokens[np.searchsorted(sums, self._random.random() * sums[-1])])
        self._seen.add(token)
        return token


def apply_repetition_penalty(
    logits: NDArray[np.float32], seen: Collection[int], penalty: float
) -> NDArray[np.float32]:
    if penalty == 1:
        return logits
    logits, ids = logits.copy(), list(seen)
    logits[ids] = np.where(logits[ids] > 0, logits[ids] / penalty, logits[ids] * penalty)
    return logits


def filter_candidates(
    logits: NDArray[np.float32], settings: SamplingParams
) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Applies temperature, top-k, top-p and min-p, in that order.

    Returns the tokens that are left, and their unnormalized probabilities.
    """
    tokens = _top_k(logits, settings.top_k) if settings.top_k else np.arange(len(logits))
    scaled = (logits[tokens] - logits.max()).astype(np.float64) / max(settings.temperature, 1e-30)
    weights, _ = _exp_minus_max(np.maximum(scaled, -100).astype(np.float32))
    kept = np.arange(len(tokens))
    if settings.top_p < 1:
        total = np.cumsum(weights, dtype=np.float64)[-1]
        # Tokens below this weight sum to less than 1 - top_p, so they need no sorting.
        kept = np.flatnonzero(weights >= min(1, (1 - settings.top_p) * total / len(weights)))
        kept = kept[np.argsort(-weights[kept], kind="stable")]
        sums = np.cumsum(weights[kept], dtype=np.float64)
        kept = kept[: np.searchsorted(sums, settings.top_p * total) + 1]
    kept = kept[weights[kept] >= settings.min_p]
    return tokens[kept], weights[kept]


def compute_logprob(logits: NDArray[np.float32], token: int, alternatives: int) -> Logprob:
    logprobs = logits - logits.max() - np.float32(_exp_minus_max(logits)[1])
    top = {int(other): float(logprobs[other]) for other in _top_k(logits, alternatives)}
    return Logprob(token, float(logprobs[token]), top)


def _top_k(logits: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The ids of the `count` largest logits, in order. Ties go to the lower id."""
    rank = -min(max(count, 1), len(logits))
    tokens = np.flatnonzero(logits >= np.partition(logits, rank)[rank])
    return tokens[np.argsort(-logits[tokens], kind="stable")][:count]


def _exp_minus_max(values: NDArray[np.float32]) -> tuple[NDArray[np.float32], float]:
    """Returns exp(values - their maximum), and the log of their sum.

    The native library computes it, because NumPy's exp differs between CPUs.
    """
    padded = np.pad(values, (0, -len(values) % 32))
    log_sum = native.library().js_exponentiate(padded.ctypes.data, len(values))
    return padded[: len(values)], float(log_sum)
