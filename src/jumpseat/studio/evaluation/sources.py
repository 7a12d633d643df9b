"""Finding the passage that a missed question should have been answered from."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from jumpseat.bundle.text import Passage
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.scoring import holds
from jumpseat.text.languages.grammar import Grammar

_TRIED = 200
_WANTED_WEIGHT = 2  # of a word of the facts, beside one of the question


class Sources:
    """It shares nothing with the guide's search, which has just failed."""

    def __init__(self, passages: Sequence[Passage], grammar: Grammar) -> None:
        self._passages, self._grammar = passages, grammar
        self._holders: dict[str, list[int]] = defaultdict(list)
        for number, passage in enumerate(passages):
            for word in grammar.words(passage.titled):
                self._holders[word].append(number)

    def find(self, question: Question) -> tuple[Passage | None, bool]:
        """The likeliest passage, and whether it holds all that the question wants."""
        forms = [form for forms in question.facts or question.keywords for form in forms]
        wanted = self._grammar.words(" ".join(forms) or question.expected)
        scores: Counter[int] = Counter()
        for word in sorted(wanted | self._grammar.words(question.text)):
            holders = self._holders.get(word, [])
            rarity = round(100 * math.log((1 + len(self._passages)) / (0.5 + len(holders))))
            scores.update(
                dict.fromkeys(holders, rarity * (_WANTED_WEIGHT if word in wanted else 1))
            )
        ranked = [self._passages[n] for n in heapq.nlargest(_TRIED, scores, scores.__getitem__)]
        whole = next((p for p in ranked if holds(p.quote, question, self._grammar)), None)
        return (whole, True) if whole else (next(iter(ranked), None), False)
