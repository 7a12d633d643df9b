"""Writes a bundle's speech parts: the TTS voice, the ASR vocabulary and prerecorded audio."""

import logging
import re
import shutil
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from jumpseat.bundle.manifest import Part, PartSeries, sha256_of
from jumpseat.bundle.passages import Passage, list_sections
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.files import get_cache_folder, write_atomically
from jumpseat.models import hub
from jumpseat.models.defaults import VOICES
from jumpseat.progress import Progress
from jumpseat.text.languages import LANGUAGES
from jumpseat.voice.asr.vocabulary import write_vocabulary

if TYPE_CHECKING:
    from jumpseat.voice.tts.synthesis import Voice

log = logging.getLogger(__name__)

_PIPER_NAME = re.compile(r"(([a-z]{2})_[A-Z]{2})-(\w+)-(x_low|low|medium|high)")
# About 35 s and 140 kB, which keeps an update small. A longer text is synthesised as it is said.
_MAX_RECORDED_LENGTH = 500  # characters


@dataclass(frozen=True)
class VoiceFiles:
    """A Piper voice: where it came from, its two files, and the synthesiser loaded from them."""

    origin: str
    model: Path
    settings: Path
    speaker: "Voice | None"  # None without the `voice` extra


def find_voice(language: str, name: str | None = None) -> VoiceFiles | None:
    """Fetches and loads a voice, given a Piper voice's name or the path of its .onnx file.

    Returns None for the name "none", and if the hub does not offer the default German or Chinese
    voice. The guide then has no voice. A download that fails is an error.
    """
    if name == "none":
        return None
    try:
        origin, model, settings = _locate_voice(name or LANGUAGES[language].voice)
    except JumpseatError as error:
        if name or language == "en" or not isinstance(error.__cause__, hub.NotOnHub):
            raise
        log.warning("This guide will not speak, unless you name a voice with --voice. %s", error)
        return None
    if not find_spec("piper"):
        log.warning("Without the 'voice' extra, no audio is made ahead of time.")
        return VoiceFiles(origin, model, settings, None)
    with require_extras("voice"):
        from jumpseat.voice.tts.synthesis import PiperVoice

    speaker = PiperVoice(model, settings, threads=1)  # more threads might round differently
    if speaker.language != language:
        raise JumpseatError(
            f"The voice {name} speaks {speaker.language!r}, and the guide is in {language!r}. "
            "Choose another --voice or --language."
        )
    return VoiceFiles(origin, model, settings, speaker)


def write_speech(
    stage: Path,
    voice: VoiceFiles | None,
    passages: Sequence[Passage],
    texts: Iterable[str],
    language: str,
    threads: int,
    progress: Progress,
) -> None:
    if language != "zh":  # the vocabulary finds words by the spaces between them
        lines = (
            text
            for section in list_sections(passages)
            for text in (*section.headings[-1:], *(each.text for each in section.sentences))
        )
        write_vocabulary(stage / Part.VOCABULARY, lines)
    if voice:
        shutil.copyfile(voice.model, stage / Part.VOICE)
        shutil.copyfile(voice.settings, stage / Part.VOICE_SETTINGS)
        prerecord_audio(stage, voice, set(texts), threads, progress)


def prerecord_audio(
    stage: Path, voice: VoiceFiles, texts: set[str], threads: int, progress: Progress
) -> None:
    """Synthesises the short texts into the bundle that is being staged.

    The same text and voice always give the same bytes, so the cache only saves time.
    """
    if not (speaker := voice.speaker):
        return
    from jumpseat.voice.tts.prerecorded import record_mp3, to_recording_key

    voice_key = to_recording_key(
        f"{version('jumpseat')} {sha256_of(voice.model)} {sha256_of(voice.settings)}"
    )

    def store(text: str) -> None:
        name = PartSeries.SPEECH.member(to_recording_key(text))
        cached = get_cache_folder() / "speech" / voice_key / name
        if not cached.exists():
            with write_atomically(cached) as partial:
                partial.write_bytes(record_mp3(speaker, text))
        shutil.copyfile(cached, stage / name)

    short = [text for text in texts if len(text) <= _MAX_RECORDED_LENGTH]
    with ThreadPoolExecutor(threads) as pool:
        for done, _ in enumerate(pool.map(store, short), 1):
            progress(done, len(short))


def _locate_voice(name: str) -> tuple[str, Path, Path]:
    """Returns a voice's origin, model file and settings file, downloading them if need be."""
    if Path(name).is_file():
        return Path(name).name, Path(name), Path(f"{name}.json")
    if not (parts := _PIPER_NAME.fullmatch(name)):
        raise JumpseatError(
            f"There is no voice {name}. Name a Piper voice, such as {LANGUAGES['en'].voice}, "
            "or its .onnx file."
        )
    region, language, speaker, quality = parts.groups()
    path = f"{language}/{region}/{speaker}/{quality}/{name}.onnx"
    try:
        model, settings = (hub.fetch_file(VOICES, path + end) for end in ("", ".json"))
    except JumpseatError as error:
        raise JumpseatError(f"Cannot get the voice {name}. {error}") from error
    return f"{VOICES}/{path}", model, settings
