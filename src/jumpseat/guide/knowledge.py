"""A bundle, loaded: what one whole question gets, from the approved answers or the manual."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.changes import read_changes
from jumpseat.bundle.index import Index, fixed_point
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage, Section, read_passages
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Answer, declined, sources_in
from jumpseat.guide.approved import ApprovedAnswers, sources_of
from jumpseat.guide.choice import CANDIDATES, Candidate, choose
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.news import whats_new
from jumpseat.guide.phrases import PHRASES
from jumpseat.guide.search import Search, apart


@dataclass(frozen=True)
class Found:
    answer: Answer
    passage: Passage | None = None
    candidates: list[Candidate] = field(default_factory=list)


class Knowledge:
    """Any thread may look up; questions take turns."""

    def __init__(
        self, bundle: Bundle, threads: int | None, kernels: str | None, equipment: Iterable[str]
    ) -> None:
        language = bundle.manifest.language
        self.phrases = PHRASES[language]
        self.news = whats_new(read_changes(bundle), language)
        self._passages = read_passages(bundle.path(Part.PASSAGES))
        self._equipment = Equipment(equipment)
        self._embedder = Embedder(bundle.path(Part.EMBEDDER), threads, kernels)
        self._reranker = Reranker(bundle.path(Part.RERANKER), threads, kernels)
        self._search = Search(self._passages, Index.read(bundle.path(Part.INDEX)), self._embedder, language)
        self._approved = ApprovedAnswers(read_approved(bundle), self._embedder, language)
        self._turn = threading.Lock()

    def look_up(self, question: str, approved: bool = True) -> Found:
        with self._turn:
            entry = approved and self._approved.match(question, self._vector(question))
            if entry:
                return Found(Answer(question, entry.answer, False, "approved", sources_of(entry)))
            nears = apart(self._search.near(question))[:CANDIDATES]
            candidates = [Candidate(n.passage, n.nearness, self._reranker.score(question, n.passage.titled)) for n in nears]
        passage = choose(candidates, lambda passage: 0.0)
        if not passage:
            return Found(declined(question, self.phrases.not_in_manual))
        return Found(self.quoted(question, passage), passage)

    def quoted(self, question: str, passage: Passage) -> Answer:
        text = self._equipment.worded(passage, self.phrases)
        return Answer(question, text, declined=False, sources=sources_in(passage))

    def passages_of(self, section: Section) -> list[Passage]:
        return [passage for passage in self._passages if passage.section is section]

    def likeness(self, one: str, other: str) -> int:
        with self._turn:
            return int(self._vector(one).astype(np.int64) @ self._vector(other))

    def _vector(self, text: str) -> NDArray[np.int16]:
        return fixed_point(self._embedder.embed(text))
