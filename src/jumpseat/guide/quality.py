"""How far an answer can be relied on, and the reasons to have it reviewed."""

import math
from dataclasses import dataclass

from jumpseat.guide.answer import Answer
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.retrieval.retriever import Finding
from jumpseat.guide.retrieval.weights import weighed
from jumpseat.protocol.events import Reason
from jumpseat.text.analyzer import search_words

LEAST_RELEVANCE, LEAST_SUPPORT, SLOW_MS = 0.73, 0.8, 3000
# The log odds of a right answer. `training/flags.py` fits them.
WEIGHTS = {"base": -3.09, "agreement": 3.91, "trust": 0.14, "outsearched": -14.89, "whole": 0.18}


@dataclass(frozen=True)
class Scores:
    relevance: float | None = None  # both from 0 to 1, and None for a declined answer
    support: float | None = None


def scores_of(answer: Answer, pipeline: Pipeline, language: str) -> Scores:
    """It runs the reranker once, so call it after the answer has started."""
    evidence = answer.evidence
    if answer.declined:
        return Scores()
    if not evidence.finding:  # the maker's own answer
        return Scores(1, 1)
    odds = math.exp(weighed(signs_of(evidence.finding, pipeline), WEIGHTS))
    source = " ".join(passage.titled for passage in evidence.passages)
    support = supported(answer.answer, source, language) if answer.origin == "generated" else 1
    return Scores(round(odds / (1 + odds), 3), round(support, 3))


def signs_of(finding: Finding, pipeline: Pipeline) -> dict[str, float]:
    """Most wrong answers had a close rival, so agreement among the candidates weighs most."""
    candidates, best = finding.candidates, finding.candidates[0]
    said = " ".join(passage.quote for passage in finding.passages)
    shares = [(math.exp(c.score - best.score), c.point.quote in said) for c in candidates]
    agreeing = math.fsum(share for share, agrees in shares if agrees)
    return {
        "base": 1,
        "agreement": agreeing / math.fsum(share for share, _ in shares),
        "trust": finding.trust,
        "outsearched": finding.signs["nearness"] - best.signs["nearness"],
        "whole": pipeline.relevance(finding.wording, finding.passages[0].titled),
    }


def supported(text: str, source: str, language: str) -> float:
    """The share of a text's words that its source holds."""
    words = set(search_words(text, language))
    return len(words.intersection(search_words(source, language))) / len(words) if words else 1


def doubts(answer: Answer, scores: Scores) -> list[Reason]:
    """The reasons that lie in the answer itself, whatever its speed and whatever follows it."""
    found = {
        Reason.IRRELEVANT: scores.relevance is not None and scores.relevance < LEAST_RELEVANCE,
        Reason.UNSUPPORTED: scores.support is not None and scores.support < LEAST_SUPPORT,
        Reason.DECLINED: answer.declined,
        Reason.FAILED_CHECK: bool(answer.evidence.failed_check),
    }
    return [reason for reason, holds in found.items() if holds]
