"""Help, the version and shell completion."""

import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from support.programs import jumpseat, output_of, program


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


def test_help_loads_no_heavy_library():
    script = "import sys, jumpseat.cli; print({'numpy', 'tokenizers', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
