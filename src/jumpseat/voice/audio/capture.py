"""Capturing a turn from a live microphone: when speech starts, and how long ago it stopped."""

from collections import deque

import numpy as np

from jumpseat.voice.audio.echo import EchoCanceller
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.audio.vad import CHUNK, MIN_EVIDENCE, PAD_BEFORE, SPEECH_THRESHOLD, SileroVad

CHUNK_SECONDS = CHUNK / SAMPLE_RATE

_CONTINUE_THRESHOLD = 0.2
_SILENT = 1e-4
# The detector misses quiet speech, so its input is brought towards one level.
_LEVEL, _MAX_GAIN, _PEAK_DECAY = 0.3, 50.0, 0.99
_WAKE_RATIO = 1.8  # times the running mean of the power
_ATTACK, _RELEASE = 0.03, 0.1  # how fast that mean rises and falls
_LEAD_IN, _HANGOVER = 4, 12  # chunks


class Capture:
    """Buffers the turn being spoken, and a moment of sound before it, in memory only."""

    def __init__(self) -> None:
        self._canceller, self._vad = EchoCanceller(), _GatedVad()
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

    def get_samples(self) -> Samples:
        return np.concatenate(self._chunks)

    def end_turn(self) -> None:
        self._chunks.clear()
        self._evidence = self._run = self.last_speech = 0
        self.overlapped = False

    def feed(self, heard: Samples, played: Samples) -> None:
        """Takes one CHUNK from the microphone, and the one that went to the speaker meanwhile."""
        chunk, near_end, delay_changed = self._canceller.cancel(heard, played)
        if delay_changed:
            self.end_turn()
            return
        self._count += 1
        self._chunks.append(chunk)
        probability = self._vad.detect(near_end)
        self._run, self._evidence = (
            (self._run + 1, self._evidence + probability)
            if probability > SPEECH_THRESHOLD
            else (0, 0)
        )
        if (
            probability > _CONTINUE_THRESHOLD
            if self.last_speech
            else self._evidence >= MIN_EVIDENCE
        ):
            self.last_speech = self._count
            self.overlapped |= self._canceller.playing
        elif not self.last_speech:
            del self._chunks[: -self._run - PAD_BEFORE // CHUNK - 1]


class _GatedVad:
    """A VAD that sleeps while the sound is steady, since it is most of an idle guide's work."""

    def __init__(self) -> None:
        self._detector = SileroVad()
        self._missed: deque[Samples] = deque(maxlen=_LEAD_IN)
        self._peak = self._mean_power = 0.0
        self._awake_for = 0

    def detect(self, chunk: Samples) -> float:
        """Returns the probability that the next CHUNK of the stream holds speech."""
        centred = chunk - chunk.mean()
        treble = np.diff(chunk)  # road noise is mostly rumble
        peak, power = float(np.abs(centred).max()), float(np.square(treble).sum())
        self._peak = max(peak, _PEAK_DECAY * self._peak)
        stands_out = power > _WAKE_RATIO * self._mean_power
        self._mean_power += (power - self._mean_power) * (
            _ATTACK if power > self._mean_power else _RELEASE
        )
        if peak < _SILENT:  # the detector would mistake the step out of silence for speech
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
        probability = self._detector.probability(centred * gain)
        self._awake_for = (
            _HANGOVER if stands_out or probability > SPEECH_THRESHOLD else self._awake_for - 1
        )
        return probability
