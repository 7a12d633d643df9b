"""Clusters flagged questions: tightly into paraphrases, and loosely into topics.

Each question is analyzed once, and scored against its nearest neighbours by embedding. Paraphrases
are then joined by average linkage, the likeliest first, so that a vague wording cannot bridge two
questions. A topic is all that lies near one leading question. Nothing here is written to disk.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray

from jumpseat.fleet.review.backend import ComparableQuestion, QuestionEmbedder

MIN_NEIGHBOUR_COSINE = 0.3
_NEIGHBOURS = 10
_TOPIC_COSINE = 0.5
# The least mean log odds. A lone wording is more likely another form of a question that has several
# than of a second lone one, and two established groups are seldom the same question.
_MIN_TO_PAIR, _MIN_TO_JOIN, _MIN_TO_MERGE = -0.5, -2.3, 0.5
_LOWEST_ODDS = -8  # so that one far pair does not decide a mean
_REPRESENTATIVES = 5  # of a group, in a mean
_MAX_REGROUPED = 6  # a group this small is formed afresh when a new wording comes near it

Vector = NDArray[np.float32]


class _VectorIndex:
    """Vectors by key, searched exhaustively."""

    def __init__(self) -> None:
        self._keys: list[str] = []
        self._vectors: Vector = np.zeros((0, 0), np.float32)

    def add(self, key: str, vector: Vector) -> None:
        if (count := len(self._keys)) == len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * count + 64, len(vector)))
        self._vectors[count] = vector
        self._keys.append(key)

    def find_nearest(self, vector: Vector, min_cosine: float, count: int) -> list[str]:
        if not self._keys:
            return []
        cosines = self._vectors[: len(self._keys)] @ vector
        near = np.flatnonzero(cosines >= min_cosine)
        return [self._keys[at] for at in near[np.argsort(-cosines[near])[:count]]]

    def retain(self, keys: Collection[str]) -> None:
        stays = [at for at, key in enumerate(self._keys) if key in keys]
        self._keys, self._vectors = [self._keys[at] for at in stays], self._vectors[stays]


class QuestionClusterer:
    """Keeps the paraphrase and topic clusters current, for one thread."""

    def __init__(self, embedder: QuestionEmbedder) -> None:
        self._embedder = embedder
        self._questions: dict[str, ComparableQuestion] = {}
        self._index, self._topic_index = _VectorIndex(), _VectorIndex()
        self._odds: dict[str, dict[str, float]] = {}  # between neighbours, in both directions
        self._groups: dict[str, list[str]] = {}  # by each member
        self._topic_leaders: dict[str, str] = {}

    def update(
        self, questions: Mapping[str, str], is_out_of_time: Callable[[], bool] = lambda: False
    ) -> int:
        """Forgets all but these questions, and adds new ones. Returns how many are left."""
        self._forget(self._questions.keys() - questions.keys())
        new, added = [key for key in questions if key not in self._questions], []
        for key in new:
            self._add(key, self._embedder.analyze(questions[key]))
            added.append(key)
            if is_out_of_time():
                break
        self._join_groups(self._dissolve_near(added))
        self._assign_topics()
        return len(new) - len(added)

    def list_question_leaders(self) -> dict[str, str]:
        """Maps each question's key to one that stands for its group."""
        return {key: group[0] for key, group in self._groups.items()}

    def list_topic_leaders(self) -> dict[str, str]:
        return dict(self._topic_leaders)

    def _forget(self, keys: Collection[str]) -> None:
        if not keys:
            return
        for key in keys:
            del self._questions[key]
            self._groups.pop(key).remove(key)
            for neighbour in self._odds.pop(key):
                del self._odds[neighbour][key]
        self._index.retain(self._questions)
        self._topic_index.retain(self._questions)
        pairs = self._topic_leaders.items()
        self._topic_leaders = {k: to for k, to in pairs if k not in keys and to not in keys}

    def _add(self, key: str, question: ComparableQuestion) -> None:
        self._questions[key], self._groups[key], self._odds[key] = question, [key], {}
        for other in self._index.find_nearest(question.vector, MIN_NEIGHBOUR_COSINE, _NEIGHBOURS):
            self._odds[key][other] = self._odds[other][key] = question.score(self._questions[other])
        self._index.add(key, question.vector)

    def _dissolve_near(self, added: list[str]) -> set[str]:
        """Breaks up the small groups that new wordings might join. Returns all that are loose."""
        near = (other for key in added for other, _ in self._list_candidates(key))
        small = (g for other in near if len(g := self._groups[other]) <= _MAX_REGROUPED)
        loose = {*added, *(key for group in small for key in group)}
        self._groups |= {key: [key] for key in loose}
        return loose

    def _list_candidates(self, key: str) -> list[tuple[str, float]]:
        return [(other, odds) for other, odds in self._odds[key].items() if odds > _MIN_TO_JOIN]

    def _join_groups(self, loose: Iterable[str]) -> None:
        """Takes neighbours by falling odds. A pair whose groups score less waits for that turn."""

        @cache
        def score(one: str, other: str) -> float:
            known = self._odds[one].get(other)
            return self._questions[one].score(self._questions[other]) if known is None else known

        pairs = ((odds, key, other) for key in loose for other, odds in self._list_candidates(key))
        heap = sorted({(-odds, min(a, b), max(a, b)) for odds, a, b in pairs})
        while heap:
            priority, key, other = heapq.heappop(heap)
            small, large = sorted((self._groups[key], self._groups[other]), key=len)
            if small is large:
                continue
            odds = [score(a, b) for a in small[:_REPRESENTATIVES] for b in large[:_REPRESENTATIVES]]
            mean = sum(max(value, _LOWEST_ODDS) for value in odds) / len(odds)
            if mean <= _choose_threshold(len(small), len(large)) or -math.inf in odds:
                continue
            if mean < -priority:
                heapq.heappush(heap, (-mean, key, other))
            elif not self._has_veto(small, large):
                large += small
                self._groups |= dict.fromkeys(small, large)

    def _has_veto(self, small: list[str], large: list[str]) -> bool:
        vetoed = (o for key in small for o, odds in self._odds[key].items() if odds == -math.inf)
        return any(self._groups[other] is large for other in vetoed)

    def _assign_topics(self) -> None:
        for key, question in self._questions.items():
            if key not in self._topic_leaders:
                leaders = self._topic_index.find_nearest(question.vector, _TOPIC_COSINE, 1)
                self._topic_leaders[key] = leaders[0] if leaders else key
                if not leaders:
                    self._topic_index.add(key, question.vector)


def _choose_threshold(smaller: int, larger: int) -> float:
    return _MIN_TO_MERGE if smaller > 1 else _MIN_TO_JOIN if larger > 1 else _MIN_TO_PAIR
