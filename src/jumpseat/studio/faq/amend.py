"""A bundle with other approved answers. It needs no manual, and every other part stays as it is."""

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
from jumpseat.studio.build.speech import VoiceFiles, write_audio
from jumpseat.studio.faq.approved import MAX_ANSWERS, Pair, approve
from jumpseat.studio.faq.grounding import conflict
from jumpseat.studio.spreadsheets.records import comparable
from jumpseat.text.languages import LANGUAGES


def amend_bundle(
    source: Path,
    target: Path,
    answers: Mapping[str, str],
    retired: Collection[str] = (),
    threads: int | None = None,
    stages: Stages = silent,
) -> list[str]:
    """`answers` replace any to the same questions. Returns where the manual says otherwise."""
    bundle, threads = Bundle(source), threads or default_threads()
    before = read_approved(bundle)
    replaced = set(map(comparable, (*answers, *retired)))
    entries = [entry for entry in before if comparable(entry.question) not in replaced]
    if len(entries) + len(answers) > MAX_ANSWERS:
        raise JumpseatError(f"A bundle holds {MAX_ANSWERS:,} approved answers. Withdraw some.")
    added = _approved(bundle, answers, threads, stages("Finding what the answers rest on"))
    entries += added
    with restaging(bundle, target) as stage:
        for key in bundle.members(Series.APPROVED):
            (stage / Series.APPROVED.member(key)).unlink()
        write_approved(stage, entries)
        if bundle.has(Part.VOICE) and find_spec("piper"):
            _respeak(bundle, stage, before, entries, threads, stages("Recording the answers"))
    return [
        f"The answer to “{entry.question}” {complaint}."
        for entry in added
        if (complaint := conflict(entry.answer, entry.grounds))
    ]


def _approved(
    bundle: Bundle, answers: Mapping[str, str], threads: int, progress: Progress
) -> list[Approved]:
    language, embedder = bundle.manifest.language, Embedder(bundle.path(Part.EMBEDDER), threads)
    passages, index = read_passages(bundle.path(Part.PASSAGES)), Index.read(bundle.path(Part.INDEX))
    nearest = Search(passages, index, embedder, language).passages
    pairs = [Pair(question, answer) for question, answer in answers.items()]
    return approve(pairs, [], None, embedder, nearest, language, progress)


def _respeak(
    bundle: Bundle,
    stage: Path,
    before: list[Approved],
    after: list[Approved],
    threads: int,
    progress: Progress,
) -> None:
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
        write_audio(stage, voice, new, threads, progress)
