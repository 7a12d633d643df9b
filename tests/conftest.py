import os
from pathlib import Path

import pytest
from support.models import SMOL, tiny_decoder

from jumpseat.models.hub import fetch_file
from jumpseat.models.source import as_gguf

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
READY_BUNDLE = os.environ.get("JUMPSEAT_TEST_BUNDLE")  # saves building one while developing


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI nothing may skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Conversions are made afresh by the code under test. Downloads are kept."""
    from huggingface_hub import constants

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", constants.HF_HOME)
        if not READY_BUNDLE:
            patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def smol_q4():
    return as_gguf(SMOL, "q4_0")


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    tiny_decoder(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_q4(tiny_checkpoint):
    return as_gguf(tiny_checkpoint, "q4_0")


@pytest.fixture(scope="session")
def sample_bundle(tmp_path_factory, smol_q4):
    from jumpseat.studio.build import SAMPLE_MANUAL, build_bundle

    if READY_BUNDLE:
        return Path(READY_BUNDLE)
    folder = tmp_path_factory.mktemp("sample") / "bundle"
    build_bundle([SAMPLE_MANUAL], folder, str(smol_q4))
    return folder


@pytest.fixture(scope="session")
def spoken():
    """Turns text into samples at 16 kHz, in another voice than the guide's, the same each time."""
    import numpy as np
    import piper
    import soxr

    name = "en/en_US/john/medium/en_US-john-medium.onnx"
    voice = piper.PiperVoice.load(
        *(fetch_file("rhasspy/piper-voices", name + end) for end in ("", ".json"))
    )
    steady = piper.SynthesisConfig(noise_scale=0, noise_w_scale=0)

    def speak(text):
        samples = np.concatenate(
            [piece.audio_float_array for piece in voice.synthesize(text, steady)]
        )
        return soxr.resample(samples, voice.config.sample_rate, 16000)

    return speak
