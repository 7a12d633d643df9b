"""Clusters questions by their embeddings: tightly into paraphrases, and loosely into topics.

This is leader clustering. Each question is embedded once, and joins the nearest cluster's leader if
that is near enough, or else leads a new cluster. The most frequent come first, so they lead.
Nothing here is written to disk.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from jumpseat.fleet.review.backend import QuestionEmbedder

_QUESTION_COSINE, _TOPIC_COSINE = 0.6, 0.5  # cosines
_MAX_CANDIDATES = 3

Vector = NDArray[np.float32]


@dataclass
class _LeaderClusters:
    """Clusters at one cosine threshold. `leader_of` maps each question's key to its leader's."""

    min_cosine: float
    leader_of: dict[str, str] = field(default_factory=dict)
    _leaders: list[str] = field(default_factory=list)
    _vectors: Vector = field(default_factory=lambda: np.zeros((0, 0), np.float32))

    def add(self, key: str, vector: Vector, accepts: Callable[[str], bool]) -> None:
        """Assigns `key` to the nearest leader that `accepts` allows, or makes it a leader."""
        count = len(self._leaders)
        if count == len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * count + 64, len(vector)))
        cosines = self._vectors[:count] @ vector
        near = sorted(np.flatnonzero(cosines >= self.min_cosine), key=lambda at: -cosines[at])
        candidates = (self._leaders[at] for at in near[:_MAX_CANDIDATES])
        self.leader_of[key] = next(filter(accepts, candidates), key)
        if self.leader_of[key] == key:
            self._vectors[count] = vector
            self._leaders.append(key)

    def retain(self, keys: Mapping[str, object]) -> None:
        """Drops all but `keys`. Members of a dropped leader's cluster must be added again."""
        stays = [at for at, leader in enumerate(self._leaders) if leader in keys]
        if len(stays) < len(self._leaders):
            self._leaders, self._vectors = [self._leaders[at] for at in stays], self._vectors[stays]
        self.leader_of = {k: to for k, to in self.leader_of.items() if k in keys and to in keys}


class QuestionClusterer:
    """Keeps the paraphrase and topic clusters current. One thread updates, and any may read."""

    def __init__(self, embedder: QuestionEmbedder) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vector] = {}
        self.questions, self.topics = (
            _LeaderClusters(_QUESTION_COSINE),
            _LeaderClusters(_TOPIC_COSINE),
        )

    def update(self, questions: Mapping[str, str]) -> Iterator[int]:
        """Forgets all but these questions, and assigns the new ones. Yields how many are left."""
        self._vectors = {key: vector for key, vector in self._vectors.items() if key in questions}
        self.questions.retain(questions)
        self.topics.retain(questions)
        assigned = self.questions.leader_of.keys() & self.topics.leader_of.keys()
        new = [key for key in questions if key not in assigned]
        for done, key in enumerate(new, 1):
            self._assign(key, questions)
            yield len(new) - done

    def list_question_leaders(self) -> dict[str, str]:
        return dict(self.questions.leader_of)

    def list_topic_leaders(self) -> dict[str, str]:
        return dict(self.topics.leader_of)

    def _assign(self, key: str, questions: Mapping[str, str]) -> None:
        def agrees(leader: str) -> bool:
            return self._embedder.may_agree(questions[key], questions[leader])

        if key not in self._vectors:
            self._vectors[key] = self._embedder.embed(questions[key])
        if key not in self.questions.leader_of:
            self.questions.add(key, self._vectors[key], agrees)
        if key not in self.topics.leader_of:
            self.topics.add(key, self._vectors[key], lambda _: True)
