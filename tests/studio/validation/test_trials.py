from dataclasses import replace

import pytest

from jumpseat.guide.answer import Answer
from jumpseat.protocol.trial import Trial, TrialResult
from jumpseat.studio.validation import trials
from jumpseat.studio.validation.emulator import BOARDS, Emulator

HOST = TrialResult(
    "x86_64", "0.2.0", 1, "avx2", {"embedder": "a"}, [], 500_000_000, "Air?", "2 bar", 1
)
PI = replace(HOST, machine="aarch64", kernels="dotprod", answers=["2 bar"])
TRIAL = Trial("bundle", 1, ("Air?", "2 bar"), [], [], "Air?", "question.wav")


@pytest.mark.parametrize(
    ("change", "failed"),
    [
        ({}, []),
        ({"kernels": "scalar"}, ["engine"]),
        ({"machine": "x86_64"}, ["engine"]),
        ({"numerics": 2}, ["engine"]),
        ({"logits": {"embedder": "b"}}, ["logits"]),
        ({"answers": ["3 bar"]}, ["typed"]),
        ({"reply": "3 bar"}, ["spoken"]),
        ({"heard": ""}, ["spoken"]),
        ({"speech_seconds": 0}, ["spoken"]),
    ],
)
def test_a_device_must_match_the_host(monkeypatch, change, failed):
    monkeypatch.setattr(trials, "run_trial", lambda *_: replace(PI, **change))
    emulator = Emulator(BOARDS["pi5"], [], {}, {})
    steps, _ = trials.check_device(TRIAL, HOST, [Answer("Air?", "2 bar", False)], emulator)
    assert [step.name for step in steps if not step.passed] == failed


def test_a_device_that_crashes_fails():
    emulator = Emulator(
        BOARDS["pi4"], ["sh", "-c", "echo illegal instruction >&2; kill -ILL $$"], {}, {}
    )
    (step,), _ = trials.check_device(TRIAL, HOST, [], emulator)
    assert not step.passed
    assert "signal 4" in step.summary
    assert "illegal instruction" in step.summary


def test_a_guide_over_its_memory_budget_fails():
    assert trials.check_memory(HOST, 500).passed
    assert not trials.check_memory(HOST, 499).passed
