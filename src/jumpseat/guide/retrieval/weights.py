"""How much each sign counts. `training/weights.py` fits these; docs/answers.md says on what."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    rounds: tuple[int, ...]  # sentences read by the end of each
    choice: dict[str, float]
    trust: dict[str, float]  # the guide declines if these come to less than 0
    enough: float = math.inf  # a logit after which no further round is read
    close: float = 0  # scores this near the best make a close call
    rivals: int = 0  # that are read whole in one
    whole: float = 0  # of a rival's logit


def weighed(signs: dict[str, float], weights: dict[str, float]) -> float:
    return math.fsum(weight * signs[name] for name, weight in weights.items())


ENGLISH = Weights(
    rounds=(8, 16),
    enough=2.0,
    choice={
        "relevance": 0.53,
        "nearness": 11.68,
        "passage_cosine": 5.1,
        "passage_words": 34.62,
        "opens_section": 0.74,
        "opens_paragraph": 1.21,
        "later_step": -2.67,
        "table_fact": 1.35,
        "figure": 0.3,
        "action": 0.64,
        "too_long": -6.59,
    },
    trust={"base": -3.58, "relevance": 0.5, "nearness": 8.43, "lacking": -2.51},
)
MULTILINGUAL = Weights(
    rounds=(8,),
    choice={
        "relevance": 1,
        "passage_cosine": 8,
        "passage_words": 8,
        "opens_paragraph": 2,
        "too_long": -3,
    },
    close=4,
    rivals=3,
    whole=3,
    trust={"base": 2.0, "relevance": 1},
)
# A format 1 bundle has an index of passages, and a reranker with no adapter.
FORMAT_1 = Weights(
    rounds=(8,),
    choice={"relevance": 1, "nearness": 40},
    trust={"base": -13, "score": 1},
)


def weights_for(language: str, index_of_passages: bool) -> Weights:
    if index_of_passages:
        return FORMAT_1
    return ENGLISH if language == "en" else MULTILINGUAL
