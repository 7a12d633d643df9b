"""A bundle, loaded: what one whole question gets, from the approved answers or the manual."""

import threading
from collections.abc import Iterable
from dataclasses import replace

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.changes import read_changes
from jumpseat.bundle.index import Index
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage, Section, read_passages
from jumpseat.bundle.tuning import Style
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Answer, Evidence, declined, sources_in
from jumpseat.guide.dialogue.news import whats_new
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.faq.matcher import ApprovedAnswers, sources_of
from jumpseat.guide.generation.generator import Author, author_for
from jumpseat.guide.generation.rewording import checked, may_shorten, shortened
from jumpseat.guide.retrieval.retriever import Finder, Finding
from jumpseat.guide.retrieval.search import Search
from jumpseat.guide.retrieval.weights import weights_for
from jumpseat.text.languages import LANGUAGES


class Pipeline:
    """Any thread may look up; questions take turns."""

    def __init__(
        self,
        bundle: Bundle,
        threads: int | None,
        kernels: str | None,
        equipment: Iterable[str],
        style: str | None = None,
    ) -> None:
        self._author = author_for(bundle, style, threads, kernels)
        language = bundle.manifest.language
        self.phrases = LANGUAGES[language].phrases
        self.news = whats_new(read_changes(bundle), language)
        self.announcement = self.phrases.new_release if self.news else self.phrases.updated
        self._passages = read_passages(bundle.path(Part.PASSAGES))
        self._equipment = Equipment(equipment)
        embedder = Embedder(bundle.path(Part.EMBEDDER), threads, kernels)
        reranker = Reranker(bundle.path(Part.RERANKER), threads, kernels)
        index = Index.read(bundle.path(Part.INDEX))
        weights = weights_for(language, index.of_passages)
        self._search = Search(self._passages, index, embedder, language)
        self._finder = Finder(self._search, reranker.score, weights, self._equipment)
        self._approved = ApprovedAnswers(read_approved(bundle), embedder, language)
        self._turn = threading.Lock()

    def look_up(self, question: str, approved: bool = True) -> Answer:
        with self._turn:
            entry = approved and self._approved.match(question, self._search.vector(question))
            if entry:
                return Answer(question, entry.answer, False, "approved", sources_of(entry))
            finding = self._finder.find(question)
        if not finding.passages:
            return declined(question, self.phrases.not_in_manual, finding)
        if self._author and may_shorten(finding):
            return self._generated(question, finding, self._author)
        return self.quoted(question, *finding.passages, finding=finding)

    def _generated(self, question: str, finding: Finding, author: Author) -> Answer:
        def read(sentence: Passage) -> float:
            known = finding.logits.get(sentence.titled)
            return self.relevance(finding.wording, sentence.titled) if known is None else known

        best = finding.candidates[0]
        passage = shortened(best.passage, best.point, read, self.passages_of(best.passage.section))
        with self._turn:
            wording = checked(author.answer(best.point, question), best.point, passage)
        answer = self.quoted(question, passage, finding=finding)
        if not wording.text:
            return replace(answer, evidence=replace(answer.evidence, failed_check=wording.fault))
        text = self._equipment.worded(passage, self.phrases, wording.text)
        return replace(answer, answer=text, origin=Style.GENERATED.value)

    def quoted(self, question: str, *passages: Passage, finding: Finding | None = None) -> Answer:
        text = " ".join(self._equipment.worded(passage, self.phrases) for passage in passages)
        sources = dict.fromkeys(source for passage in passages for source in sources_in(passage))
        evidence = Evidence(passages, finding)
        return Answer(question, text, declined=False, sources=list(sources), evidence=evidence)

    def relevance(self, question: str, text: str) -> float:
        """The reranker's logit."""
        with self._turn:
            return self._finder.rerank(question, text)

    def passages_of(self, section: Section) -> list[Passage]:
        return [passage for passage in self._passages if passage.section is section]

    def likeness(self, one: str, other: str) -> float:
        with self._turn:
            return self._search.likeness(one, other)
