"""Softmax and its relatives, in decimal arithmetic, since C libraries round `exp` differently."""

import math
from collections.abc import Sequence
from decimal import Context, Decimal

_CONTEXT = Context(prec=12)
_LOWEST = -50.0  # an exponent below which nothing is left


def exp(value: float) -> float:
    return float(Decimal(max(value, _LOWEST)).exp(_CONTEXT))


def log(value: float) -> float:
    return float(Decimal(value).ln(_CONTEXT))


def softmax(scores: Sequence[float]) -> list[float]:
    highest = max(scores)
    shares = [exp(score - highest) for score in scores]
    total = math.fsum(shares)
    return [share / total for share in shares]


def sigmoid(score: float) -> float:
    return softmax([score, 0.0])[0]
