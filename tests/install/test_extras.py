"""Which library comes with which extra, and what a user without it is told."""

import json
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.programs import ROOT, assert_refused

from jumpseat.errors import JumpseatError
from jumpseat.extras import EXTRA_MODULES, require_extras
from jumpseat.studio.build.builder import SAMPLE_MANUAL

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
WITHOUT = "import sys, jumpseat.cli; sys.modules.update(dict.fromkeys({})); jumpseat.cli.main()"


def brought_by(*extras):
    """The distributions that pip installs for Jumpseat with these extras."""
    seen, waiting = set(), [("jumpseat", extra) for extra in ("", *extras)]
    while waiting:
        name, extra = entry = waiting.pop()
        if entry in seen:
            continue
        seen.add(entry)
        lines = EXTRAS.get(extra, PROJECT["dependencies"]) if name == "jumpseat" else requires(name)
        for each in map(Requirement, lines or []):
            if not each.marker or each.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(each.name), other) for other in ("", *each.extras)]
    return {name for name, _ in seen}


def with_only(extras, *arguments):
    """Runs a command that cannot import what the other extras bring."""
    kept = {module for extra in extras for module in EXTRA_MODULES[extra].split()}
    missing = {module for modules in EXTRA_MODULES.values() for module in modules.split()} - kept
    command = [sys.executable, "-c", WITHOUT.format(missing), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, input="", timeout=300)


def test_every_import_is_of_a_dependency_or_of_the_extra_that_is_named_for_it():
    homes = {
        module: set(map(canonicalize_name, names))
        for module, names in packages_distributions().items()
    }
    assert set(EXTRA_MODULES) == set(EXTRAS) - {"all", "dev"}
    for extra in set(EXTRA_MODULES) - {"spark"}:
        installed = brought_by(extra)
        assert [name for name in EXTRA_MODULES[extra].split() if not homes[name] & installed] == []
    graph = grimp.build_graph("jumpseat", include_external_packages=True, cache_dir=None)
    imported = {name.partition(".")[0] for name in graph.modules} - sys.stdlib_module_names
    others, plain = imported - {"jumpseat", *" ".join(EXTRA_MODULES.values()).split()}, brought_by()
    assert [name for name in others if not homes[name] & plain] == []


def test_a_device_gets_no_library_of_the_fleet_or_the_workstation():
    theirs = [line for extra in ("studio", "tune", "serve", "fleet") for line in EXTRAS[extra]]
    names = {canonicalize_name(Requirement(line).name) for line in theirs} - {"jumpseat"}
    names.remove("onnxruntime")  # Piper runs on it, as the workstation's OCR does
    # tokenizers, Rich and Typer require these three.
    assert brought_by("voice") & names <= {"huggingface-hub", "markdown-it-py", "pydantic"}


def test_all_is_everything_but_spark_and_the_demo_needs_no_torch():
    assert brought_by("all") == brought_by(*set(EXTRA_MODULES) - {"spark"})
    assert not any("spark" in line for line in EXTRAS["dev"])
    assert "torch" not in brought_by("studio", "voice", "serve", "fleet")


@pytest.mark.parametrize(
    ("installed", "wanted", "command"),
    [
        ([], "studio,voice", "demo -o {new}"),
        (["studio"], "studio,voice", "demo -o {new}"),
        (["voice"], "studio", "build {text} -o {new}"),
        (["studio"], "tune", "build {text} -o {new} --model {model} --method distill"),
        (["studio"], "tune", "tune {bundle} -o {new}"),
        ([], "voice", "ask {bundle} Why? --say {new}"),
        ([], "voice", "talk {bundle}"),
        ([], "studio", "quantize {checkpoint} -o {new}"),
        (["studio"], "tune", "quantize {model} -o {new} --method distill"),
        ([], "studio", "sweep {model} {text} -o {new}"),
        ([], "serve", "serve {model} --port 0"),
        (["serve"], "voice", "serve {bundle} --port 0"),
        (["voice"], "serve", "wyoming {bundle} --port 0"),
        (["serve"], "fleet", "fleet status {new}"),
    ],
)
def test_a_command_names_the_extra_that_it_lacks(
    installed, wanted, command, sample_bundle, tiny_q4, tiny_checkpoint, tmp_path
):
    places = {"new": tmp_path / "new", "text": SAMPLE_MANUAL, "bundle": sample_bundle}
    places |= {"model": tiny_q4, "checkpoint": tiny_checkpoint}
    done = with_only(installed, *(word.format(**places) for word in command.split()))
    assert_refused(done, f'{sys.executable} -m pip install "jumpseat[{wanted}]"')
    assert not any(tmp_path.iterdir())


def test_typed_questions_and_gguf_files_need_no_extra(sample_bundle, tiny_q4):
    done = with_only([], "ask", sample_bundle, "How tight should the wheel nuts be?")
    assert "Source: manual.md" in done.stdout, done.stderr
    assert with_only([], "generate", tiny_q4, "Check", "--raw", "-n", 2).returncode == 0
    machine = json.loads(with_only([], "doctor", "--json").stdout)
    assert not any(machine["extras"].values())
    assert "jumpseat[voice]" in machine["audio"]["problem"]


def test_a_module_of_another_extra_adds_that_one_and_any_other_is_a_bug():
    with (
        pytest.raises(JumpseatError, match="'studio' and 'voice' extras"),
        require_extras("studio"),
    ):
        raise ModuleNotFoundError(name="piper.voice")
    with pytest.raises(ModuleNotFoundError), require_extras():
        raise ModuleNotFoundError(name="jumpseat.nothing")
