"""The answer pipeline: FAQ matching, then retrieval, then quoting or generation."""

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
from jumpseat.guide.generation.generator import Author, load_generator
from jumpseat.guide.generation.rewording import may_shorten, shorten_passage, verify_draft
from jumpseat.guide.retrieval.retriever import RetrievalResult, Retriever
from jumpseat.guide.retrieval.search import Search
from jumpseat.guide.retrieval.weights import weights_for
from jumpseat.text.languages import LANGUAGES


class Pipeline:
    """A bundle's loaded models and index, which answer self-contained questions.

    It is thread-safe: a lock lets one thread use the models at a time.
    """

    def __init__(
        self,
        bundle: Bundle,
        threads: int | None,
        kernels: str | None,
        equipment: Iterable[str],
        style: str | None = None,
    ) -> None:
        self._generator = load_generator(bundle, style, threads, kernels)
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
        self._retriever = Retriever(self._search, reranker.score, weights, self._equipment)
        self._faq = ApprovedAnswers(read_approved(bundle), embedder, language)
        self._lock = threading.Lock()

    def look_up(self, question: str, approved: bool = True) -> Answer:
        """Returns an approved answer, one from the manual, or a declined one.

        With `approved` false, the approved answers are skipped.
        """
        with self._lock:
            entry = approved and self._faq.match(question, self._search.embed(question))
            if entry:
                return Answer(question, entry.answer, False, "approved", sources_of(entry))
            retrieval = self._retriever.retrieve(question)
        if not retrieval.passages:
            return declined(question, self.phrases.not_in_manual, retrieval)
        if self._generator and may_shorten(retrieval):
            return self._generate(question, retrieval, self._generator)
        return self.quoted(question, *retrieval.passages, retrieval=retrieval)

    def _generate(self, question: str, retrieval: RetrievalResult, generator: Author) -> Answer:
        """Shortens the best passage and rewords its best sentence, if the verifier accepts that."""

        def rerank(sentence: Passage) -> float:
            known = retrieval.logits.get(sentence.titled)
            return self.rerank(retrieval.wording, sentence.titled) if known is None else known

        best = retrieval.candidates[0]
        passage = shorten_passage(
            best.passage, best.point, rerank, self.passages_of(best.passage.section)
        )
        with self._lock:
            wording = verify_draft(generator.answer(best.point, question), best.point, passage)
        answer = self.quoted(question, passage, retrieval=retrieval)
        if not wording.text:
            return replace(answer, evidence=replace(answer.evidence, failed_check=wording.fault))
        text = self._equipment.add_applicability(passage, self.phrases, wording.text)
        return replace(answer, answer=text, origin=Style.GENERATED.value)

    def quoted(
        self, question: str, *passages: Passage, retrieval: RetrievalResult | None = None
    ) -> Answer:
        """Returns an answer that quotes the passages and cites their sources."""
        text = " ".join(
            self._equipment.add_applicability(passage, self.phrases) for passage in passages
        )
        sources = dict.fromkeys(source for passage in passages for source in sources_in(passage))
        evidence = Evidence(passages, retrieval)
        return Answer(question, text, declined=False, sources=list(sources), evidence=evidence)

    def rerank(self, question: str, text: str) -> float:
        """Returns the reranker's logit for how well the text answers the question."""
        with self._lock:
            return self._retriever.rerank(question, text)

    def passages_of(self, section: Section) -> list[Passage]:
        return [passage for passage in self._passages if passage.section is section]

    def similarity(self, one: str, other: str) -> float:
        """Returns the cosine similarity of two texts' embeddings."""
        with self._lock:
            return self._search.similarity(one, other)
