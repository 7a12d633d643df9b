"""Changes a bundle's approved answers without the manual. Every other part stays as it is."""

from collections.abc import Collection, Mapping
from importlib.util import find_spec
from pathlib import Path

from jumpseat.bundle.approved import Approved, read_approved, speakable, write_approved
from jumpseat.bundle.index import Index
from jumpseat.bundle.manifest import Bundle, Part, Series
from jumpseat.bundle.staging import restaging
from jumpseat.bundle.text import read_passages
from jumpseat.engine.cpus import default_threads
from jumpseat.engine.encoders import Embedder
from jumpseat.errors import JumpseatError
from jumpseat.guide.retrieval.search import Search
from jumpseat.progress import Progress, Stages, silent
from jumpseat.studio.build.speech import VoiceFiles, prerecord_audio
from jumpseat.studio.faq.approved import MAX_ANSWERS, ApprovedPair, build_approved_answers
from jumpseat.studio.faq.grounding import find_number_conflict
from jumpseat.studio.spreadsheets.records import normalize_text
from jumpseat.text.languages import LANGUAGES


def amend_bundle(
    source: Path,
    target: Path,
    answers: Mapping[str, str],
    retired: Collection[str] = (),
    threads: int | None = None,
    stages: Stages = silent,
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
    with restaging(bundle, target) as stage:
        for key in bundle.members(Series.APPROVED):
            (stage / Series.APPROVED.member(key)).unlink()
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
) -> list[Approved]:
    language, embedder = bundle.manifest.language, Embedder(bundle.path(Part.EMBEDDER), threads)
    passages, index = read_passages(bundle.path(Part.PASSAGES)), Index.read(bundle.path(Part.INDEX))
    search = Search(passages, index, embedder, language).passages
    pairs = [ApprovedPair(question, answer) for question, answer in answers.items()]
    return build_approved_answers(pairs, [], None, embedder, search, language, progress)


def _update_audio(
    bundle: Bundle,
    stage: Path,
    before: list[Approved],
    after: list[Approved],
    threads: int,
    progress: Progress,
) -> None:
    """Deletes the recordings of answers that are gone, and records the new ones."""
    from jumpseat.voice.tts.prerecorded import key_of
    from jumpseat.voice.tts.synthesis import PiperVoice

    recorded, wanted = bundle.members(Series.SPEECH), set(speakable(after))
    for text in (
        {*speakable(before)} - wanted - {*LANGUAGES[bundle.manifest.language].phrases.fixed()}
    ):
        (stage / Series.SPEECH.member(key_of(text))).unlink(missing_ok=True)
    if new := {text for text in wanted - {*speakable(before)} if key_of(text) not in recorded}:
        model, settings = bundle.path(Part.VOICE), bundle.path(Part.VOICE_SETTINGS)
        voice = VoiceFiles("", model, settings, PiperVoice(model, settings, threads=1))
        prerecord_audio(stage, voice, new, threads, progress)
