import json
import os
import socket
import sys
import time

import numpy as np
import piper
import pytest

from jumpseat.errors import JumpseatError
from jumpseat.models.hub import fetch_file
from jumpseat.voice.tts.normalize.spoken_form import to_spoken_form
from jumpseat.voice.tts.synthesis import PiperVoice
from jumpseat.voice.tts.vits import Vits

pytestmark = pytest.mark.model

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


@pytest.fixture(scope="module")
def files():
    return [fetch_file("rhasspy/piper-voices", VOICE + end) for end in ("", ".json")]


@pytest.fixture(scope="module")
def voice(files, tmp_path_factory):
    """Loaded under arbitrary names, and used with Python's sockets taken away."""
    folder = tmp_path_factory.mktemp("voice")
    (folder / "weights.ort").symlink_to(files[0])
    (folder / "settings").symlink_to(files[1])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket.socket, "__init__", lambda *_, **__: pytest.fail("opened a socket"))
        yield PiperVoice(folder / "weights.ort", folder / "settings", threads=2)


def sounds(voice, text):
    phonemes = voice.phonemize(to_spoken_form(text))
    return "".join(phoneme for phoneme in phonemes if phoneme not in "ˈˌʲː ")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("42 psi", "fɔtitupiɛsaɪ"),
        ("15 A", "fɪftinamps"),
        ("2.9 bar", "tupɔɪntnaɪnbɑ"),
        ("5W-30", "faɪvdʌbəljuθɜti"),
        ("TPMS", "tipiɛmɛs"),
        ("ABS", "eɪbiɛs"),
        ("GAWR", "dʒieɪdʌbəljuɑ"),
        ("USB-A port", "juɛsbieɪpɔt"),
        ("type A fuse", "taɪpeɪfjuz"),
        ("A fuse", "ɐfjuz"),
        ("WARNING", "wɔnɪŋ"),
        ("lead-acid", "lɛdasɪd"),
    ],
)
def test_terms_are_pronounced_as_people_say_them(voice, text, expected):
    assert sounds(voice, text) == expected


def test_double_brackets_are_text_and_not_phonemes(voice):
    assert sounds(voice, "[[ light ]]") == "laɪt"
    assert voice.phonemize("[[light]]") == voice.phonemize("light")


def test_chunks_join_to_what_piper_makes_in_one_go(files):
    """With no noise in either, so that they can be compared."""
    whole = piper.PiperVoice.load(*files)
    ids = whole.phonemes_to_ids(whole.phonemize("Close the small rear charge port first.")[0])
    wanted = whole.phoneme_ids_to_audio(ids, piper.SynthesisConfig(noise_scale=0, noise_w_scale=0))
    chunks, lasts = zip(*Vits(files[0], 1).stream(ids, (0, 1, 0), 0, low_latency=True), strict=True)
    assert lasts[-2:] == (False, True)
    assert len(chunks[0]) < len(wanted) / 4
    assert np.abs(np.concatenate(chunks) - wanted).max() < 0.03 * np.abs(wanted).max()


def test_speech_starts_at_once_ends_in_a_pause_and_is_the_same_each_time(voice):
    speech, again = (np.concatenate(list(voice.speak("Stop the car."))) for _ in range(2))
    sound = np.trim_zeros(speech, "b")
    assert (voice.rate, speech.dtype) == (22_050, np.float32)
    assert np.array_equal(speech, again)
    assert np.abs(sound[: voice.rate // 20]).max() > 0.003
    assert (len(speech) - len(sound)) / voice.rate == pytest.approx(0.35, abs=0.01)
    assert 0.2 < np.abs(sound).max() < 1


def test_a_voice_of_another_language_says_figures_in_that_language(files, tmp_path):
    config = tmp_path / "german.json"
    config.write_text(json.dumps(json.loads(files[1].read_bytes()) | {"espeak": {"voice": "de"}}))
    german = PiperVoice(files[0], config, 1)
    figure, word = (np.concatenate(list(german.speak(text))) for text in ("**3**", "drei"))
    assert german.language == "de"
    assert np.array_equal(figure, word)


def test_the_first_segment_does_not_wait_for_the_rest(voice, monkeypatch):
    asked, phonemize = [], voice.phonemize
    monkeypatch.setattr(voice, "phonemize", lambda words: asked.append(words) or phonemize(words))
    next(voice.speak("Stop. " + "Then wait for the light to turn green. " * 200))
    assert len(asked) == 1


def test_no_thread_spins_after_speaking(voice):
    list(voice.speak("Stop."))
    start = time.process_time()
    time.sleep(0.1)
    assert time.process_time() - start < 0.01


@pytest.mark.parametrize("text", ["", " \n", "...", "**", "<think>hmm</think>", "\0\ud800🚗"])
def test_text_without_words_makes_no_sound(voice, text):
    assert list(voice.speak(text)) == []


def test_telemetry_is_off(voice):
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_bad_voice_files_are_named(files, tmp_path):
    model, config = files
    bad = tmp_path / "bad"
    with pytest.raises(JumpseatError, match="bad is missing"):
        PiperVoice(bad, config, 1)
    with model.open("rb") as whole:
        bad.write_bytes(whole.read(100_000))
    with pytest.raises(JumpseatError, match="bad is damaged"):
        PiperVoice(bad, config, 1)
    for text in ("", "{}", "[]", '{"num_symbols'):
        bad.write_text(text)
        with pytest.raises(JumpseatError, match="bad is not a Piper voice's configuration"):
            PiperVoice(model, bad, 1)


def test_a_voice_whose_phonemizer_would_download_is_refused(files, tmp_path):
    config = tmp_path / "other.json"
    config.write_text(json.dumps(json.loads(files[1].read_bytes()) | {"phoneme_type": "pinyin"}))
    with pytest.raises(JumpseatError, match="not an espeak voice"):
        PiperVoice(files[0], config, 1)


def test_without_piper_the_error_names_the_extra(files, monkeypatch):
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(JumpseatError, match="the 'voice' extra"):
        PiperVoice(*files, 1)
