"""Quality scores of an answer, and the reasons to flag it for review."""

import math
from dataclasses import dataclass

from jumpseat.guide.answer import Answer
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.retrieval.retriever import RetrievalResult
from jumpseat.guide.retrieval.weights import weighted_sum
from jumpseat.protocol.events import FlagReason
from jumpseat.text.analyzer import search_words

MIN_RELEVANCE, MIN_SUPPORT, SLOW_MS = 0.73, 0.8, 3000
# A logistic regression for the chance that an answer is right. `training/flags.py` fits it.
WEIGHTS = {
    "base": -3.09,
    "agreement": 3.91,
    "confidence": 0.14,
    "search_gap": -14.89,
    "passage_logit": 0.18,
}


@dataclass(frozen=True)
class QualityScores:
    """An answer's estimated chance of being right, and the share of it that its source supports."""

    relevance: float | None = None  # both from 0 to 1, and None for a declined answer
    support: float | None = None


def score_answer(answer: Answer, pipeline: Pipeline, language: str) -> QualityScores:
    """Scores an answer. This runs the reranker once, so call it after the answer has started."""
    evidence = answer.evidence
    if answer.declined:
        return QualityScores()
    if not evidence.retrieval:  # an approved answer
        return QualityScores(1, 1)
    odds = math.exp(weighted_sum(extract_features(evidence.retrieval, pipeline), WEIGHTS))
    source = " ".join(passage.search_text for passage in evidence.passages)
    support = (
        measure_support(answer.answer, source, language) if answer.origin == "generated" else 1
    )
    return QualityScores(round(odds / (1 + odds), 3), round(support, 3))


def extract_features(retrieval: RetrievalResult, pipeline: Pipeline) -> dict[str, float]:
    """Returns the features that `WEIGHTS` apply to.

    Most wrong answers have a close rival, so agreement among the candidates matters most.
    """
    candidates, best = retrieval.candidates, retrieval.candidates[0]
    said = " ".join(passage.quote for passage in retrieval.passages)
    shares = [(math.exp(c.score - best.score), c.best_sentence.quote in said) for c in candidates]
    agreeing = math.fsum(share for share, agrees in shares if agrees)
    return {
        "base": 1,
        "agreement": agreeing / math.fsum(share for share, _ in shares),
        "confidence": retrieval.confidence,
        "search_gap": retrieval.features["nearness"] - best.features["nearness"],
        "passage_logit": pipeline.rerank(retrieval.query, retrieval.passages[0].search_text),
    }


def measure_support(text: str, source: str, language: str) -> float:
    """Returns the share of a text's search terms that also occur in its source."""
    words = set(search_words(text, language))
    return len(words.intersection(search_words(source, language))) / len(words) if words else 1


def find_flag_reasons(answer: Answer, scores: QualityScores) -> list[FlagReason]:
    """Returns the reasons to flag the answer itself, apart from its latency and what follows it."""
    found = {
        FlagReason.IRRELEVANT: scores.relevance is not None and scores.relevance < MIN_RELEVANCE,
        FlagReason.UNSUPPORTED: scores.support is not None and scores.support < MIN_SUPPORT,
        FlagReason.DECLINED: answer.declined,
        FlagReason.FAILED_CHECK: bool(answer.evidence.failed_check),
    }
    return [reason for reason, holds in found.items() if holds]
