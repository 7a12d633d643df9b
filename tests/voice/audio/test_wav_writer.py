import wave
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from jumpseat.errors import JumpseatError
from jumpseat.voice.audio.recording import SAMPLE_RATE, read_audio
from jumpseat.voice.audio.wav_writer import WavWriter
from jumpseat.voice.tts.speech import SpeechStream


def tone(rate, seconds=1.0, hertz=440):
    time = np.arange(int(rate * seconds)) / rate
    return (0.5 * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


@pytest.fixture
def read(tmp_path):
    def read(contents):
        (tmp_path / "clip").write_bytes(contents)
        return read_audio(tmp_path / "clip")

    return read


def test_written_audio_is_a_16_bit_wav_that_clips_and_does_not_wrap(tmp_path):
    path = tmp_path / "new" / "answer.out"
    writer = WavWriter()
    writer.add(np.array([0, 0.5, -0.25, 1.5, -1.5], np.float32), 22_050)
    writer.save(path, 22_050)
    with wave.open(str(path)) as file:
        assert file.getparams()[:3] == (1, 2, 22_050)
        assert np.frombuffer(file.readframes(9), "<i2").tolist() == [0, 16384, -8192, 32767, -32767]
    assert list(path.parent.iterdir()) == [path]


def test_writing_over_a_folder_is_refused(tmp_path):
    with pytest.raises(JumpseatError, match="is a folder"):
        WavWriter().save(tmp_path, SAMPLE_RATE)


def test_a_wav_writer_holds_answers_of_two_voices_once(tmp_path):
    writer = WavWriter()
    for rate in (22050, 16000):
        voice = SimpleNamespace(rate=rate, speak=lambda _, rate=rate: iter([tone(rate)]))
        writer.append(SpeechStream(voice, ""))
    for name, seconds in (("both.wav", 2.6), ("none.wav", 0)):
        writer.save(tmp_path / name, 22050)
        assert soundfile.info(tmp_path / name).duration == pytest.approx(seconds, abs=0.001)
    assert np.abs(soundfile.read(tmp_path / "both.wav")[0][:22050] - tone(22050)).max() < 1e-4
