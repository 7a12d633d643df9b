"""Transcribing a recording with Whisper, whose window is cut to the length of the speech."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.session import Session, cached_prefix_length
from jumpseat.engine.speech import SpeechModel
from jumpseat.errors import JumpseatError
from jumpseat.voice.asr.beam_search import Tokens, beam_search
from jumpseat.voice.asr.commands import CommandSpotter, SpottedCommand
from jumpseat.voice.asr.mel import log_mel
from jumpseat.voice.asr.vocabulary import BiasVocabulary, split_transcript
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.audio.vad import find_speech_spans

_LONGEST_CLIP = 28 * SAMPLE_RATE
_CUT_WITHIN = 6 * SAMPLE_RATE  # how far back from the window's end a pause is looked for
_PAUSE = SAMPLE_RATE // 5
# Whisper learned on 30-second windows that end in silence. Without some, it does not stop.
_SILENCE_AFTER = SAMPLE_RATE
_SHORTEST_WINDOW = 3 * SAMPLE_RATE
_MAX_TOKENS_PER_SECOND = 10
_NO_SPEECH_TOKENS = ("<|nospeech|>", "<|nocaptions|>")
# In the shortest window, Whisper can hardly tell a word or two from a bang. In a longer one, with
# silence before the word, it can. That takes nearly three times as long, so it comes second.
_FEW_WORDS, _FEW_TOKENS = 2, 3
_SECOND_WINDOW, _SECOND_LEAD_IN = 10 * SAMPLE_RATE, SAMPLE_RATE // 2
_NO_SPEECH = 0.4  # for brief texts only, as Whisper wrongly doubts whole questions in noise
_CLEAR_COMMAND, _AUDIBLE_COMMAND = -1.0, -2.5  # log-probabilities; noise stays under -3
_KEPT_PREDICTIONS = 16  # enough that spotting a command seldom runs the decoder again
_TOP_K = 10
_LOGIT_CUTOFF = 7.0  # no word gains this many nats from the vocabulary


class TranscriptSegment(NamedTuple):
    """The transcript of one clip, and its place in the recording."""

    start: float  # seconds
    end: float
    text: str


class _Decoding(NamedTuple):
    """The result of one pass of Whisper over a clip."""

    text: str
    score: float
    no_speech: float  # Whisper's probability of that
    command: SpottedCommand | None  # the likeliest one, if the text is only a word or two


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
        self._commands = CommandSpotter(language, tokenizer.encode, self._end)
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
        heard = self._decode(clip, _SHORTEST_WINDOW, 0)
        if heard.command and heard.command.log_probability < _CLEAR_COMMAND:
            heard = self._decode(clip, _SECOND_WINDOW, _SECOND_LEAD_IN)
            audible = heard.command and heard.command.log_probability > _AUDIBLE_COMMAND
            if heard.no_speech > _NO_SPEECH and not audible:
                return ""
        if heard.command and heard.command.outscores(heard.text, heard.score):
            return f"{heard.command.word.title()}."
        return heard.text if any(map(str.isalnum, heard.text)) else ""

    def _decode(self, clip: Samples, shortest_window: int, lead_in: int) -> _Decoding:
        silence = max(_SILENCE_AFTER, shortest_window - lead_in - len(clip))
        window = np.pad(clip * np.float32(0.5 / np.abs(clip).max()), (lead_in, silence))
        session = self._model.encode_audio(log_mel(window, self._model.mel_count))
        no_speech = self._predict_no_speech(session)
        predict = lru_cache(_KEPT_PREDICTIONS)(partial(self._predict_log_probabilities, session))
        seconds = max(len(clip) + _SILENCE_AFTER, _SHORTEST_WINDOW) / SAMPLE_RATE
        score, tokens = beam_search(
            lambda tokens: self._pick_likely_tokens(predict(tokens)),
            self._vocabulary.score_text if self._vocabulary else lambda text, whole: 0,
            int(_MAX_TOKENS_PER_SECOND * seconds),
        )
        text = " ".join(self._model.tokenizer.decode(tokens).split())
        words = len(set(split_transcript(text)))
        brief = len(tokens) <= _FEW_TOKENS and (words <= _FEW_WORDS or no_speech > _NO_SPEECH)
        command = self._commands.spot(predict) if brief else None
        return _Decoding(text, score, no_speech, command)

    def _predict_no_speech(self, session: Session) -> float:
        """Returns the probability of Whisper's no-speech token."""
        logits = session.feed(self._start[:1])
        weights = np.exp(logits - logits.max())
        return float(weights[self._no_speech].sum() / weights.sum())

    def _predict_log_probabilities(self, session: Session, tokens: Tokens) -> NDArray[np.float32]:
        """Returns the log-probability of each token that may follow `tokens`."""
        wanted = [*self._start, *tokens]
        shared = cached_prefix_length(session.tokens, wanted)
        session.rewind(shared)
        logits = session.feed(wanted[shared:])[: self._end + 1]
        logits[self._suppressed] = -np.inf
        logits -= logits.max()
        logits -= np.log(np.exp(logits).sum())
        return logits

    def _pick_likely_tokens(
        self, scores: NDArray[np.float32]
    ) -> Iterator[tuple[int, str | None, float]]:
        """Yields the likeliest tokens, in the form that `beam_search` takes."""
        likely = np.flatnonzero(scores > scores.max() - _LOGIT_CUTOFF)
        for token in likely[np.argsort(-scores[likely], kind="stable")[:_TOP_K]].tolist():
            yield token, None if token == self._end else self._piece(token), scores[token]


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
