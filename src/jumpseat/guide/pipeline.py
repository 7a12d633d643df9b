"""The answer pipeline: routing, FAQ matching, retrieval, and then quoting or generation."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from jumpseat.bundle.approved import read_approved
from jumpseat.bundle.changes import read_changes
from jumpseat.bundle.emergencies import read_emergencies
from jumpseat.bundle.index import to_fixed_point
from jumpseat.bundle.manifest import Bundle, Part, PartSeries
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.ranking import read_ranking
from jumpseat.bundle.tuning import AnswerStyle
from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Answer, Evidence, Source, cite_passage, decline
from jumpseat.guide.dialogue.news import summarize_changes
from jumpseat.guide.dialogue.router import Route, Router, Routing, find_router, normalize_utterance
from jumpseat.guide.dialogue.script import Script, ScriptTurn
from jumpseat.guide.faq.matcher import FaqMatcher, cite_approved
from jumpseat.guide.generation.generator import load_generator
from jumpseat.guide.generation.rewording import VerifiedWording, may_reword, verify_draft
from jumpseat.guide.retrieval.query import Query
from jumpseat.guide.retrieval.ranking import may_answer
from jumpseat.guide.retrieval.retriever import RetrievalResult, Retriever
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.guide.vehicle.profile import Profile
from jumpseat.guide.vehicle.vehicle import Vehicle
from jumpseat.text.languages import LANGUAGES

_RIVAL_TOPIC = 0.4  # as a share of the best unit's probability
_MIN_STEPS_TO_OFFER = 3
_SURE_OF_PROCEDURE = 0.65  # a confidence
_HOW_TO = 0.7  # the router's probability above which a step gives way to its procedure
_PARAPHRASE_CONFIDENCE = 0.9  # docs/approved.md has the measurement


@dataclass(frozen=True)
class PipelineResult:
    """What a question gets: a script to read, topics to offer, or neither."""

    answer: Answer  # its origin, confidence and evidence. The conversation adds the words
    script: Script | None = None
    offers: tuple[Unit, ...] = ()


class Pipeline:
    """A bundle's loaded models and index. A lock lets one thread use the models at a time."""

    def __init__(
        self,
        bundle: Bundle,
        threads: int | None,
        kernels: str | None,
        equipment: Iterable[str],
        style: str | None = None,
        profile: Profile | None = None,
    ) -> None:
        self._generator = load_generator(bundle, style, threads, kernels)
        self.language = language = LANGUAGES[bundle.manifest.language]
        embedder = Embedder(bundle.path(Part.EMBEDDER), threads, kernels)
        self.search = HybridSearch.open(bundle, threads, kernels, embedder)
        self.vehicle = vehicle = Vehicle(self.search.units, language, profile, equipment)
        self.news = summarize_changes(vehicle.select_changes(read_changes(bundle)), language.code)
        self.announcement = language.phrases.new_release if self.news else language.phrases.updated
        self.emergencies = vehicle.add_emergency_number(read_emergencies(bundle))
        reranker, fitted = Reranker(bundle.path(Part.RERANKER), threads, kernels), vehicle.equipment
        self.retriever = Retriever(self.search, reranker.score, read_ranking(bundle), fitted)
        router = bundle.path(Part.ROUTER) if bundle.has(Part.ROUTER) else find_router(language.code)
        self._router = Router(load_file(router))
        self._faq = FaqMatcher(read_approved(bundle), embedder, language.code)
        self._pictures = {k: path.name for k, path in bundle.members(PartSeries.PICTURE).items()}
        self._lock = threading.Lock()

        @lru_cache(64)
        def embed(text: str) -> NDArray[np.int16]:
            return to_fixed_point(embedder.embed(text))

        self._embed = embed

    def route(self, text: str) -> Routing:
        """Tells what kind of utterance it is. A maker's approved question is always a question."""
        with self._lock:
            routing = self._router.classify(text, self._embed(normalize_utterance(text)))
        return replace(routing, route=Route.QUESTION) if self._faq.lists(text) else routing

    def match_approved(self, question: str) -> PipelineResult | None:
        with self._lock:
            entry = self._faq.match(question, self._embed(question)) if self._faq else None
        if not entry or not self.vehicle.admits(entry, question):
            return None
        confidence = 1 if self._faq.lists(question) else _PARAPHRASE_CONFIDENCE
        turn = ScriptTurn(entry.answer, sources=tuple(cite_approved(entry)))
        return PipelineResult(
            Answer("", "", False, "approved", confidence=confidence), Script((turn,))
        )

    def answer_query(self, query: Query) -> PipelineResult:
        """Searches the manual, and answers if the confidence is enough."""
        with self._lock:
            retrieval = self.retriever.retrieve(query)
        parameters, confidence = self.retriever.parameters, retrieval.confidence
        evidence = Evidence(retrieval=retrieval)
        topics, units = self._find_topics(retrieval), retrieval.units
        # The wrong one of two procedures would take many turns to notice.
        is_torn = sum(bool(unit.steps) for unit in topics) > 1 and confidence < _SURE_OF_PROCEDURE
        if is_torn or not may_answer(retrieval.features, parameters):
            answer = replace(decline("", ""), confidence=confidence, evidence=evidence)
            offers = topics if confidence >= parameters.offer_above else ()
            return PipelineResult(answer, offers=offers)
        whole = self._find_procedure(units[0], 2) if query.wants_procedure > _HOW_TO else None
        if whole and whole is not query.under_way:
            units = [whole, *(unit for unit in units[1:] if unit.sentence.forbids)]
        wording = self._reword(units[0], query.question)
        origin = AnswerStyle.GENERATED if wording.text else AnswerStyle.QUOTED
        evidence = replace(evidence, failed_check=wording.fault)
        answer = Answer("", "", False, origin.value, confidence=confidence, evidence=evidence)
        return PipelineResult(answer, self.write_script(units, wording.text, query.text))

    def write_script(self, units: Sequence[Unit], wording: str = "", question: str = "") -> Script:
        """A script that tells one step of a procedure leads to the whole of it."""
        script, best = self.vehicle.write_script(units, wording, question), units[0]
        if not script.turns[0].passages:  # it says that the vehicle lacks this
            return script
        return replace(script, leads_to=self._find_procedure(best, _MIN_STEPS_TO_OFFER))

    def find_sequel(self, procedure: Unit) -> Unit | None:
        """Returns the procedure that opens the next subsection, where a long job may go on."""
        section, units = procedure.section, self.search.units
        last = next(at for at in reversed(range(len(units))) if units[at].section is section)
        for unit in self.search.list_units(units[last + 1].section) if units[last + 1 :] else ():
            is_sibling = unit.section.headings[:-1] == section.headings[:-1]
            if (
                unit.steps
                and is_sibling
                and len(section.headings) > 2
                and self.vehicle.applies(unit)
            ):
                return unit
        return None

    def cite(self, passages: Sequence[Passage]) -> list[Source]:
        """Returns one source for each place that the passages come from, with its pictures."""
        found: dict[Source, list[str]] = {}
        for source in (
            each for passage in passages for each in cite_passage(passage, self._pictures)
        ):
            found.setdefault(replace(source, images=[]), []).extend(source.images)
        return [replace(source, images=[*dict.fromkeys(own)]) for source, own in found.items()]

    @staticmethod
    def name_topic(unit: Unit) -> str:
        """A single word, such as "Opening", needs the heading above it."""
        headings = unit.section.headings or (unit.section.file,)
        return ", ".join(headings[-1 if " " in headings[-1] else -2 :])

    def rerank(self, question: str, text: str) -> float:
        """Returns the reranker's logit for how well the text answers the question."""
        with self._lock:
            return self.retriever.rerank(question, text)

    def _find_procedure(self, part: Unit, min_steps: int) -> Unit | None:
        """Returns the procedure that a fact is a step of, or opens."""
        around = (
            unit
            for unit in self.search.list_units(part.section)
            if len(unit.steps) >= min_steps and part.anchor in unit.indices
        )
        return None if part.steps else next(around, None)

    def _find_topics(self, retrieval: RetrievalResult) -> tuple[Unit, ...]:
        """Returns the best unit, and its rival under another heading if there is one."""
        best, *others = retrieval.candidates
        rivals = (
            each.unit
            for each in others
            if each.probability >= _RIVAL_TOPIC * best.probability
            and self.name_topic(each.unit) != self.name_topic(best.unit)
        )
        if not best.unit.section.headings:
            return ()
        return (best.unit, *[rival for rival in rivals if rival.section.headings][:1])

    def _reword(self, unit: Unit, question: str) -> VerifiedWording:
        if not self._generator or not may_reword(unit):
            return VerifiedWording()
        sentence = Passage(unit.section, (unit.anchor,))
        with self._lock:
            return verify_draft(self._generator.reword(sentence, question), sentence.quote)
