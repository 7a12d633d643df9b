"""Changes a bundle's approved answers without the manual. Every other part stays as it is."""

from collections.abc import Collection, Mapping
from importlib.util import find_spec
from pathlib import Path

from jumpseat.bundle.approved import (
    ApprovedAnswer,
    list_speakable_answers,
    read_approved,
    write_approved,
)
from jumpseat.bundle.manifest import Bundle, Part, PartSeries
from jumpseat.bundle.staging import restage_bundle
from jumpseat.engine.cpus import default_threads
from jumpseat.engine.encoders import Embedder
from jumpseat.errors import JumpseatError
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.progress import Progress, Stages, ignore_progress
from jumpseat.studio.build.speech import VoiceFiles, prerecord_audio
from jumpseat.studio.faq.approved import build_approved_answers
from jumpseat.studio.faq.grounding import find_number_conflict
from jumpseat.studio.faq.table import MAX_ANSWERS, ApprovedPair
from jumpseat.studio.spreadsheets.records import normalize_text
from jumpseat.text.languages import LANGUAGES


def amend_bundle(
    source: Path,
    target: Path,
    answers: Mapping[str, str],
    retired: Collection[str] = (),
    threads: int | None = None,
    stages: Stages = ignore_progress,
) -> list[str]:
    """Writes a copy of a bundle with `answers` added and the `retired` questions removed.

    A new answer replaces any to the same question. Returns a warning for each new answer whose
    numbers conflict with the manual.
    """
    bundle, threads = Bundle(source), threads or default_threads()
    before = read_approved(bundle)
    replaced = set(map(normalize_text, (*answers, *retired)))
    entries = [entry for entry in before if normalize_text(entry.question) not in replaced]
    if len(entries) + len(answers) > MAX_ANSWERS:
        raise JumpseatError(f"A bundle holds {MAX_ANSWERS:,} approved answers. Withdraw some.")
    added = _build_entries(bundle, answers, threads, stages("Finding what the answers rest on"))
    entries += added
    with restage_bundle(bundle, target) as stage:
        for key in bundle.members(PartSeries.APPROVED):
            (stage / PartSeries.APPROVED.member(key)).unlink()
        write_approved(stage, entries)
        if bundle.has(Part.VOICE) and find_spec("piper"):
            _update_audio(bundle, stage, before, entries, threads, stages("Recording the answers"))
    return [
        f"The answer to “{entry.question}” {conflict}."
        for entry in added
        if (conflict := find_number_conflict(entry.answer, entry.grounds))
    ]


def _build_entries(
    bundle: Bundle, answers: Mapping[str, str], threads: int, progress: Progress
) -> list[ApprovedAnswer]:
    language, embedder = bundle.manifest.language, Embedder(bundle.path(Part.EMBEDDER), threads)
    search = HybridSearch.open(bundle, threads, None, embedder).top_passages
    pairs = [ApprovedPair(question, answer) for question, answer in answers.items()]
    return build_approved_answers(pairs, [], None, embedder, search, language, progress)


def _update_audio(
    bundle: Bundle,
    stage: Path,
    before: list[ApprovedAnswer],
    after: list[ApprovedAnswer],
    threads: int,
    progress: Progress,
) -> None:
    """Deletes the recordings of answers that are gone, and records the new ones."""
    from jumpseat.voice.tts.prerecorded import to_recording_key
    from jumpseat.voice.tts.synthesis import PiperVoice

    recorded, wanted = bundle.members(PartSeries.SPEECH), set(list_speakable_answers(after))
    for text in (
        {*list_speakable_answers(before)}
        - wanted
        - {*LANGUAGES[bundle.manifest.language].phrases.fixed()}
    ):
        (stage / PartSeries.SPEECH.member(to_recording_key(text))).unlink(missing_ok=True)
    if new := {
        text
        for text in wanted - {*list_speakable_answers(before)}
        if to_recording_key(text) not in recorded
    }:
        model, settings = bundle.path(Part.VOICE), bundle.path(Part.VOICE_SETTINGS)
        voice = VoiceFiles("", model, settings, PiperVoice(model, settings, threads=1))
        prerecord_audio(stage, voice, new, threads, progress)
