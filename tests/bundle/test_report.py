import json
import subprocess
import sys
from dataclasses import replace

import pytest

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import NAME, bundle_digest
from jumpseat.bundle.report import (
    ReferenceAnswer,
    ValidationReport,
    ValidationStep,
    passing_reports,
    read_reports,
    report_path,
    write_report,
)


@pytest.fixture
def report(tmp_path):
    (tmp_path / NAME).write_text("{}")
    steps, checks = (
        [ValidationStep("hashes", True, "fine", {"n": 1})],
        [ReferenceAnswer("Öl?", "5 L.", False)],
    )
    made = ValidationReport(
        bundle_digest(tmp_path), "host", "", "0.2.0", 1, {"host": "avx2"}, steps, checks
    )
    write_report(tmp_path, made)
    return made


def test_only_devices_that_passed_every_step_count(tmp_path, report):
    failed = replace(
        report, device="pi5", steps=[*report.steps, ValidationStep("logits", False, "", {})]
    )
    write_report(tmp_path, failed)
    write_report(tmp_path, replace(report, device="pi4", steps=[]))
    assert set(passing_reports(tmp_path)) == {"host"}
    assert read_reports(tmp_path)["pi5"] == failed


def test_a_report_counts_only_for_its_digest_and_its_device(tmp_path, report):
    report_path(tmp_path, "pi5").write_text(report.to_json())
    assert set(passing_reports(tmp_path)) == {"host"}
    (tmp_path / NAME).write_text("{ }")
    assert read_reports(tmp_path) == {}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "Upgrade"),
        ({"format": "other"}, "not a validation report"),
        ({"steps": 3}, "not a validation report"),
        ({"passed": False}, "not a validation report"),
    ],
)
def test_a_newer_or_damaged_report_is_refused(tmp_path, report, change, words):
    report_path(tmp_path, "host").write_text(json.dumps(json.loads(report.to_json()) | change))
    with pytest.raises(JumpseatError, match=words):
        set(passing_reports(tmp_path))


def test_reading_a_report_needs_no_numpy():
    code = "import sys, jumpseat.bundle.report; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
