"""Following a live microphone: when someone starts to speak, and how long ago they stopped."""

from collections import deque

import numpy as np

from jumpseat.voice.audio.echo import EchoCanceller
from jumpseat.voice.audio.recording import RATE, Samples
from jumpseat.voice.audio.vad import BEFORE, CHUNK, EVIDENCE, MAYBE, Detector

CHUNK_SECONDS = CHUNK / RATE

_STILL_SPEAKING = 0.2
_SILENT = 1e-4
# The detector misses quiet speech, so its input is brought towards one level.
_LEVEL, _MAX_GAIN, _FADE = 0.3, 50.0, 0.99
_RISE = 1.8  # over the usual power, which wakes the detector
_USUAL_UP, _USUAL_DOWN = 0.03, 0.1
_LEAD_IN, _AWAKE = 4, 12  # chunks


class Capture:
    """Holds the turn that is being spoken, and a moment of sound before it. It stores nothing."""

    def __init__(self) -> None:
        self._canceller, self._sentry = EchoCanceller(), _Sentry()
        self._chunks: list[Samples] = []
        self._count = self._run = 0
        self._evidence = 0.0
        self.last_speech = 0  # the number of the turn's last chunk of speech, or 0 between turns
        self.overlapped = False  # whether the guide spoke during the turn

    @property
    def seconds(self) -> float:
        return len(self._chunks) * CHUNK_SECONDS

    @property
    def quiet_seconds(self) -> float:
        return (self._count - self.last_speech) * CHUNK_SECONDS

    def turn(self) -> Samples:
        return np.concatenate(self._chunks)

    def end_turn(self) -> None:
        self._chunks.clear()
        self._evidence = self._run = self.last_speech = 0
        self.overlapped = False

    def feed(self, heard: Samples, played: Samples) -> None:
        """Takes one CHUNK from the microphone, and the one that went to the speaker meanwhile."""
        chunk, foreign, slipped = self._canceller.clean(heard, played)
        if slipped:
            self.end_turn()
            return
        self._count += 1
        self._chunks.append(chunk)
        chance = self._sentry.chance(foreign)
        self._run, self._evidence = (
            (self._run + 1, self._evidence + chance) if chance > MAYBE else (0, 0)
        )
        if chance > _STILL_SPEAKING if self.last_speech else self._evidence >= EVIDENCE:
            self.last_speech = self._count
            self.overlapped |= self._canceller.playing
        elif not self.last_speech:
            del self._chunks[: -self._run - BEFORE // CHUNK - 1]


class _Sentry:
    """The detector, asleep while the sound is steady: it is most of the work of an idle guide."""

    def __init__(self) -> None:
        self._detector = Detector()
        self._missed: deque[Samples] = deque(maxlen=_LEAD_IN)
        self._peak = self._usual = 0.0
        self._awake_for = 0

    def chance(self, chunk: Samples) -> float:
        """The probability that the next CHUNK of the stream holds speech."""
        centred = chunk - chunk.mean()
        treble = np.diff(chunk)  # road noise is mostly rumble
        peak, power = float(np.abs(centred).max()), float(np.square(treble).sum())
        self._peak = max(peak, _FADE * self._peak)
        stands_out = power > _RISE * self._usual
        self._usual += (power - self._usual) * (_USUAL_UP if power > self._usual else _USUAL_DOWN)
        if peak < _SILENT:  # the detector would take the step out of it for speech
            self._awake_for = max(self._awake_for - 1, 0)
            self._missed.clear()
            return 0
        if not (stands_out or self._awake_for):
            self._missed.append(centred)
            return 0
        gain = min(max(_LEVEL / self._peak, 1), _MAX_GAIN)
        if not self._awake_for:
            self._detector.reset()
            for earlier in self._missed:
                self._detector.probability(earlier * gain)
        self._missed.clear()
        chance = self._detector.probability(centred * gain)
        self._awake_for = _AWAKE if stands_out or chance > MAYBE else self._awake_for - 1
        return chance
