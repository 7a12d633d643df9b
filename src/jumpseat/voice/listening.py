"""Following a live microphone: when someone starts to speak, and how long ago they stopped."""

import numpy as np

from jumpseat.voice.audio import RATE, Samples
from jumpseat.voice.detection import BEFORE, CHUNK, EVIDENCE, MAYBE, Detector
from jumpseat.voice.echo import EchoCanceller

CHUNK_SECONDS = CHUNK / RATE

_STILL_SPEAKING = 0.3
_SILENT = 1e-4
# The detector misses quiet speech, so its input is brought towards one level.
_LEVEL, _MAX_GAIN, _FADE = 0.3, 50.0, 0.99
_FRESH_AFTER = 150  # chunks without speech, after which the detector has grown slow to wake


class Ear:
    """Holds the turn that is being spoken, and a moment of sound before it. It stores nothing."""

    def __init__(self) -> None:
        self._canceller, self._detector = EchoCanceller(), Detector()
        self._chunks: list[Samples] = []
        self._peak = 0.0
        self._count = self._run = self._unheard = 0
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

    def hear(self, heard: Samples, played: Samples) -> None:
        """Takes one CHUNK from the microphone, and the one that went to the speaker meanwhile."""
        chunk, foreign, slipped = self._canceller.clean(heard, played)
        if slipped:
            self.end_turn()
            return
        self._count += 1
        self._chunks.append(chunk)
        chance = self._chance(foreign)
        self._run, self._evidence = (
            (self._run + 1, self._evidence + chance) if chance > MAYBE else (0, 0)
        )
        if chance > _STILL_SPEAKING if self.last_speech else self._evidence >= EVIDENCE:
            self.last_speech = self._count
            self.overlapped |= self._canceller.playing
        elif not self.last_speech:
            del self._chunks[: -self._run - BEFORE // CHUNK - 1]

    def _chance(self, chunk: Samples) -> float:
        centred = chunk - chunk.mean()
        peak = float(np.abs(centred).max())
        self._peak = max(peak, _FADE * self._peak)
        self._unheard = 0 if self._run or self.last_speech else self._unheard + 1
        if self._unheard % _FRESH_AFTER == _FRESH_AFTER - 1:
            self._detector.reset()
        if peak < _SILENT:
            return 0
        return self._detector.probability(centred * min(max(_LEVEL / self._peak, 1), _MAX_GAIN))
