"""The answer pipeline: FAQ matching, then retrieval, then quoting or generation."""

import threading
from collections.abc import Iterable
from dataclasses import replace

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.changes import read_changes
from jumpseat.bundle.index import SearchIndex
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage, Section, read_passages
from jumpseat.bundle.tuning import AnswerStyle
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Answer, Evidence, cite_passage, decline
from jumpseat.guide.dialogue.news import summarize_changes
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.faq.matcher import FaqMatcher, cite_approved
from jumpseat.guide.generation.generator import AnswerGenerator, load_generator
from jumpseat.guide.generation.rewording import may_shorten, shorten_passage, verify_draft
from jumpseat.guide.retrieval.retriever import RetrievalResult, Retriever
from jumpseat.guide.retrieval.search import HybridSearch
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
        self.news = summarize_changes(read_changes(bundle), language)
        self.announcement = self.phrases.new_release if self.news else self.phrases.updated
        self._passages = read_passages(bundle.path(Part.PASSAGES))
        self._equipment = Equipment(equipment)
        embedder = Embedder(bundle.path(Part.EMBEDDER), threads, kernels)
        reranker = Reranker(bundle.path(Part.RERANKER), threads, kernels)
        index = SearchIndex.read(bundle.path(Part.INDEX))
        weights = weights_for(language, index.of_passages)
        self._search = HybridSearch(self._passages, index, embedder, language)
        self._retriever = Retriever(self._search, reranker.score, weights, self._equipment)
        self._faq = FaqMatcher(read_approved(bundle), embedder, language)
        self._lock = threading.Lock()

    def answer_question(self, question: str, approved: bool = True) -> Answer:
        """Returns an approved answer, one from the manual, or a declined one.

        With `approved` false, the approved answers are skipped.
        """
        with self._lock:
            entry = approved and self._faq.match(question, self._search.embed(question))
            if entry:
                return Answer(question, entry.answer, False, "approved", cite_approved(entry))
            retrieval = self._retriever.retrieve(question)
        if not retrieval.passages:
            return decline(question, self.phrases.not_in_manual, retrieval)
        if self._generator and may_shorten(retrieval):
            return self._generate(question, retrieval, self._generator)
        return self.quote_passages(question, *retrieval.passages, retrieval=retrieval)

    def _generate(
        self, question: str, retrieval: RetrievalResult, generator: AnswerGenerator
    ) -> Answer:
        """Shortens the best passage and rewords its best sentence, if the verifier accepts that."""

        def rerank(sentence: Passage) -> float:
            known = retrieval.logits.get(sentence.search_text)
            return self.rerank(retrieval.query, sentence.search_text) if known is None else known

        best = retrieval.candidates[0]
        passage = shorten_passage(
            best.passage, best.best_sentence, rerank, self.passages_of(best.passage.section)
        )
        with self._lock:
            wording = verify_draft(
                generator.reword(best.best_sentence, question), best.best_sentence, passage
            )
        answer = self.quote_passages(question, passage, retrieval=retrieval)
        if not wording.text:
            return replace(answer, evidence=replace(answer.evidence, failed_check=wording.fault))
        text = self._equipment.add_applicability(passage, self.phrases, wording.text)
        return replace(answer, answer=text, origin=AnswerStyle.GENERATED.value)

    def quote_passages(
        self, question: str, *passages: Passage, retrieval: RetrievalResult | None = None
    ) -> Answer:
        """Returns an answer that quotes the passages and cites their sources."""
        text = " ".join(
            self._equipment.add_applicability(passage, self.phrases) for passage in passages
        )
        sources = dict.fromkeys(source for passage in passages for source in cite_passage(passage))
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
