import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import soxr

from jumpseat.models.hub import fetch_file
from jumpseat.voice.audio.recording import SAMPLE_RATE
from jumpseat.voice.audio.vad import find_speech_spans
from jumpseat.voice.tts.synthesis import PiperVoice

pytestmark = pytest.mark.model

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
QUESTION = "How far should I turn the nuts?"


@pytest.fixture(scope="module")
def say(tmp_path_factory):
    files = [fetch_file("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")]
    # Without its sampling noise, the voice makes the same clips on every run.
    steady = {"inference": {"noise_scale": 0, "noise_w": 0}}
    config = tmp_path_factory.mktemp("voice") / "steady.json"
    config.write_text(json.dumps(json.loads(files[1].read_bytes()) | steady))
    voice = PiperVoice(files[0], config, threads=1)

    @cache
    def say(text):
        speech = soxr.resample(np.concatenate(list(voice.speak(text))), voice.rate, SAMPLE_RATE)
        heard = np.flatnonzero(np.abs(speech) > 0.02 * np.abs(speech).max())
        return speech[heard[0] : heard[-1]]

    return say


def silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE), np.float32)


def noise(length, loudness, slope=1.0):
    """Road noise is a rumble, whose amplitude falls with frequency; a slope of 0 is a hiss."""
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=length))
    sound = np.fft.irfft(
        spectrum / (100 + np.fft.rfftfreq(length, 1 / SAMPLE_RATE)) ** slope, length
    )
    return (sound * loudness / sound.std()).astype(np.float32)


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(silence(0), id="nothing"),
        pytest.param(silence(2), id="silence"),
        pytest.param(silence(2) + 0.1, id="offset"),
        pytest.param(noise(100, 0.1), id="less than a chunk"),
        pytest.param(noise(5 * SAMPLE_RATE, 0.2), id="loud rumble"),
        pytest.param(noise(5 * SAMPLE_RATE, 0.001), id="faint rumble"),
        pytest.param(noise(5 * SAMPLE_RATE, 0.1, slope=0), id="hiss"),
        pytest.param(np.sin(np.arange(2 * SAMPLE_RATE, dtype=np.float32) * 0.04) / 4, id="hum"),
    ],
)
def test_there_is_no_speech_in_silence_or_noise(samples):
    assert find_speech_spans(samples) == []


@pytest.mark.parametrize("text", ["Stop", "Help", "Yes", QUESTION])
@pytest.mark.parametrize(("gain", "decibels"), [(1, 90), (0.01, 90), (1, 10), (1, 5)])
def test_a_span_holds_all_of_the_speech_and_little_else(say, text, gain, decibels):
    speech = say(text)
    clip = np.pad(speech, 2 * SAMPLE_RATE)
    clip = gain * (clip + noise(len(clip), speech.std() / 10 ** (decibels / 20)))
    [(start, end)] = find_speech_spans(clip)
    assert SAMPLE_RATE < start <= 2 * SAMPLE_RATE
    assert 0 <= end - (2 * SAMPLE_RATE + len(speech)) < SAMPLE_RATE


def test_a_click_does_not_hide_a_soft_voice(say):
    clip = np.pad(say(QUESTION), SAMPLE_RATE) * 0.01
    clip[100:140] = 1
    start, end = find_speech_spans(clip)[-1]
    assert start <= SAMPLE_RATE
    assert end >= len(clip) - SAMPLE_RATE


@pytest.mark.parametrize(("pause", "count"), [(0.5, 1), (2.0, 2)])
def test_only_a_long_pause_splits_speech(say, pause, count):
    clip = np.concatenate([say(QUESTION), silence(pause), say(QUESTION)])
    spans = find_speech_spans(clip)
    assert (len(spans), spans[0][0], spans[-1][1]) == (count, 0, len(clip))


def test_spans_depend_on_neither_earlier_nor_concurrent_calls(say):
    clips = [np.pad(say(text), SAMPLE_RATE) for text in (QUESTION, "Stop")]
    expected = [find_speech_spans(clip) for clip in clips]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(find_speech_spans, clips * 3)) == expected * 3


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_detection_starts_no_threads():
    program = (
        "import os, numpy\n"
        "from jumpseat.voice.audio.vad import find_speech_spans\n"
        "before = len(os.listdir('/proc/self/task'))\n"
        "find_speech_spans(numpy.ones(4000, 'float32'))\n"
        "print(len(os.listdir('/proc/self/task')) - before)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"0\n"
