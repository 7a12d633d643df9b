"""From a recording to its words, with Whisper's window cut to the speech."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jumpseat.engine.session import Session, reusable
from jumpseat.engine.speech import SpeechModel
from jumpseat.errors import JumpseatError
from jumpseat.voice.asr.beam_search import Tokens, best_reading
from jumpseat.voice.asr.mel import log_mel
from jumpseat.voice.asr.vocabulary import Vocabulary
from jumpseat.voice.audio.recording import RATE, Samples
from jumpseat.voice.audio.vad import speech_spans

_LONGEST_CLIP = 28 * RATE
_CUT_WITHIN = 6 * RATE  # how far back from the window's end a pause is looked for
_PAUSE = RATE // 5
# Whisper learned on 30-second windows that end in silence. Without some, it does not stop.
_SILENCE_AFTER = RATE
_SHORTEST_WINDOW = 3 * RATE
_MOST_TOKENS_A_SECOND = 10
_NO_SPEECH, _NO_SPEECH_TOKENS = 0.5, ("<|nospeech|>", "<|nocaptions|>")
_INVENTED_TOKENS = 3  # as in "Oh." Whisper also doubts whole questions in noise, wrongly.
_CHOICES = 10
_OUT_OF_REACH = 7.0  # no word gains this many nats from the vocabulary


class Segment(NamedTuple):
    start: float  # seconds
    end: float
    text: str


class Recogniser:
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
        self._suppressed = [token for token in self._model.suppressed if token < self._end]
        self._piece = cache(lambda token: tokenizer.decode([token]))
        self._vocabulary = vocabulary and Vocabulary(vocabulary, language, tokenizer.encode)

    def transcribe(self, samples: Samples) -> str:
        """Empty where nobody speaks: Whisper invents words for noise, so it never hears any."""
        return self.transcribe_speech([samples[start:end] for start, end in speech_spans(samples)])

    def transcribe_speech(self, spans: list[Samples]) -> str:
        """For sound that voice detection has already picked out."""
        return " ".join(filter(None, map(self._transcribe_clip, _clips(spans))))

    def segments(self, samples: Samples) -> Iterator[Segment]:
        """What `transcribe` joins, a window at a time. Some may have no text."""
        spans = speech_spans(samples)
        places = np.concatenate([[], *(np.arange(start, end) / RATE for start, end in spans)])
        for clip in _clips([samples[start:end] for start, end in spans]):
            own, places = np.split(places, [len(clip)])
            yield Segment(float(own[0]), float(own[-1]), self._transcribe_clip(clip))

    def _transcribe_clip(self, clip: Samples) -> str:
        if not clip.any():
            return ""
        silence = max(_SILENCE_AFTER, _SHORTEST_WINDOW - len(clip))
        window = np.pad(clip * np.float32(0.5 / np.abs(clip).max()), (0, silence))
        session = self._model.listen(log_mel(window, self._model.mel_count))
        doubtful = self._hears_no_speech(session)
        tokens = best_reading(
            partial(self._following, session),
            self._vocabulary.gain if self._vocabulary else lambda text, whole: 0,
            _MOST_TOKENS_A_SECOND * len(window) // RATE,
        )
        invented = doubtful and len(tokens) <= _INVENTED_TOKENS
        text = " ".join(self._model.tokenizer.decode(tokens).split())
        return text if any(map(str.isalnum, text)) and not invented else ""

    def _hears_no_speech(self, session: Session) -> bool:
        """Whisper's own opinion, for a sudden noise that gets past voice detection."""
        logits = session.feed(self._start[:1])
        weights = np.exp(logits - logits.max())
        return bool(weights[self._no_speech].sum() > _NO_SPEECH * weights.sum())

    def _following(
        self, session: Session, tokens: Tokens
    ) -> Iterator[tuple[int, str | None, float]]:
        wanted = [*self._start, *tokens]
        shared = reusable(session.tokens, wanted)
        session.rewind(shared)
        logits = session.feed(wanted[shared:])[: self._end + 1]
        logits[self._suppressed] = -np.inf
        logits -= logits.max()
        total = float(np.log(np.exp(logits).sum()))
        likely = np.flatnonzero(logits > -_OUT_OF_REACH)
        for token in likely[np.argsort(-logits[likely], kind="stable")[:_CHOICES]].tolist():
            yield token, None if token == self._end else self._piece(token), logits[token] - total


def _clips(spans: list[Samples]) -> list[Samples]:
    """The speech in pieces that fit Whisper's window. A long span is cut where it is quietest."""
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
