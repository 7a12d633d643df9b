"""The weights of the ranking and confidence features.

`training/weights.py` fits them, as docs/answers.md describes.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class RankingWeights:
    """The parameters of retrieval for one pair of embedder and reranker."""

    rounds: tuple[int, ...]  # how many sentences are reranked by the end of each round
    ranking: dict[str, float]  # by feature of a passage
    confidence: dict[str, float]  # the guide declines if the weighted sum is below 0
    early_stop_logit: float = math.inf  # no further round runs once a sentence reaches it
    tie_margin: float = 0  # candidates this close to the best score are its rivals
    max_rivals: int = 0  # how many of them are reranked as whole passages
    passage_logit: float = 0  # the weight of that logit


def weighted_sum(features: dict[str, float], weights: dict[str, float]) -> float:
    return math.fsum(weight * features[name] for name, weight in weights.items())


ENGLISH = RankingWeights(
    rounds=(8, 16),
    early_stop_logit=2.0,
    ranking={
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
    confidence={"base": -3.58, "relevance": 0.5, "nearness": 8.43, "lacking": -2.51},
)
MULTILINGUAL = RankingWeights(
    rounds=(8,),
    ranking={
        "relevance": 1,
        "passage_cosine": 8,
        "passage_words": 8,
        "opens_paragraph": 2,
        "too_long": -3,
    },
    tie_margin=4,
    max_rivals=3,
    passage_logit=3,
    confidence={"base": 2.0, "relevance": 1},
)
# A format 1 bundle has an index of passages, and a reranker with no adapter.
FORMAT_1 = RankingWeights(
    rounds=(8,),
    ranking={"relevance": 1, "nearness": 40},
    confidence={"base": -13, "score": 1},
)


def weights_for(language: str, index_of_passages: bool) -> RankingWeights:
    if index_of_passages:
        return FORMAT_1
    return ENGLISH if language == "en" else MULTILINGUAL
