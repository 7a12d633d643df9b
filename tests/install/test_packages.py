"""The sdist and the wheels, and Jumpseat as they install it outside the checkout."""

import json
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from support.programs import ROOT, assert_refused, output_of, program

from jumpseat.studio.validation import wheel as wheels

pytestmark = pytest.mark.slow


def built(folder, *options, source=ROOT):
    """The wheel is made from the sdist."""
    output_of(sys.executable, "-m", "build", "--outdir", folder, *options, source)
    return next(folder.glob("*.whl"))


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {str(path.relative_to(folder)) for path in paths}


def test_the_packages_hold_every_file_of_the_project_and_none_of_its_users(tmp_path):
    clone = tmp_path / "clone"
    for folder in ("src", "native"):
        shutil.copytree(ROOT / folder, clone / folder)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, clone)
    own = files_in(clone)
    (clone / "fleet/keys").mkdir(parents=True)
    for name in ("manual.pdf", "fleet/keys/root.pem"):
        (clone / name).touch()

    options = "--no-isolation", "--skip-dependency-check", "-Cwheel.cmake=false"
    wheel = built(tmp_path, *options, source=clone)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as sdist:
        assert {name.partition("/")[2] for name in sdist.getnames()} == {*own, "PKG-INFO"}
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == files_in(clone / "src")
    assert "jumpseat/py.typed" in packed


@pytest.mark.long
def test_the_cross_built_wheel_holds_a_library_for_aarch64(tmp_path):
    program(wheels.COMPILER)
    wheels.build_wheel(ROOT, tmp_path)
    (wheel,) = tmp_path.glob("jumpseat-*-py3-none-linux_aarch64.whl")
    library = zipfile.ZipFile(wheel).read("jumpseat/engine/libjumpseat.so")
    assert (library[:4], library[18]) == (b"\x7fELF", 183)  # EM_AARCH64


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_devices_install_answers_and_runs_the_demo_once_it_has_taken_the_advice(
    source, sample_bundle, tmp_path, monkeypatch
):
    """The git URL gives the last commit. The pip of Python 3.11 wants a host in it."""
    program("git")
    url = built(tmp_path).as_uri() if source == "wheel" else f"git+file://localhost{ROOT}"
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    output_of(sys.executable, "-m", "venv", "venv")
    pip, jumpseat = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/jumpseat"
    output_of(pip, "install", "--no-compile", f"jumpseat[voice] @ {url}")

    installed = {
        each["name"].lower() for each in json.loads(output_of(pip, "list", "--format=json"))
    }
    assert not installed & {"torch", "scipy", "matplotlib", "fastapi", "sqlalchemy", "pyarrow"}
    question = "How tight should the wheel nuts be?"
    assert b"Source: " in output_of(jumpseat, "ask", sample_bundle, question, "--say", "said.wav")

    refused = subprocess.run([jumpseat, "demo"], capture_output=True, text=True)
    assert_refused(refused, "'studio'")
    output_of(*shlex.split(refused.stderr.partition("Run: ")[2]), "--no-compile")
    assert output_of(jumpseat, "demo").count(b"first audio") == 2
