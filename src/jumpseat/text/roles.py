"""The sentence classifier, which tells what a sentence of a manual does: a step, a prohibition...

It is a linear model over words and word pairs, in every language at once. Its weights are
integers, so each CPU gives the same labels. `training/roles.py` fits them.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from itertools import pairwise
from pathlib import Path

from jumpseat.text.length import HAN

WEIGHTS = Path(__file__).with_suffix(".json")

_TOKEN = re.compile(rf"[{HAN}]|[^\W\d{HAN}]+|\d+|[,;:.!?(，；：。！？（–—]")
_OPENING = re.compile(r"^(?:\d+\. |(?i:warning|caution|danger|note|notice|important|tip): )+")
_CLAUSE_STARTS = frozenset(",;:.(，；：。（–—") | {"and", "but", "then", "please", "und", "bitte"}
_MAX_TOKENS = 120


class Role(StrEnum):
    """What a sentence does. It may have several roles, and a plain statement has none."""

    STEP = "step"  # tells the reader to do something
    PROHIBITION = "prohibition"
    LIMIT = "limit"  # a maximum, a minimum or a requirement
    CONDITION = "condition"  # says when the sentences after it hold
    DEPENDENT = "dependent"  # misleads without the sentence before it
    INDICATOR = "indicator"  # says what a lamp or a message means
    BOILERPLATE = "boilerplate"  # answers nothing: a foreword, an address, a cross-reference


@dataclass(frozen=True)
class _Model:
    """A row of weights for each feature, with a column for each role."""

    biases: list[int]
    weights: dict[str, list[int]]


def classify_sentence(text: str, kind: str = "text", heading: str = "") -> frozenset[Role]:
    """Returns a sentence's roles. `kind` is that of its block, and `heading` its nearest one."""
    model = _load_model()
    rows = filter(None, map(model.weights.get, extract_features(text, kind, heading)))
    scores = map(sum, zip(model.biases, *rows, strict=True))
    return frozenset(role for role, score in zip(Role, scores, strict=True) if score > 0)


def is_prohibition(text: str) -> bool:
    """For text that is not a bundle's. A bundle stores the roles of its own sentences."""
    return Role.PROHIBITION in classify_sentence(text)


def extract_features(text: str, kind: str, heading: str) -> set[str]:
    words = _tokenize(_OPENING.sub("", text))
    found = {f"kind={kind}", f"length={min(len(words) // 4, 6)}", *words}
    found |= {f"heading={word}" for word in _tokenize(heading)}
    found |= set(map(" ".join, pairwise(words)))
    found |= {f"end={' '.join(words[-count:])}" for count in (1, 2)}
    found |= set(_describe_clause("first", words))
    for at, word in enumerate(words):
        if word in _CLAUSE_STARTS:
            found |= set(_describe_clause("clause", words[at + 1 :]))
    return found | set(_describe_clause("clause", words))


def _describe_clause(name: str, words: list[str]) -> Iterator[str]:
    """An order shows in how a clause opens. The shape of "... the" covers verbs never seen."""
    yield from (f"{name}={' '.join(words[:count])}" for count in (1, 2, 3))
    if len(words) > 1:
        yield f"{name}=-{words[0][-2:]}"
        yield f"{name}=* {words[1]}"


def _tokenize(text: str) -> list[str]:
    plain = re.sub(r"\d+", "0", text[: 10 * _MAX_TOKENS].casefold())
    spelled_out = re.sub(r"n['’]t\b", " not", re.sub(r"\bcan(?:not|['’]t)", "can not", plain))
    return _TOKEN.findall(spelled_out)[:_MAX_TOKENS]


@cache
def _load_model() -> _Model:
    return _Model(**json.loads(WEIGHTS.read_bytes()))
