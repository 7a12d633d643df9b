import os
from pathlib import Path

import pytest
from filelock import FileLock
from support.models import SMOL, tiny_decoder

from jumpseat.models.hub import fetch_file
from jumpseat.models.source import as_gguf

pytest_plugins = ["support.aws_fixtures", "support.fleet_fixtures"]

os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
READY_BUNDLE = os.environ.get("JUMPSEAT_TEST_BUNDLE")  # saves building one while developing
CPUS = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
SLOWEST_FIRST = ["native", "quantize", "device", "fleet", "cli", "serve", "studio", "formats"]
MODEL_FIXTURES = {"smol_q4", "tiny_checkpoint", "spoken"}  # and all that are built on them
# They test threads, or run in real time.
ON_EVERY_CPU = {"native", "engine", "voice", "assistant", "test_talk"}


def room_of(item):
    return item.path.relative_to(Path(__file__).parent).parts[0]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Workers take whole files in this order, so none is left with a long one at the end."""
    for item in items:
        if MODEL_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.model)
    places = {folder: place for place, folder in enumerate(SLOWEST_FIRST)}
    items.sort(key=lambda item: places.get(room_of(item), len(places)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """A worker keeps to its share of the CPUs, so that no engine starts a thread that must wait."""
    if CPUS and (worker := os.environ.get("PYTEST_XDIST_WORKER")):
        count = min(int(os.environ["PYTEST_XDIST_WORKER_COUNT"]), len(CPUS))
        share = CPUS[int(worker.removeprefix("gw")) % count :: count]
        everywhere = ON_EVERY_CPU & {room_of(item), item.path.stem}
        os.sched_setaffinity(0, CPUS if everywhere else share)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI nothing may skip: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory):
    """One for the whole run, which its workers share."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session", autouse=True)
def own_cache(common_folder):
    """Conversions are made afresh by the code under test. Downloads are kept."""
    from huggingface_hub import constants

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HOME", constants.HF_HOME)
        if not READY_BUNDLE:
            patch.setenv("XDG_CACHE_HOME", str(common_folder / "cache"))
        yield


@pytest.fixture(scope="session")
def smol_q4(common_folder):
    with FileLock(common_folder / "smol.lock"):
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
def sample_bundle(common_folder, smol_q4):
    from jumpseat.studio.build.builder import SAMPLE_MANUAL, build_bundle

    if READY_BUNDLE:
        return Path(READY_BUNDLE)
    folder = common_folder / "sample" / "bundle"
    with FileLock(common_folder / "sample.lock"):
        if not folder.exists():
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
