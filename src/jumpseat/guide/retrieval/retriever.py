"""The retriever, which goes from a question to the units that answer it."""

from collections.abc import Callable
from dataclasses import dataclass

from jumpseat.bundle.ranking import RankingParameters
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.retrieval.query import Query
from jumpseat.guide.retrieval.ranking import (
    Candidate,
    add_context,
    describe_choice,
    estimate_confidence,
    rank_candidates,
    select_units,
)
from jumpseat.guide.retrieval.search import HybridSearch, SearchHit
from jumpseat.guide.vehicle.equipment import Equipment

_NEAR_QUESTION = 0.6  # the cosine above which a likely question counts for more than a unit's text
# The share of the best unit's probability at which one for this vehicle takes its place. Another
# variant's text usually has a counterpart, and a missing feature's has none.
_FOR_OTHER_VARIANT, _FOR_MISSING_FEATURE = 0.01, 0.25


@dataclass(frozen=True)
class RetrievalResult:
    """The units that retrieval chose for a question, and the scores behind the choice."""

    query: str
    candidates: list[Candidate]  # best first
    units: list[Unit]  # to be said, if the confidence is enough
    features: dict[str, float]  # from which the confidence is computed
    confidence: float  # the chance that these units answer the question


@dataclass(frozen=True)
class Retriever:
    """Runs hybrid search, the reranker and ranking."""

    search: HybridSearch
    rerank: Callable[[str, str], float]
    parameters: RankingParameters
    equipment: Equipment

    def retrieve(self, query: Query) -> RetrievalResult:
        candidates = rank_candidates(self.score_units(query), self.parameters)
        candidates = self._keep_applicable(candidates, query) if self.equipment else candidates
        units = select_units(candidates, query.text, self.search.language)
        section, anchor = units[0].section, units[0].anchor
        following = [x for x in self.search.list_units(section) if x.anchor > anchor]
        units = add_context(units, self._list_applicable(following), self.parameters.context_words)
        features = describe_choice(candidates, units)
        confidence = estimate_confidence(features, self.parameters)
        return RetrievalResult(query.text, candidates, units, features, confidence)

    def score_units(self, query: Query) -> list[tuple[Unit, dict[str, float]]]:
        """Returns search's best units, each with its features."""
        hits = self.search.find_hits(query.text, self.parameters.candidates, query.section)
        others = (hit for hit in hits if hit.unit is not query.under_way)
        return [(hit.unit, self._describe_hit(hit, query)) for hit in others]

    def _list_applicable(self, units: list[Unit]) -> list[Unit]:
        return [x for x in units if not (self.equipment and self.equipment.explain_absence(x))]

    def _keep_applicable(self, ranked: list[Candidate], query: Query) -> list[Candidate]:
        """Ranks again without the units for other vehicles.

        They stay if nothing else comes near, so that the guide can say why they do not apply.
        """
        equipment = self.equipment.for_question(query.text)
        own = [each for each in ranked if not equipment.explain_absence(each.unit)]
        absence = equipment.explain_absence(ranked[0].unit)
        share = _FOR_OTHER_VARIANT if absence and absence.is_variant else _FOR_MISSING_FEATURE
        if not own or own[0].probability < share * ranked[0].probability:
            return ranked
        return rank_candidates([(each.unit, each.features) for each in own], self.parameters)

    def _describe_hit(self, hit: SearchHit, query: Query) -> dict[str, float]:
        unit, bonus = hit.unit, max(hit.question_cosine - _NEAR_QUESTION, 0) / 3
        return {
            "reranker": self.rerank(query.text, unit.search_text),
            "cosine": max(hit.cosine, hit.question_cosine) + bonus,
            "bm25": hit.bm25,
            "procedure": bool(unit.steps),
            "procedure_wanted": bool(unit.steps) * query.wants_procedure,
            "section_under_way": unit.section is query.section,
        }
