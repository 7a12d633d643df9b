"""One bundle's models, loaded. Only the recogniser and the voice need the `voice` extra."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from jumpseat.bundle.manifest import Bundle, Part, PartSeries
from jumpseat.engine.cpus import default_threads
from jumpseat.errors import UnsupportedFeatureError
from jumpseat.extras import require_extras
from jumpseat.guide.guide import Guide
from jumpseat.guide.vehicle.profile import Profile
from jumpseat.text.languages import LANGUAGES

if TYPE_CHECKING:
    from jumpseat.voice.asr.recogniser import Recogniser
    from jumpseat.voice.tts.synthesis import Voice


class Assistant:
    """A guide, with its recogniser if it `hears` and its voice if it `speaks`.

    Every model is loaded at the start, so no turn waits for one. If it `converses`, its turns
    share one conversation; otherwise each question stands alone.
    """

    def __init__(
        self,
        folder: Path,
        hears: bool = False,
        speaks: bool = False,
        threads: int | None = None,
        equipment: Iterable[str] = (),
        converses: bool = False,
        style: str | None = None,
        profile: Profile | None = None,
    ) -> None:
        bundle, threads = Bundle(folder), threads or default_threads()
        self.bundle, self.language = bundle, LANGUAGES[bundle.manifest.language]
        with require_extras("voice"), ThreadPoolExecutor(1) as helper:
            voice = helper.submit(_load_voice, bundle, threads) if speaks else None
            self.guide = Guide(bundle, threads, equipment=equipment, style=style, profile=profile)
            self._recogniser = _load_recogniser(bundle, threads) if hears else None
            self._voice = voice.result() if voice else None
        self.conversation = self.guide.conversation() if converses else None

    @property
    def speaks(self) -> bool:
        return self._voice is not None

    @property
    def voice(self) -> "Voice":
        if not self._voice:
            raise UnsupportedFeatureError("This guide has no voice. Build it again with --voice.")
        return self._voice

    @property
    def recogniser(self) -> "Recogniser":
        assert self._recogniser, "the assistant was loaded without `hears`"
        return self._recogniser


def _load_recogniser(bundle: Bundle, threads: int) -> "Recogniser":
    from jumpseat.voice.asr.recogniser import Recogniser

    vocabulary = bundle.path(Part.VOCABULARY) if bundle.has(Part.VOCABULARY) else None
    return Recogniser(bundle.path(Part.RECOGNISER), bundle.manifest.language, threads, vocabulary)


def _load_voice(bundle: Bundle, threads: int) -> "Voice":
    from jumpseat.voice.tts.prerecorded import PrerecordedVoice
    from jumpseat.voice.tts.synthesis import PiperVoice

    if not bundle.has(Part.VOICE):
        raise UnsupportedFeatureError(
            f"{bundle.folder} has no voice, so it cannot speak. Build it again with --voice."
        )
    voice = PiperVoice(bundle.path(Part.VOICE), bundle.path(Part.VOICE_SETTINGS), threads)
    return PrerecordedVoice(voice, bundle.members(PartSeries.SPEECH))
