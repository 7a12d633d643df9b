"""Transcribing a recording with Whisper, whose window is cut to the length of the speech."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jumpseat.engine.session import Session, cached_prefix_length
from jumpseat.engine.speech import SpeechModel
from jumpseat.errors import JumpseatError
from jumpseat.voice.asr.beam_search import Tokens, beam_search
from jumpseat.voice.asr.mel import log_mel
from jumpseat.voice.asr.vocabulary import BiasVocabulary
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.audio.vad import find_speech_spans

_LONGEST_CLIP = 28 * SAMPLE_RATE
_CUT_WITHIN = 6 * SAMPLE_RATE  # how far back from the window's end a pause is looked for
_PAUSE = SAMPLE_RATE // 5
# Whisper learned on 30-second windows that end in silence. Without some, it does not stop.
_SILENCE_AFTER = SAMPLE_RATE
_SHORTEST_WINDOW = 3 * SAMPLE_RATE
_MAX_TOKENS_PER_SECOND = 10
_NO_SPEECH, _NO_SPEECH_TOKENS = 0.5, ("<|nospeech|>", "<|nocaptions|>")
_HALLUCINATION_TOKENS = 3  # as in "Oh." Whisper also doubts whole questions in noise, wrongly.
_TOP_K = 10
_LOGIT_CUTOFF = 7.0  # no word gains this many nats from the vocabulary


class TranscriptSegment(NamedTuple):
    """The transcript of one clip, and its place in the recording."""

    start: float  # seconds
    end: float
    text: str


class Recogniser:
    """A Whisper model for one language, with an optional bias towards a manual's vocabulary."""

    def __init__(
        self, model: Path, language: str, threads: int | None = None, vocabulary: Path | None = None
    ) -> None:
        self._model = SpeechModel(model, threads)
        tokenizer = self._model.tokenizer
        task = [f"<|{language}|>", "<|transcribe|>"] if self._model.multilingual else []
        if not tokenizer.control.keys() >= {*task}:
            raise JumpseatError(
                f"{model} cannot hear the language {language!r}. Type the question."
            )
        self._start = [
            tokenizer.control[name] for name in ("<|startoftranscript|>", *task, "<|notimestamps|>")
        ]
        self._end = tokenizer.control["<|endoftext|>"]  # every id above it is a control token
        self._no_speech = [
            token for name, token in tokenizer.control.items() if name in _NO_SPEECH_TOKENS
        ]
        self._suppressed = [token for token in self._model.suppress_tokens if token < self._end]
        self._piece = cache(lambda token: tokenizer.decode([token]))
        self._vocabulary = vocabulary and BiasVocabulary(vocabulary, language, tokenizer.encode)

    def transcribe(self, samples: Samples) -> str:
        """Returns the words spoken, if any. A VAD goes first, as Whisper hallucinates on noise."""
        return self.transcribe_speech(
            [samples[start:end] for start, end in find_speech_spans(samples)]
        )

    def transcribe_speech(self, spans: list[Samples]) -> str:
        """Transcribes spans that a VAD has already cut to speech."""
        return " ".join(filter(None, map(self._transcribe_clip, _split_into_clips(spans))))

    def transcribe_segments(self, samples: Samples) -> Iterator[TranscriptSegment]:
        """Transcribes a clip at a time, with the times of each. Some may have no text."""
        spans = find_speech_spans(samples)
        times = np.concatenate([[], *(np.arange(start, end) / SAMPLE_RATE for start, end in spans)])
        for clip in _split_into_clips([samples[start:end] for start, end in spans]):
            own, times = np.split(times, [len(clip)])
            yield TranscriptSegment(float(own[0]), float(own[-1]), self._transcribe_clip(clip))

    def _transcribe_clip(self, clip: Samples) -> str:
        if not clip.any():
            return ""
        silence = max(_SILENCE_AFTER, _SHORTEST_WINDOW - len(clip))
        window = np.pad(clip * np.float32(0.5 / np.abs(clip).max()), (0, silence))
        session = self._model.encode_audio(log_mel(window, self._model.mel_count))
        doubtful = self._is_no_speech(session)
        tokens = beam_search(
            partial(self._predict_next_tokens, session),
            self._vocabulary.score_text if self._vocabulary else lambda text, whole: 0,
            _MAX_TOKENS_PER_SECOND * len(window) // SAMPLE_RATE,
        )
        hallucinated = doubtful and len(tokens) <= _HALLUCINATION_TOKENS
        text = " ".join(self._model.tokenizer.decode(tokens).split())
        return text if any(map(str.isalnum, text)) and not hallucinated else ""

    def _is_no_speech(self, session: Session) -> bool:
        """Whether Whisper predicts its no-speech token, as for a bang that got past the VAD."""
        logits = session.feed(self._start[:1])
        weights = np.exp(logits - logits.max())
        return bool(weights[self._no_speech].sum() > _NO_SPEECH * weights.sum())

    def _predict_next_tokens(
        self, session: Session, tokens: Tokens
    ) -> Iterator[tuple[int, str | None, float]]:
        """Yields the likeliest tokens after `tokens`, in the form that `beam_search` takes."""
        wanted = [*self._start, *tokens]
        shared = cached_prefix_length(session.tokens, wanted)
        session.rewind(shared)
        logits = session.feed(wanted[shared:])[: self._end + 1]
        logits[self._suppressed] = -np.inf
        logits -= logits.max()
        total = float(np.log(np.exp(logits).sum()))
        likely = np.flatnonzero(logits > -_LOGIT_CUTOFF)
        for token in likely[np.argsort(-logits[likely], kind="stable")[:_TOP_K]].tolist():
            yield token, None if token == self._end else self._piece(token), logits[token] - total


def _split_into_clips(spans: list[Samples]) -> list[Samples]:
    """Packs speech into clips that fit Whisper's window. A long span is cut at a quiet point."""
    clips: list[Samples] = []
    for span in spans:
        while len(span) > _LONGEST_CLIP:
            start = _LONGEST_CLIP - _CUT_WITHIN
            quietest = int(span[start:_LONGEST_CLIP].reshape(-1, _PAUSE).std(axis=1).argmin())
            cut = start + quietest * _PAUSE + _PAUSE // 2
            clips.append(span[:cut])
            span = span[cut:]
        joins = clips and len(clips[-1]) + len(span) <= _LONGEST_CLIP
        clips.append(np.concatenate([clips.pop(), span]) if joins else span)
    return clips
