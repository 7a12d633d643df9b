import numpy as np
import pytest
from wyoming.audio import AudioChunk

from jumpseat.errors import JumpseatError
from jumpseat.serve.pcm import RecordingBuffer


def test_a_loud_stereo_recording_is_not_clipped():
    def tone(rate):
        return 0.9 * np.sin(np.arange(rate) * 2 * np.pi * 440 / rate)

    recording = RecordingBuffer()
    for part in np.split(np.repeat(32767 * tone(48000), 2).astype("<i2"), 50):
        recording.add(AudioChunk(48000, 2, 2, part.tobytes()))
    with pytest.raises(JumpseatError, match="one rate"):
        recording.add(AudioChunk(16000, 2, 1, b"ab"))
    np.testing.assert_allclose(recording.finish()[200:-200], tone(16000)[200:-200], atol=0.001)
