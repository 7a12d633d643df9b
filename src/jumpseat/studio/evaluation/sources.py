"""Finds the passage that a missed question should have been answered from."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from jumpseat.bundle.passages import Passage
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.scoring import contains_expected
from jumpseat.text.languages.grammar import Grammar

_MAX_CANDIDATES = 200
_FACT_WORD_WEIGHT = 2  # a word of the question weighs 1


class SourceFinder:
    """A word index of the passages, independent of the guide's retriever, which just missed."""

    def __init__(self, passages: Sequence[Passage], grammar: Grammar) -> None:
        self._passages, self._grammar = passages, grammar
        self._postings: dict[str, list[int]] = defaultdict(list)
        for number, passage in enumerate(passages):
            for word in grammar.words(passage.search_text):
                self._postings[word].append(number)

    def find(self, question: EvalQuestion) -> tuple[Passage | None, bool]:
        """Returns the likeliest passage, and whether it holds everything that is expected."""
        forms = [form for forms in question.facts or question.keywords for form in forms]
        wanted = self._grammar.words(" ".join(forms) or question.expected)
        scores: Counter[int] = Counter()
        for word in sorted(wanted | self._grammar.words(question.text)):
            postings = self._postings.get(word, [])
            idf = round(100 * math.log((1 + len(self._passages)) / (0.5 + len(postings))))
            scores.update(
                dict.fromkeys(postings, idf * (_FACT_WORD_WEIGHT if word in wanted else 1))
            )
        ranked = [
            self._passages[n] for n in heapq.nlargest(_MAX_CANDIDATES, scores, scores.__getitem__)
        ]
        whole = next(
            (p for p in ranked if contains_expected(p.quote, question, self._grammar)), None
        )
        return (whole, True) if whole else (next(iter(ranked), None), False)
