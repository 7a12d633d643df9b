"""Ranking: the reranker scores sentences, and a linear model over features scores passages."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from jumpseat.bundle.passages import MAX_ANSWER_WORDS, Passage
from jumpseat.guide.retrieval.question_types import answers_how_to
from jumpseat.guide.retrieval.search import PassageHit, SentenceHit, deduplicate, rank_sentences
from jumpseat.guide.retrieval.weights import RankingWeights, weighted_sum
from jumpseat.text.length import spoken_words

_COSINE_IN_LOGITS = 20
_LATER_STEP = re.compile(r"(?!1\.)\d+\. ")
_FIGURE = re.compile(r"\d\d")

Rerank = Callable[[Passage], float]  # the reranker's logit for a text against the current query


@dataclass(frozen=True)
class Candidate:
    """A passage that may answer the question, with its ranking features and their weighted sum."""

    passage: Passage
    best_sentence: Passage  # its sentence that answers best
    features: dict[str, float]
    score: float


def rerank_sentences(
    hits: list[PassageHit], rerank: Rerank, weights: RankingWeights
) -> dict[str, float]:
    """Reranks the top sentences in rounds, until one clearly answers.

    Returns their logits, keyed by their search text.
    """
    sentence_hits, logits = rank_sentences(hits), dict[str, float]()
    for count in weights.rounds:
        for hit in sentence_hits[len(logits) : count]:
            logits[hit.sentence.search_text] = rerank(hit.sentence)
        if max(logits.values()) >= weights.early_stop_logit:
            break
    return logits


def rank_passages(
    hits: Iterable[PassageHit], logits: dict[str, float], question: str, weights: RankingWeights
) -> list[Candidate]:
    """Returns the passages that contain a reranked sentence, best first."""
    candidates = []
    for hit in hits:
        reranked = [s for s in hit.sentence_hits if s.sentence.search_text in logits]
        if reranked:
            best = max(reranked, key=lambda s: _score_sentence(s, logits))
            features = _extract_features(hit, best, logits[best.sentence.search_text], question)
            score = weighted_sum(features, weights.ranking)
            candidates.append(Candidate(hit.passage, best.sentence, features, score))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def rerank_close_candidates(
    candidates: list[Candidate], rerank: Rerank, weights: RankingWeights
) -> list[Candidate]:
    """Breaks a near tie at the top by reranking those passages as a whole."""
    close = [c for c in candidates if candidates[0].score - c.score < weights.tie_margin]
    rivals = deduplicate(close)[: weights.max_rivals]
    if len(rivals) < 2:
        return candidates
    passage_logits = [rerank(rival.passage) for rival in rivals]
    leads = (logit - min(passage_logits) for logit in passage_logits)
    rescored = [
        replace(
            rival,
            features=rival.features | {"whole": lead},
            score=rival.score + weights.passage_logit * lead,
        )
        for rival, lead in zip(rivals, leads, strict=True)
    ]
    others = [c for c in candidates if not any(c is rival for rival in rivals)]
    return sorted(rescored + others, key=lambda candidate: -candidate.score)


def _score_sentence(hit: SentenceHit, logits: dict[str, float]) -> float:
    return logits[hit.sentence.search_text] + _COSINE_IN_LOGITS * hit.cosine


def _extract_features(
    hit: PassageHit, best: SentenceHit, logit: float, question: str
) -> dict[str, float]:
    """Returns a passage's ranking features. `jumpseat inspect` prints their keys."""
    passage, sentences = hit.passage, hit.passage.sentences
    first = passage.indices[0]
    # All entries of a list share its introduction, which therefore cannot tell them apart.
    body = [
        s for s in hit.sentence_hits if not s.sentence.sentences[0].introduces
    ] or hit.sentence_hits
    return {
        "relevance": logit,
        "nearness": max(s.hybrid_score for s in body),
        "passage_cosine": hit.cosine,
        "passage_words": hit.hybrid_score - hit.cosine,
        "opens_section": first == 0,
        "opens_paragraph": first == 0
        or passage.section.sentences[first - 1].block != sentences[0].block,
        "later_step": bool(_LATER_STEP.match(body[0].sentence.quote)),
        "table_fact": sentences[-1].kind == "fact",
        "figure": bool(_FIGURE.search(passage.quote)),
        "action": answers_how_to(question, passage.quote),
        "too_long": spoken_words(passage.quote) > MAX_ANSWER_WORDS,
    }
