"""The review backend with the real engine, on the sample manual."""

from types import SimpleNamespace

import pytest

from jumpseat import Guide
from jumpseat.bundle.manifest import read_manifest
from jumpseat.bundle.report import ValidationReport
from jumpseat.cli.fleet.backend import StudioBackend
from jumpseat.cli.fleet.demo import QUESTION
from jumpseat.errors import JumpseatError
from jumpseat.progress import ignore_progress
from jumpseat.studio.faq.amend import amend_bundle
from jumpseat.studio.validation import run
from jumpseat.studio.validation.trials import check_memory

TORQUE = "How tight should the wheel nuts be?"


def test_an_amended_bundle_differs_by_kilobytes_and_can_be_put_back(sample_bundle, tmp_path):
    answers = {QUESTION: "There are none.", TORQUE: "Use 90 Nm."}
    warnings = amend_bundle(sample_bundle, tmp_path / "next", answers, threads=1)
    assert len(warnings) == 1 and "says 90 nm, but the manual says 150 nm" in warnings[0].lower()
    old, new = read_manifest(sample_bundle), read_manifest(tmp_path / "next")
    assert old.files.items() <= new.files.items() and old.models == new.models
    added = {part: new.files[part].bytes for part in new.files.keys() - old.files.keys()}
    assert sorted(part.partition(".")[0] for part in added) == ["approved"] * 2 + ["speech"] * 2
    assert sum(added.values()) < 50_000
    assert Guide.open(tmp_path / "next", threads=1).ask(QUESTION).answer == "There are none."
    amend_bundle(tmp_path / "next", tmp_path / "next", {}, [q.upper() for q in answers], 1)
    assert read_manifest(tmp_path / "next") == old


def test_an_amended_bundle_is_held_to_the_memory_that_its_base_was_allowed(monkeypatch):
    def report(peak_mb, budget_mb):
        step = check_memory(SimpleNamespace(peak_bytes=peak_mb * 10**6), budget_mb)
        return ValidationReport("", "host", "", "", 1, {}, [step], [])

    monkeypatch.setattr(run, "validate", lambda _, options, __: report(1500, options.memory_mb))
    StudioBackend().validate(None, "host", ignore_progress, report(1400, 2000))
    with pytest.raises(JumpseatError, match="may take 1,450 MB"):
        StudioBackend().validate(None, "host", ignore_progress, report(1400, 1450))
