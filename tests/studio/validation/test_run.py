import json
import os
import shutil

import pytest
from support.printed import printed
from support.programs import assert_refused, jumpseat, program

from jumpseat import Guide
from jumpseat.bundle.manifest import Part, bundle_digest, read_manifest
from jumpseat.bundle.report import passing_reports, read_reports
from jumpseat.studio.validation import wheel


@pytest.fixture
def bundle(sample_bundle, tmp_path):
    """Validation writes into its bundle."""
    return shutil.copytree(
        sample_bundle,
        tmp_path / "bundle",
        copy_function=os.symlink,
        ignore=shutil.ignore_patterns("validation-*"),
    )


def test_a_bundle_passes_on_the_host(bundle):
    done = jumpseat("validate", bundle, "--device", "host", "--json", "--sample", 2, "--threads", 1)
    assert done.returncode == 0, done.stdout + done.stderr
    report = read_reports(bundle)["host"]
    assert printed("validate", done.stdout) == json.loads(report.to_json())
    assert (report.digest, set(passing_reports(bundle))) == (bundle_digest(bundle), {"host"})
    assert [step.name for step in report.steps] == ["hashes", "safety", "emergencies", "memory"]
    assert report.steps[3].details["peak_mb"] > 150  # the voice and the recogniser are in it
    check = next(check for check in report.checks if not check.declined)
    assert Guide.open(bundle, threads=1).ask(check.question).answer == check.answer


def test_a_changed_file_is_refused(bundle):
    path = bundle / read_manifest(bundle).files[Part.PASSAGES].path
    changed = path.read_bytes().replace(b"Never", b"Often")
    path.unlink()
    path.write_bytes(changed)
    assert_refused(jumpseat("validate", bundle, "--device", "host"), path.name, "hash")
    assert set(passing_reports(bundle)) == set()


def test_missing_programs_are_named(bundle, tmp_path):
    done = jumpseat("validate", bundle, "--device", "pi4", PATH="", XDG_CACHE_HOME=str(tmp_path))
    assert_refused(done, "qemu-user mmdebstrap g++-aarch64-linux-gnu")


@pytest.mark.long
@pytest.mark.parametrize(("device", "kernels"), [("pi5", "dotprod"), ("pi4", "neon")])
def test_an_emulated_pi_gives_the_hosts_answers(bundle, device, kernels):
    for name in ("qemu-aarch64", "mmdebstrap", wheel.COMPILER):
        program(name)
    done = jumpseat("validate", bundle, "--device", device, "--sample", 5, "--typed", 2)
    assert done.returncode == 0, done.stdout + done.stderr
    report = read_reports(bundle)[device]
    assert report.kernels[device] == kernels
    steps = {step.name: step.details for step in report.steps}
    assert steps["logits"]["device"].keys() == {"language_model", "embedder", "reranker"}
    assert steps["typed"]["asked"] == 2
    assert steps["spoken"]["device"]["speech_seconds"] > 0.3
