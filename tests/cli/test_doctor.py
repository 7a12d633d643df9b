import os
import platform
import re
from ctypes.util import find_library
from pathlib import Path

import pytest
from support.printed import printed
from support.programs import jumpseat

from jumpseat.device.machine import parse_cpu
from jumpseat.engine import native


@pytest.fixture
def audio(tmp_path):
    """The environment of a machine whose one sound card is called "cabin"."""
    (tmp_path / "alsa.conf").write_text("pcm.cabin { type null }\npcm.default { type null }\n")
    return {
        "ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"),
        "JACK_DEFAULT_SERVER": tmp_path.name,
        "PULSE_SERVER": f"unix:{tmp_path}/none",
    }


def test_doctor_shows_the_cpu_the_kernels_and_the_memory(audio):
    machine = printed("doctor", jumpseat("doctor", "--json", **audio).stdout)
    assert machine["cpu"]["architecture"] == platform.machine()
    assert (
        [machine["kernels"]] == machine["available_kernels"][:1] == native.available_kernels()[:1]
    )
    assert ("avx2" in machine["cpu"]["features"]) == ("avx2" in machine["available_kernels"])
    assert 1 <= machine["threads"] <= len(os.sched_getaffinity(0))
    kilobytes = int(Path("/proc/meminfo").read_text().split()[1])
    assert machine["memory"]["total_bytes"] == pytest.approx(1024 * kilobytes, rel=0.01)
    assert machine["extras"]["voice"] and machine["extras"]["fleet"]

    text = jumpseat("doctor", **audio).stdout
    assert re.search(rf"Kernels +{machine['kernels']},", text)


@pytest.mark.skipif(not find_library("portaudio"), reason="needs PortAudio")
def test_doctor_shows_the_audio_devices(audio):
    machine = printed("doctor", jumpseat("doctor", "--json", **audio).stdout)
    assert "cabin" in [device["name"] for device in machine["audio"]["devices"]]
    assert "cabin (" in jumpseat("doctor", **audio).stdout


@pytest.mark.parametrize(
    ("description", "name", "features"),
    [
        (
            "Features\t: fp asimd asimdhp asimddp\n\nModel\t\t: Raspberry Pi 5\n",
            "Raspberry Pi 5",
            ["asimd", "asimddp"],
        ),
        (
            "machdep.cpu.brand_string: Apple M1\nhw.optional.arm.FEAT_DotProd: 1\n"
            "hw.optional.arm.FEAT_I8MM: 0\nhw.optional.neon: 1\n",
            "Apple M1",
            ["feat_dotprod", "neon"],
        ),
    ],
)
def test_other_cpus_are_described(description, name, features):
    cpu = parse_cpu(description)
    assert (cpu.name, cpu.features) == (name, features)
