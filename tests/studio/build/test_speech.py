import json
import logging
import shutil

import numpy as np
import pytest

from jumpseat.bundle.manifest import Bundle, Part, PartSeries
from jumpseat.errors import JumpseatError
from jumpseat.progress import ignore_progress
from jumpseat.studio.build import speech
from jumpseat.text.languages import LANGUAGES
from jumpseat.voice.tts.prerecorded import PrerecordedVoice, to_recording_key

pytestmark = pytest.mark.model

TEXT = "Use 2.9 bar."


@pytest.fixture(scope="module")
def voice():
    return speech.find_voice("en")


def test_a_text_gives_the_same_bytes_in_every_build(voice, tmp_path, monkeypatch):
    made = []
    for name, texts in (("first", [TEXT]), ("second", ["Stop.", TEXT, "word " * 200])):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / f"{name}-cache"))
        (stage := tmp_path / name).mkdir()
        speech.write_speech(stage, voice, [], texts, "en", 2, ignore_progress(""))
        made.append(stage / PartSeries.SPEECH.member(to_recording_key(TEXT)))
    assert made[0].read_bytes() == made[1].read_bytes()
    assert len(list(stage.glob("speech*"))) == 2

    live = np.concatenate(list(voice.speaker.speak(TEXT)))
    (stored,) = PrerecordedVoice(voice.speaker, {to_recording_key(TEXT): made[0]}).speak(TEXT)
    assert np.correlate(stored, live[:-1]).max() > 0.9 * np.linalg.norm(stored) * np.linalg.norm(
        live
    )
    assert made[0].stat().st_size < 5000 * len(live) / voice.speaker.rate


def test_a_bundle_holds_its_phrases_and_its_words(sample_bundle):
    bundle = Bundle(sample_bundle)
    assert bundle.members(PartSeries.SPEECH).keys() >= set(
        map(to_recording_key, LANGUAGES["en"].phrases.fixed())
    )
    assert json.loads(bundle.path(Part.VOCABULARY).read_bytes())["counts"]["brake fluid"]


def test_a_wrong_voice_is_refused(voice, tmp_path):
    with pytest.raises(JumpseatError, match="There is no voice alice"):
        speech.find_voice("en", "alice")
    with pytest.raises(JumpseatError, match="speaks 'en', and the guide is in 'de'"):
        speech.find_voice("de", "en_US-ljspeech-medium")
    with pytest.raises(JumpseatError, match=r"own\.onnx\.json is missing"):
        speech.find_voice("en", str(shutil.copy(voice.model, tmp_path / "own.onnx")))


def test_a_language_builds_without_a_voice_only_if_the_hub_has_none(monkeypatch, caplog):
    def refuse(repository, name):
        raise fault("No voice.")

    monkeypatch.setattr(speech.hub, "fetch_file", refuse)
    fault = JumpseatError
    with pytest.raises(JumpseatError, match="Cannot get the voice"):
        speech.find_voice("de")
    assert speech.find_voice("de", "none") is None
    fault = speech.hub.NotOnHub
    with caplog.at_level(logging.WARNING):
        assert speech.find_voice("de") is None
    assert "will not speak" in caplog.text
    with pytest.raises(JumpseatError, match="Cannot get the voice de_DE-thorsten-medium"):
        speech.find_voice("de", "de_DE-thorsten-medium")
