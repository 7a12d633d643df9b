"""The build pipeline, which turns a manual into a bundle."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jumpseat.bundle.approved import list_speakable_answers, write_approved
from jumpseat.bundle.changes import write_changes
from jumpseat.bundle.emergencies import write_emergencies
from jumpseat.bundle.manifest import Part, PartSeries, read_manifest
from jumpseat.bundle.passages import Section, join_sentences
from jumpseat.bundle.pictures import PictureCaption, write_captions
from jumpseat.bundle.ranking import RankingParameters
from jumpseat.bundle.staging import stage_bundle
from jumpseat.bundle.units.compiler import compile_units
from jumpseat.bundle.units.storage import write_units
from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.cpus import default_threads
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.model import Model
from jumpseat.errors import JumpseatError
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.manual import read_manual
from jumpseat.models.defaults import LANGUAGE_MODEL, RECOGNISER
from jumpseat.models.source import as_gguf, name_origin
from jumpseat.progress import Progress, Stages, ignore_progress
from jumpseat.quantize.request import QuantizeRequest
from jumpseat.studio.build.emergency_texts import read_emergency_texts
from jumpseat.studio.build.encoders import write_encoders
from jumpseat.studio.build.indexing import make_index
from jumpseat.studio.build.language_model import quantize_for_manual
from jumpseat.studio.build.likely_questions import (
    attach_questions,
    list_likely_questions,
    read_likely_questions,
)
from jumpseat.studio.build.sections import make_section, to_picture_key
from jumpseat.studio.build.speech import find_voice, write_speech
from jumpseat.studio.editions.changes import list_changes, read_edition
from jumpseat.studio.editions.diff import diff_editions
from jumpseat.studio.faq.approved import build_approved_answers
from jumpseat.studio.faq.table import read_pairs
from jumpseat.text.languages import LANGUAGES, language_named

log = logging.getLogger(__name__)

SAMPLE_MANUAL = Path(__file__).parents[1] / "sample" / "manual.md"
MAX_UNITS = 400_000  # about 10,000 pages


@dataclass(frozen=True)
class BuildSummary:
    """What a build wrote, as counts."""

    units: int
    pictures: int
    questions: int  # likely ones
    approved: int
    held: int
    changes: int | None  # None with no previous edition


def build_bundle(
    manuals: Sequence[Path],
    target: Path,
    model: str | None = None,
    threads: int | None = None,
    stages: Stages = ignore_progress,
    *,
    stored: str | None = None,
    method: str | None = None,
    tokens: int | None = None,
    language: str = "en",
    approved: Path | None = None,
    previous: Path | None = None,
    voice: str | None = None,
    product: str | None = None,
    variant: str | None = None,
    pairs: Path | None = None,
    emergencies: Path | None = None,
    embedder: str | None = None,
    reranker: str | None = None,
) -> BuildSummary:
    """Builds a bundle in `target` from the files of one manual.

    `stored`, `method` and `tokens` say how to quantize the language model. Whatever can fail is
    tried before indexing, the one long step that is not cached.
    """
    model, threads = model or LANGUAGE_MODEL, threads or default_threads()
    language = language_named(language).code
    quantizes = stored or method or tokens
    request = QuantizeRequest(stored, method, tokens=tokens, threads=threads) if quantizes else None
    approved_pairs = read_pairs(approved, variant) if approved else None
    edition = read_edition(previous, language) if previous else None
    if previous and Part.TUNING in read_manifest(previous).files:
        log.warning(
            "%s is tuned, and the new edition is not. To carry the tuning over, run: "
            "jumpseat tune %s -o TUNED --adapter %s",
            *(previous, target, previous),
        )
    likely = read_likely_questions(pairs) if pairs else None
    if likely is None and edition:
        likely = list_likely_questions(edition.units)
    own_texts = read_emergency_texts(emergencies) if emergencies else {}
    earlier_texts = edition.emergencies if edition else LANGUAGES[language].list_emergency_texts()
    emergency_texts = earlier_texts | own_texts
    origins = {Part.LANGUAGE_MODEL.value: name_origin(model), Part.RECOGNISER.value: RECOGNISER}

    product = product or (read_manifest(previous).product if previous else "")
    with stage_bundle(target, language, origins, product=product) as stage:
        sections, pictures = _read_sections(manuals, stage, stages("Reading the manual"))
        units = _compile(sections, language)
        units = attach_questions(units, likely, language) if likely else units
        write_units(stage / Part.PASSAGES, sections, units)
        write_emergencies(stage / Part.EMERGENCIES, emergency_texts)
        model_file = (
            quantize_for_manual(model, request, units, stages)
            if request
            else as_gguf(model, "q4_0", stages)
        )
        Model(model_file, threads).session(1).feed([0])  # proves that it runs
        if voice_files := find_voice(language, voice):
            origins[Part.VOICE] = voice_files.origin
        origins.update(write_encoders(stage, language, embedder, reranker, stages))
        shutil.copyfile(model_file, stage / Part.LANGUAGE_MODEL)
        shutil.copyfile(as_gguf(RECOGNISER, "q8_0", stages), stage / Part.RECOGNISER)

        searcher = stage / (
            Part.SEARCH_EMBEDDER if Part.SEARCH_EMBEDDER in origins else Part.EMBEDDER
        )
        index = make_index(units, searcher, language, threads, stages("Indexing the manual"))
        index.write(stage / Part.INDEX)

        comparison = diff_editions(edition.units, units, language) if edition else None
        changes = list_changes(comparison) if comparison else []
        if changes:
            write_changes(stage, changes)
        answers = []
        if approved_pairs or (approved_pairs is None and edition and edition.approved):
            blend = RankingParameters.read(stage / Part.RANKING).bm25_per_cosine
            search = HybridSearch(units, index, Embedder(searcher, threads), language, blend)
            answers = build_approved_answers(
                approved_pairs,
                edition.approved if edition else [],
                comparison,
                Embedder(stage / Part.EMBEDDER, threads),
                search.top_passages,
                language,
                stages("Finding what approved answers rest on"),
            )
            write_approved(stage, answers)
        phrases = LANGUAGES[language].phrases
        texts = [*phrases.fixed(), *list_speakable_answers(answers), *emergency_texts.values()]
        texts += [join_sentences([t, phrases.say_next_when_safe]) for t in emergency_texts.values()]
        recording = stages("Recording ready-made speech")
        write_speech(stage, voice_files, units, texts, language, threads, recording)
    held = sum(bool(answer.held) for answer in answers)
    questions = len({question for unit in units for question in unit.questions})
    return BuildSummary(
        len(units), pictures, questions, len(answers), held, len(changes) if edition else None
    )


def _read_sections(
    manuals: Sequence[Path], stage: Path, progress: Progress
) -> tuple[list[Section], int]:
    """Writes the manual's pictures, and returns its sections and the number of pictures."""
    manual = read_manual(manuals, lambda done, total: progress(100 * done // max(total, 1), 100))
    for problem in manual.problems:
        log.warning("Not read: %s", problem)
    blocks = (block for section in manual.sections for block in section.blocks)
    pictures = {to_picture_key(each): each for block in blocks for each in block.pictures}
    for key, picture in pictures.items():
        (stage / PartSeries.PICTURE.member(key)).write_bytes(picture.webp)
    if pictures:
        captions = [PictureCaption(key, p.caption, list(p.legend)) for key, p in pictures.items()]
        write_captions(stage / Part.CAPTIONS, captions)
    return list(map(make_section, manual.sections)), len(pictures)


def _compile(sections: list[Section], language: str) -> list[Unit]:
    units = compile_units(sections, language)
    if not 0 < len(units) <= MAX_UNITS:
        raise JumpseatError(
            f"The manual has {len(units):,} answer units; a bundle holds 1 to {MAX_UNITS:,}."
        )
    return units
