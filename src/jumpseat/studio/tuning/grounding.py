"""Finds the manual's text for the pairs that a maker gives, so that every line has its evidence."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.studio.build.likely_questions import EvidenceFinder, LikelyQuestion, to_section_name
from jumpseat.studio.teaching.support import MIN_SUPPORT, find_nearest_sentence, score_support
from jumpseat.studio.tuning.examples import LIKELY, MAX_CELL_LENGTH, Example, assign_splits

log = logging.getLogger(__name__)

_CANDIDATES = 5  # units, for a pair that names no evidence


def ground_pairs(
    given: Sequence[Example], bundle: Bundle, units: list[Unit], threads: int
) -> list[Example]:
    """Gives each pair its passage and evidence, and drops those that no unit supports.

    A line that has a passage already is kept as it is, and gains only the evidence that it lacks.
    """
    language = bundle.manifest.language

    @cache
    def open_finder() -> EvidenceFinder:
        return EvidenceFinder(units, language)

    @cache
    def open_search() -> HybridSearch:
        return HybridSearch.open(
            bundle, threads, None, Embedder(bundle.path(Part.EMBEDDER), threads)
        )

    def find_named(pair: Example) -> list[Unit]:
        if not (text := pair.evidence or pair.passage):
            return []
        found = open_finder().find(LikelyQuestion("", text, pair.file, section=pair.section))
        return [] if found is None else [units[found]]

    kept, placed, dropped = [], [], []
    for pair in given:
        if pair.passage:
            kept.append(pair if pair.evidence else _add_evidence(pair, find_named(pair)))
            continue
        near = find_named(pair) or open_search().top_passages(
            f"{pair.question} {pair.answer}", _CANDIDATES
        )
        scores = [score_support(pair.answer, each, pair.question, language) for each in near]
        if pair.is_refusal or max(scores) >= MIN_SUPPORT:
            placed.append(_place(pair, near[scores.index(max(scores))], language))
        else:
            dropped.append(pair.question)
    if dropped:
        log.warning(
            'Dropped %d of %d pairs that no passage supports, such as "%s". '
            "Give them to `build --approved` instead.",
            *(len(dropped), len(dropped) + len(placed), dropped[0]),
        )
    return kept + assign_splits(placed, units)


def _add_evidence(pair: Example, named: Sequence[Unit]) -> Example:
    if not named:
        return replace(pair, evidence=pair.passage)
    return replace(pair, evidence=named[0].sentence.text, file=named[0].section.file)


def _place(pair: Example, unit: Passage, language: str) -> Example:
    nearest = find_nearest_sentence(pair.evidence or pair.answer, unit, language)
    return replace(
        pair,
        evidence=nearest.text,
        file=unit.section.file,
        passage=Passage(unit.section, unit.indices).search_text[:MAX_CELL_LENGTH],
        section=to_section_name(unit.section),
        kind=pair.kind if pair.kind == LIKELY else "pair",
        split="train",
    )
