"""Quality scores of an answer, and the reasons to flag it for review."""

from dataclasses import dataclass

from jumpseat.guide.answer import Answer
from jumpseat.protocol.events import FlagReason
from jumpseat.text.analyzer import search_words

MIN_RELEVANCE, MIN_SUPPORT, SLOW_MS = 0.6, 0.8, 3000


@dataclass(frozen=True)
class QualityScores:
    """An answer's confidence, and the share of it that its source supports."""

    relevance: float | None = None  # both from 0 to 1, and None for a declined answer
    support: float | None = None


def score_answer(answer: Answer, language: str) -> QualityScores:
    if answer.declined:
        return QualityScores()
    if not answer.evidence.retrieval:  # the maker's own text
        return QualityScores(max(answer.confidence, MIN_RELEVANCE), 1)
    source = " ".join(passage.search_text for passage in answer.evidence.passages)
    generated = answer.origin == "generated"
    support = measure_support(answer.evidence.text, source, language) if generated else 1
    return QualityScores(answer.confidence, round(support, 3))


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
