"""The build pipeline, which turns a manual into a bundle."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jumpseat.bundle.approved import list_speakable_answers, write_approved
from jumpseat.bundle.changes import write_changes
from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.bundle.passages import Passage, write_passages
from jumpseat.bundle.staging import stage_bundle
from jumpseat.engine.cpus import default_threads
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.model import Model
from jumpseat.errors import JumpseatError
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.manual import read_manual
from jumpseat.models.defaults import LANGUAGE_MODEL, RECOGNISER, default_embedder, default_reranker
from jumpseat.models.source import as_gguf
from jumpseat.progress import Progress, Stages, ignore_progress
from jumpseat.quantize.request import QuantizeRequest
from jumpseat.studio.build.indexing import make_index
from jumpseat.studio.build.language_model import quantize_for_manual
from jumpseat.studio.build.passages import chunk_section
from jumpseat.studio.build.reranker import write_adapted_reranker
from jumpseat.studio.build.speech import find_voice, write_speech
from jumpseat.studio.editions.changes import list_changes, read_edition
from jumpseat.studio.editions.diff import diff_editions
from jumpseat.studio.faq.approved import build_approved_answers
from jumpseat.studio.faq.table import read_pairs
from jumpseat.text.languages import LANGUAGES, language_named

log = logging.getLogger(__name__)

SAMPLE_MANUAL = Path(__file__).parents[1] / "sample" / "manual.md"
MAX_PASSAGES = 400_000  # about 10,000 pages


@dataclass(frozen=True)
class BuildSummary:
    """What a build wrote, as counts of passages, approved answers, held answers and changes."""

    passages: int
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
) -> BuildSummary:
    """Builds a bundle in `target` from the files of one manual.

    `stored`, `method` and `tokens` say how to quantize the language model. Whatever can fail is
    tried before indexing, the one long step that is not cached.
    """
    model, threads = model or LANGUAGE_MODEL, threads or default_threads()
    language = language_named(language).code
    quantizes = stored or method or tokens
    request = QuantizeRequest(stored, method, tokens=tokens, threads=threads) if quantizes else None
    pairs = read_pairs(approved, variant) if approved else None
    edition = read_edition(previous, language) if previous else None
    if previous and Part.TUNING in read_manifest(previous).files:
        log.warning(
            "%s is tuned, and the new edition is not. To carry the tuning over, run: "
            "jumpseat tune %s -o TUNED --adapter %s",
            *(previous, target, previous),
        )
    other_models = {
        Part.EMBEDDER: default_embedder(language),
        Part.RERANKER: default_reranker(language),
        Part.RECOGNISER: RECOGNISER,
    }
    origins = {part.value: name for part, name in other_models.items()}
    origins[Part.LANGUAGE_MODEL] = Path(model).resolve().name if Path(model).exists() else model

    product = product or (read_manifest(previous).product if previous else "")
    with stage_bundle(target, language, origins, product=product) as stage:
        passages = _read_and_chunk(manuals, stages("Reading the manual"))
        write_passages(stage / Part.PASSAGES, passages)
        model_file = (
            quantize_for_manual(model, request, passages, stages)
            if request
            else as_gguf(model, "q4_0", stages)
        )
        files = {Part.LANGUAGE_MODEL: model_file}
        Model(model_file, threads).session(1).feed([0])  # proves that it runs
        if voice_files := find_voice(language, voice):
            origins[Part.VOICE] = voice_files.origin
        if language == "en":
            write_adapted_reranker(other_models.pop(Part.RERANKER), stage / Part.RERANKER, stages)
            origins[Part.RERANKER] += ", adapted"
        files |= {part: as_gguf(name, "q8_0", stages) for part, name in other_models.items()}
        for part, path in files.items():
            shutil.copyfile(path, stage / part)

        index = make_index(
            passages, files[Part.EMBEDDER], language, threads, stages("Indexing passages")
        )
        index.write(stage / Part.INDEX)

        comparison = diff_editions(edition.passages, passages, language) if edition else None
        changes = list_changes(comparison) if comparison else []
        if changes:
            write_changes(stage, changes)
        answers = []
        if pairs or (pairs is None and edition and edition.approved):
            embedder = Embedder(files[Part.EMBEDDER], threads)
            answers = build_approved_answers(
                pairs,
                edition.approved if edition else [],
                comparison,
                embedder,
                HybridSearch(passages, index, embedder, language).top_passages,
                language,
                stages("Finding what approved answers rest on"),
            )
            write_approved(stage, answers)
        texts = [*LANGUAGES[language].phrases.fixed(), *list_speakable_answers(answers)]
        recording = stages("Recording ready-made speech")
        write_speech(stage, voice_files, passages, texts, language, threads, recording)
    held = sum(bool(answer.held) for answer in answers)
    return BuildSummary(len(passages), len(answers), held, len(changes) if edition else None)


def _read_and_chunk(manuals: Sequence[Path], progress: Progress) -> list[Passage]:
    manual = read_manual(manuals, lambda done, total: progress(100 * done // max(total, 1), 100))
    for problem in manual.problems:
        log.warning("Not read: %s", problem)
    passages = [passage for section in manual.sections for passage in chunk_section(section)]
    if not 0 < len(passages) <= MAX_PASSAGES:
        raise JumpseatError(
            f"The manual has {len(passages):,} passages; a bundle holds 1 to {MAX_PASSAGES:,}."
        )
    return passages
