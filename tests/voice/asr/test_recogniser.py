import re

import numpy as np
import pytest
import soundfile
import soxr
from support.models import WHISPER

from jumpseat.bench.voice.accuracy import add_noise
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.models.source import as_gguf
from jumpseat.voice.asr.recogniser import Recogniser
from jumpseat.voice.asr.vocabulary import write_vocabulary
from jumpseat.voice.audio.recording import read_audio
from jumpseat.voice.tts.synthesis import PiperVoice


@pytest.fixture(scope="module")
def recogniser():
    return Recogniser(as_gguf(WHISPER, "q8_0"), "en")


def words(text):
    return re.findall(r"\w+", text.lower())


@pytest.mark.parametrize("level", [1, 0.01])
@pytest.mark.parametrize("text", ["Where is the spare wheel?", "Never mind."])
def test_speech_is_written_down_once(recogniser, spoken, text, level):
    assert words(recogniser.transcribe(spoken(text) * np.float32(level))) == words(text)


@pytest.mark.model
def test_silence_and_noise_have_no_words(recogniser):
    noise = np.random.default_rng(0).normal(0, 0.1, 48000).astype(np.float32)
    assert [recogniser.transcribe(samples) for samples in (noise, 0 * noise, noise[:0])] == [""] * 3


@pytest.mark.parametrize("command", ["next", "stop", "repeat", "back", "yes", "no"])
def test_a_one_word_command_is_heard_clean_and_in_noise(recogniser, spoken, own_voice, command):
    chance = np.random.default_rng(0)
    rumble = np.convolve(chance.normal(size=48000), np.ones(20), "same").astype(np.float32)
    own = soxr.resample(np.concatenate(list(own_voice.speak(command))), own_voice.rate, 16000)
    for clean in (spoken(command), own):
        for samples in (clean, add_noise(np.pad(clean, 8000), rumble, chance)):
            assert words(recogniser.transcribe(samples)) == [command]


@pytest.mark.parametrize("text", ["Back seat.", "Next service.", "Fire.", "Thanks."])
def test_other_short_utterances_do_not_become_commands(recogniser, spoken, text):
    assert words(recogniser.transcribe(spoken(text))) == words(text)


@pytest.mark.model
@pytest.mark.parametrize(("hertz", "decay"), [(90, 10), (800, 4), (2000, 300)])
def test_a_thump_chime_or_click_does_not_become_a_command(recogniser, hertz, decay):
    time = np.arange(12000, dtype=np.float32) / 16000
    sound = np.pad(np.sin(2 * np.pi * hertz * time) * np.exp(-decay * time), 4000)
    assert recogniser.transcribe_speech([sound]) == ""


def test_speech_past_whispers_window_is_heard(recogniser, spoken):
    samples = np.concatenate(
        [
            spoken("I have a question."),
            np.zeros(35 * 16000, np.float32),
            spoken("How do I open the window?"),
        ]
    )
    assert words(recogniser.transcribe(samples)) == words(
        "I have a question. How do I open the window?"
    )


@pytest.mark.parametrize(
    ("rate", "channels", "subtype"),
    [(8000, 1, "PCM_16"), (44100, 2, "PCM_24"), (48000, 2, "FLOAT")],
)
def test_every_rate_and_depth_gives_the_same_words(
    recogniser, spoken, tmp_path, rate, channels, subtype
):
    text = "How do I open the window?"
    samples = np.tile(soxr.resample(spoken(text), 16000, rate)[:, None], channels) * 0.9
    soundfile.write(tmp_path / "clip.wav", samples, rate, subtype)
    assert words(recogniser.transcribe(read_audio(tmp_path / "clip.wav"))) == words(text)


@pytest.mark.model
def test_a_noise_that_gets_past_detection_has_no_words(recogniser):
    noise = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    assert recogniser.transcribe_speech([noise]) == ""


def test_the_manuals_words_steer_what_is_heard(recogniser, spoken, tmp_path):
    manual = ["Use the ISOFIX points for a child seat."]
    write_vocabulary(tmp_path / "words", manual * 5 + ["Keep it in the car at all times."] * 50)
    steered = Recogniser(as_gguf(WHISPER, "q8_0"), "en", vocabulary=tmp_path / "words")
    question = spoken("Where are the isofix points?")
    assert "isofix" not in recogniser.transcribe(question).lower()
    assert "isofix" in steered.transcribe(question).lower()


@pytest.fixture(scope="module")
def own_voice(sample_bundle):
    bundle = Bundle(sample_bundle)
    return PiperVoice(bundle.path(Part.VOICE), bundle.path(Part.VOICE_SETTINGS), threads=2)


@pytest.mark.parametrize(
    ("written", "heard"),
    [
        ("Use 2.9 bar or 42 psi.", r"2\.9 ?bar.* 42 ?psi"),
        ("The current is 15 A.", r"15 a\w+s"),  # Whisper takes this voice's "amps" for "apps"
        ("Use 5W-30 oil.", r"5.?w.?30"),
        ("The size is 225/45R17.", r"2.?25\W*45\W*r.?17"),
        ("Tighten to 175 N·m.", r"175 (newton.?meters|nm)"),
        ("It works at −20 °C.", r"(minus |-)20 ?(degrees celsius|°c)"),
        ("Turn it 1/2 turn.", r"half"),
        ("Call 1-877-555-0142.", r"1\W*877\W*555\W*0\W*142"),
        ("Wait 5-10 min.", r"(5|five) to (10|ten) minutes"),
        ("Touch **Controls > Service**.", r"controls\W+then service"),
    ],
)
def test_a_listener_gets_the_figures_that_the_guide_says(recogniser, own_voice, written, heard):
    speech = soxr.resample(np.concatenate(list(own_voice.speak(written))), own_voice.rate, 16000)
    assert re.search(heard, recogniser.transcribe(speech).lower())
