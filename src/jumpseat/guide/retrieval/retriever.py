"""From a question to the passages that answer it, or to none."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from jumpseat.bundle.text import Passage
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.retrieval.prohibitions import touched, with_rule
from jumpseat.guide.retrieval.query_expansion import in_manuals_words
from jumpseat.guide.retrieval.question_types import asks_whether, without_suggestion
from jumpseat.guide.retrieval.ranking import Candidate, ranked, read_lines, settled
from jumpseat.guide.retrieval.search import Search
from jumpseat.guide.retrieval.table_rows import with_like_rows
from jumpseat.guide.retrieval.weights import Weights, weighed
from jumpseat.text.analyzer import search_words

_MOST_LACKING = 8  # words that are weighed, at an embedding each


@dataclass(frozen=True)
class Finding:
    wording: str  # of the question, as it was searched for
    logits: dict[str, float]  # the reranker's, of each titled sentence that it read
    candidates: list[Candidate]  # best first
    signs: dict[str, float]  # that the manual answers the question at all
    trust: float
    rule: Passage | None  # a prohibition that the question touches
    passages: tuple[Passage, ...]  # to be said; none if the question is declined


@dataclass(frozen=True)
class Finder:
    search: Search
    rerank: Callable[[str, str], float]
    weights: Weights
    equipment: Equipment

    def find(self, question: str) -> Finding:
        search, weights = self.search, self.weights
        wording = without_suggestion(question)
        if search.language == "en":
            wording = in_manuals_words(wording, search.uses)

        def read(text: Passage) -> float:
            return self.rerank(wording, text.titled)

        nears = search.near(wording)
        logits = read_lines(nears, read, weights)
        candidates = ranked(nears, logits, question, weights)
        candidates = settled(self.equipment.preferred(candidates, question), read, weights)
        signs = _trust_signs(wording, candidates, search)
        trust = weighed(signs, weights.trust)
        best = candidates[0] = with_like_rows(candidates, wording, search.language)

        passages: tuple[Passage, ...] = (best.passage,) if trust >= 0 else ()
        rule, around = touched(wording, candidates, logits, search.language) or (None, None)
        if rule and around and not (passages and rule.sentences[-1].text in best.passage.quote):
            if asks_whether(question):
                passages = (around,)
            elif passages:
                passages = with_rule(best, rule) or (around,)
        return Finding(wording, logits, candidates, signs, trust, rule, passages)


def _trust_signs(question: str, candidates: list[Candidate], search: Search) -> dict[str, float]:
    """A word that the passage lacks weighs as much as it is like the whole question.

    So in "can I fold the armrest", a lacking "armrest" weighs more than a lacking "fold".
    """
    best = candidates[0]
    signs = {"base": 1, "score": best.score}
    signs |= {name: max(c.signs[name] for c in candidates) for name in ("relevance", "nearness")}
    if search.language != "en":
        return signs
    said = set(search_words(best.passage.titled))
    words = dict.fromkeys(re.findall(r"[^\W\d]+", question.casefold()))
    lacking = [word for word in words if set(search_words(word)) - said][:_MOST_LACKING]
    return signs | {"lacking": max((search.likeness(w, question) for w in lacking), default=0)}
