"""Help, completion and `doctor`."""

import os
import platform
import re
import subprocess
import sys
from ctypes.util import find_library
from importlib.metadata import version
from pathlib import Path

import pytest
from support.printed import printed
from support.programs import jumpseat, output_of, program

from jumpseat.device.machine import cpu_of
from jumpseat.engine import native


def test_help_imports_no_command():
    done = jumpseat("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "doctor" in done.stdout
    imported = set(re.findall(r"\| +([\w.]+)$", done.stderr, re.MULTILINE))
    ours = {name for name in imported if name.startswith("jumpseat.")}
    assert ours == {"jumpseat.cli", "jumpseat.errors", "jumpseat.extras"}
    assert not imported & {"numpy", "rich"}


def test_the_version_is_shown():
    done = jumpseat("--version")
    assert (done.returncode, done.stdout) == (0, f"jumpseat {version('jumpseat')}\n")


def test_the_commands_modules_import_no_numpy_until_they_run():
    script = "import sys; from jumpseat.cli import app; print(*sys.modules)"
    loaded = output_of(sys.executable, "-c", script).decode().split()
    assert "jumpseat.cli.build" in loaded and "numpy" not in loaded


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("doc", ["doctor"]), ("fleet enr", ["enroll"]), ("build --app", ["--approved"])],
)
def test_bash_completes_commands_and_options(typed, offered, tmp_path):
    script = f"""
        jumpseat --install-completion >/dev/null; source ~/.bashrc
        COMP_WORDS=(jumpseat {typed}) COMP_CWORD={len(typed.split())}
        $(complete -p jumpseat | grep -oP -- '-F \\K\\S+') jumpseat; echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        [program("bash"), "-c", script],
        env={"HOME": str(tmp_path), "PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == offered, done.stderr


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
    cpu = cpu_of(description)
    assert (cpu.name, cpu.features) == (name, features)
