"""How much each sign counts. `training/weights.py` fits these; docs/answers.md says on what."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    rounds: tuple[tuple[int, float], ...]  # sentences read by then, and a logit that ends reading
    choice: dict[str, float]
    close: float  # scores this near the best make a close call
    rivals: int
    whole: float  # of a rival's logit
    trust: dict[str, float]  # the guide declines if these come to less than 0


def weighed(signs: dict[str, float], weights: dict[str, float]) -> float:
    return math.fsum(weight * signs[name] for name, weight in weights.items())


ENGLISH = Weights(
    rounds=((16, 0.0),),
    choice={"relevance": 0.5, "cosine": 7, "passage_cosine": 7, "too_long": -1.5},
    close=1.5,
    rivals=3,
    whole=0.2,
    trust={"relevance": 1, "cosine": 10, "base": 0},
)
MULTILINGUAL = Weights(
    rounds=((8, 0.0),),
    choice={"relevance": 1, "passage_cosine": 8, "passage_words_shared": 8, "too_long": -3},
    close=0,
    rivals=0,
    whole=0,
    trust={"base": -1.8, "score": 1},
)
# A format 1 bundle has an index of passages, and a reranker with no adapter.
FORMAT_1 = Weights(
    rounds=((8, 0.0),),
    choice={"relevance": 1, "cosine": 40, "words_shared": 40},
    close=0,
    rivals=0,
    whole=0,
    trust={"base": -13, "score": 1},
)


def weights_for(language: str, index_of_passages: bool) -> Weights:
    if index_of_passages:
        return FORMAT_1
    return ENGLISH if language == "en" else MULTILINGUAL
