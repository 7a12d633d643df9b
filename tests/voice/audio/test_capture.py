import numpy as np
import pytest

from jumpseat.voice.audio.capture import Capture
from jumpseat.voice.audio.recording import SAMPLE_RATE
from jumpseat.voice.audio.vad import CHUNK

DELAY = 2500


@pytest.fixture(scope="module")
def answer(spoken):
    text = "Park on level ground, open the bonnet, and wait until the engine has cooled down fully."
    return np.pad(0.5 * spoken(text), (SAMPLE_RATE // 2, 2 * SAMPLE_RATE))


def turns(heard, played=None):
    """The sound of each turn, and the second at which its speech ended."""
    capture, found = Capture(), []
    played = 0 * heard if played is None else played
    for start in range(0, len(heard) - CHUNK, CHUNK):
        capture.feed(
            *(sound[start : start + CHUNK].astype(np.float32) for sound in (heard, played))
        )
        if capture.last_speech and capture.quiet_seconds > 0.45:
            found.append((capture.get_samples(), start / SAMPLE_RATE - capture.quiet_seconds))
            capture.end_turn()
    return found


def rumble(length, loudness):
    sound = np.convolve(np.random.default_rng(0).normal(size=length), np.hanning(20), "same")
    return sound * loudness / sound.std()


def echo(answer, path):
    late = np.roll(answer, DELAY)
    if path == "room":
        reflections = np.random.default_rng(0).normal(0, 0.05, 1600) * np.exp(
            -np.arange(1600) / 200
        )
        return late + np.convolve(late, reflections)[: len(late)]
    if path == "slipping":  # as after an underrun
        return np.where(np.arange(len(late)) < 2.5 * SAMPLE_RATE, late, np.roll(late, 700))
    return late


@pytest.mark.parametrize("path", ["wire", "room", "slipping"])
def test_the_guides_own_voice_is_no_turn(answer, path):
    assert turns(echo(answer, path))
    assert not turns(echo(answer, path), answer)


@pytest.mark.parametrize("loudness", [0, 1])
def test_a_voice_over_the_guides_is_heard_whole(answer, spoken, loudness):
    words, driver = 0.5 * spoken("Where is the jack?"), np.zeros_like(answer)
    driver[int(2.5 * SAMPLE_RATE) :][: len(words)] = words
    ((turn, _),) = turns(driver + loudness * echo(answer, "wire"), answer)
    size = len(turn) + len(words)
    overlap = np.fft.irfft(np.fft.rfft(turn, size) * np.fft.rfft(words, size).conj()).max()
    assert overlap > 0.85 * np.linalg.norm(turn) * np.linalg.norm(words)


@pytest.mark.parametrize("level", [1, 0.02])
def test_a_turn_in_road_noise_ends_with_its_speech(spoken, level):
    words = spoken("Next.")
    end = 3 + np.flatnonzero(np.abs(words) > 0.02)[-1] / SAMPLE_RATE
    sound = np.pad(words, (3 * SAMPLE_RATE, 2 * SAMPLE_RATE))
    ((_, found),) = turns(level * (sound + rumble(len(sound), words.std() / 3)))
    assert found == pytest.approx(end, abs=0.25)


def test_noise_that_starts_and_stops_is_no_turn():
    assert not turns(np.tile(np.pad(rumble(SAMPLE_RATE, 0.1), 5000), 3))
