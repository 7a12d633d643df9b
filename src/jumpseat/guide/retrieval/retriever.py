"""The retriever, which goes from a question to the passages that answer it, or to none."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from jumpseat.bundle.passages import Passage
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.retrieval.prohibitions import append_prohibition, find_prohibition
from jumpseat.guide.retrieval.query_expansion import expand_query
from jumpseat.guide.retrieval.question_types import is_yes_no_question, strip_suggested_figure
from jumpseat.guide.retrieval.ranking import (
    Candidate,
    rank_passages,
    rerank_close_candidates,
    rerank_sentences,
)
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.guide.retrieval.table_rows import merge_similar_rows
from jumpseat.guide.retrieval.weights import RankingWeights, weighted_sum
from jumpseat.text.analyzer import search_words

_MAX_MISSING_WORDS = 8  # each costs an embedding


@dataclass(frozen=True)
class RetrievalResult:
    """The passages that retrieval chose for a question, and the scores behind the choice."""

    query: str  # the question after query expansion
    logits: dict[str, float]  # of each reranked sentence, by its search text
    candidates: list[Candidate]  # best first
    features: dict[str, float]  # from which the confidence is computed
    confidence: float  # that the manual answers at all; a score with its threshold at 0
    prohibition: Passage | None  # one that the question is about
    passages: tuple[Passage, ...]  # to be said; none if the question is declined


@dataclass(frozen=True)
class Retriever:
    """Runs query expansion, hybrid search and ranking, and decides whether to decline."""

    search: HybridSearch
    rerank: Callable[[str, str], float]
    weights: RankingWeights
    equipment: Equipment

    def retrieve(self, question: str) -> RetrievalResult:
        search, weights = self.search, self.weights
        query = strip_suggested_figure(question)
        if search.language == "en":
            query = expand_query(query, search.count_phrase)

        def rerank(text: Passage) -> float:
            return self.rerank(query, text.search_text)

        hits = search.find_hits(query)
        logits = rerank_sentences(hits, rerank, weights)
        candidates = rank_passages(hits, logits, question, weights)
        candidates = rerank_close_candidates(
            self.equipment.demote_other_variants(candidates, question), rerank, weights
        )
        features = _extract_confidence_features(query, candidates, search)
        confidence = weighted_sum(features, weights.confidence)
        best = candidates[0] = merge_similar_rows(candidates, query, search.language)

        passages: tuple[Passage, ...] = (best.passage,) if confidence >= 0 else ()
        if found := find_prohibition(query, candidates, logits, search.language):
            prohibition, context = found
            if not (passages and prohibition.sentences[-1].text in best.passage.quote):
                if is_yes_no_question(question):
                    passages = (context,)
                elif passages:
                    passages = append_prohibition(best, prohibition) or (context,)
        else:
            prohibition = None
        return RetrievalResult(
            query, logits, candidates, features, confidence, prohibition, passages
        )


def _extract_confidence_features(
    question: str, candidates: list[Candidate], search: HybridSearch
) -> dict[str, float]:
    """Returns the features that tell whether the manual answers the question at all.

    A word that is missing from the best passage counts by its similarity to the whole question. So
    in "can I fold the armrest", a missing "armrest" counts for more than a missing "fold".
    """
    best = candidates[0]
    features = {"base": 1, "score": best.score}
    features |= {
        name: max(c.features[name] for c in candidates) for name in ("relevance", "nearness")
    }
    if search.language != "en":
        return features
    said = set(search_words(best.passage.search_text))
    words = dict.fromkeys(re.findall(r"[^\W\d]+", question.casefold()))
    missing = [word for word in words if set(search_words(word)) - said][:_MAX_MISSING_WORDS]
    return features | {"lacking": max((search.similarity(w, question) for w in missing), default=0)}
