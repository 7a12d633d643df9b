"""Text to speech, a chunk at a time, so that the first words play while the rest is made."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.chunking import PAUSES, split_segments
from jumpseat.voice.tts.normalize.spoken_form import prepare_for_espeak, to_spoken_form

if TYPE_CHECKING:
    import piper

_PHRASE_PAUSE = 0.03  # seconds
_MARGIN = 0.03  # seconds kept around the sound of a segment
_SILENCE = 0.003
_PEAK = 0.6  # of the sample that sets the volume, which leaves room for louder words
_REMEDY = "Download the voice, or build the bundle, again."

# espeak takes a lone A for the article, and misreads a few words that manuals are full of.
_RESPELLINGS = (
    (re.compile(r"\bA(?=-[A-Z]\b)|(?<=[\w-][ -])A\b"), "eigh"),
    (re.compile(r"\blead(?=[ -]acid)", re.IGNORECASE), "led"),
)


class Voice(Protocol):
    """A streaming speech synthesiser."""

    rate: int

    def speak(self, text: str) -> Iterator[Samples]:
        """Yield the audio of written `text`, at `rate`, in chunks to be played back to back."""
        ...


class PiperVoice:
    """A Piper voice, loaded from its ONNX model and its JSON configuration alone."""

    def __init__(self, model: Path, config: Path, threads: int) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as onnxruntime loads
        with require_extras("voice"):
            import piper

            from jumpseat.voice.tts.vits import Vits

        for path in (model, config):
            if not path.is_file():
                raise JumpseatError(f"The voice file {path} is missing. {_REMEDY}")
        settings = _read_config(config)
        self.rate: int = settings.sample_rate
        self.language: str = settings.espeak_voice.partition("-")[0].replace("cmn", "zh")
        self._piper = piper.PiperVoice(None, settings)  # only to make phonemes
        try:
            self._model = Vits(model, threads)
            # This also warms the model up, whose first words take far longer than later ones.
            sample, _ = next(self._stream(self.phonemize("1, 2"), low_latency=True))
        except Exception as error:  # protobuf's and onnxruntime's errors share no narrower base
            raise JumpseatError(
                f"{model} is damaged, or is not a Piper voice. {_REMEDY}"
            ) from error
        self._gain = np.float32(_PEAK / np.abs(sample).max())

    def speak(self, text: str) -> Iterator[Samples]:
        words = to_spoken_form(text) if self.language == "en" else prepare_for_espeak(text)
        margin, low_latency = int(_MARGIN * self.rate), True
        for segment in split_segments(words):
            # A comma keeps the pitch up where a segment ends in mid-sentence.
            phonemes = self.phonemize(segment if segment[-1] in PAUSES else f"{segment},")
            if not any(phoneme.isalpha() for phoneme in phonemes):
                continue
            # The model puts silence of arbitrary length around a segment.
            begun = False
            for chunk, last in self._stream(phonemes, low_latency):
                sound = np.clip(chunk * self._gain, -1, 1)
                heard = np.flatnonzero(np.abs(sound) >= _SILENCE)
                if not (begun or heard.size):
                    continue
                start = 0 if begun else max(heard[0] - margin, 0)
                if last:
                    pause = int(PAUSES.get(segment[-1], _PHRASE_PAUSE) * self.rate)
                    sound = np.pad(sound[: heard.max(initial=0) + margin], (0, pause))
                yield sound[start:]
                begun, low_latency = True, False

    def phonemize(self, words: str) -> list[str]:
        """Return the phonemes that the voice says for `words`, which are in spoken form."""
        words = words.replace("[", " ")  # Piper reads [[ ]] as raw phonemes
        for pattern, respelling in _RESPELLINGS if self.language == "en" else ():
            words = pattern.sub(respelling, words)
        known = self._piper.config.phoneme_id_map
        sentences = self._piper.phonemize(words)
        return [phoneme for sentence in sentences for phoneme in sentence if phoneme in known]

    def _stream(self, phonemes: list[str], low_latency: bool) -> Iterator[tuple[Samples, bool]]:
        config = self._piper.config
        scales = config.noise_scale, config.length_scale, config.noise_w_scale
        ids = self._piper.phonemes_to_ids(phonemes)
        return self._model.stream(ids, scales, config.default_speaker_id, low_latency)


def _read_config(config: Path) -> "piper.PiperConfig":
    import piper

    try:
        settings = piper.PiperConfig.from_dict(json.loads(config.read_bytes()))
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise JumpseatError(f"{config} is not a Piper voice's configuration. {_REMEDY}") from error
    if settings.phoneme_type != piper.PhonemeType.ESPEAK:  # the others download models of their own
        raise JumpseatError(f"{config} is not an espeak voice. Choose one that is.")
    return settings
