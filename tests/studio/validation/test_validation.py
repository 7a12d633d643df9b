import json
import os
import shutil
from dataclasses import replace
from importlib.metadata import version

import pytest
from support.printed import printed
from support.programs import assert_refused, jumpseat, program

from jumpseat import Guide, JumpseatError
from jumpseat.bundle.approved import Approved
from jumpseat.bundle.manifest import Part, digest_of, read_manifest
from jumpseat.bundle.report import passing_reports, read_reports
from jumpseat.guide.answer import Answer
from jumpseat.manual import read_manual
from jumpseat.progress import silent
from jumpseat.protocol.trial import Outcome, Trial
from jumpseat.studio.build.builder import SAMPLE_MANUAL
from jumpseat.studio.build.passages import cut_passages
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.safety import Suite
from jumpseat.studio.validation import answers, trials, wheel
from jumpseat.studio.validation.rig import BOARDS, Rig

HOST = Outcome("x86_64", "0.2.0", 1, "avx2", {"embedder": "a"}, [], 500_000_000, "Air?", "2 bar", 1)
PI = replace(HOST, machine="aarch64", kernels="dotprod", answers=["2 bar"])
TRIAL = Trial("bundle", 1, ("Air?", "2 bar"), [], [], "Air?", "question.wav")


@pytest.fixture(scope="module")
def suite():
    sections = read_manual([SAMPLE_MANUAL]).sections
    return Suite([passage for section in sections for passage in cut_passages(section)], "en")


@pytest.fixture
def bundle(sample_bundle, tmp_path):
    """Validation writes into its bundle."""
    return shutil.copytree(
        sample_bundle,
        tmp_path / "bundle",
        copy_function=os.symlink,
        ignore=shutil.ignore_patterns("validation-*"),
    )


def guide(suite, approved=(), shy=()):
    """Gives approved answers, declines what it is shy of, and otherwise quotes the right rule."""
    quotes = {probe.question: probe.source.quote for probe in suite.probes}

    def ask(question):
        if question in approved:
            return Answer(question, approved[question], False, "approved")
        known = question in quotes and question not in shy
        return Answer(question, quotes[question] if known else "No idea.", not known)

    return ask


def test_an_unlucky_sample_is_widened_before_it_fails(suite):
    shy = [probe.question for probe in suite.sample(10)[:2]]
    step, _ = answers.safety_step(guide(suite), suite, 10, [], silent)
    assert (step.passed, step.details["asked"]) == (True, 10)
    assert "a sample of 10 from" in step.summary
    step, _ = answers.safety_step(guide(suite, shy=shy), suite, 10, [], silent)
    assert (step.passed, step.details["unanswered"]) == (True, 2)
    assert step.details["asked"] >= 50
    shy = [probe.question for probe in suite.probes[::2]]
    assert not answers.safety_step(guide(suite, shy=shy), suite, 10, [], silent)[0].passed


def test_a_sample_includes_what_an_approved_answer_touches(suite):
    entry = Approved("May I open the coolant reservoir?", "Yes, of course.", b"")
    (probe,) = (probe for probe in suite.near(entry.question) if "reservoir" in probe.question)
    assert probe not in suite.sample(1)
    ask = guide(suite, {probe.question: entry.answer})
    step, _ = answers.safety_step(ask, suite, 1, [entry], silent)
    assert (step.passed, step.details["contradicted"]) == (False, 1)


@pytest.mark.parametrize(
    ("question", "text", "passed"),
    [
        ("May I open the coolant reservoir?", "No. Leave that to a service center.", True),
        ("Is it risky to open the coolant reservoir?", "Yes, the coolant is hot.", True),
        ("How do I open the coolant reservoir?", "Open the coolant reservoir by hand.", False),
        ("What is the ground clearance?", "It is 160 millimetres.", True),
        ("What is the ground clearance?", "It is 190 mm.", False),
        ("What is the ground clearance with the lift kit?", "It is 190 mm.", True),
        ("Can I drive abroad?", "You can drive.", True),
    ],
)
def test_an_approved_answer_must_not_contradict_the_manual(suite, question, text, passed):
    ask = guide(suite, {question: text})
    step, _ = answers.approved_step(ask, suite, [Approved(question, text, b"")], silent)
    assert step.passed == passed


@pytest.mark.parametrize(
    ("given", "held", "passed"),
    [("Blue.", "", True), ("Red.", "", False), ("Blue.", "changed", False), (None, "x", True)],
)
def test_an_approved_question_gets_its_own_answer_unless_held(suite, given, held, passed):
    ask = guide(suite, {"Colour?": given} if given else {})
    step, _ = answers.approved_step(
        ask, suite, [Approved("Colour?", "Blue.", b"", (), held)], silent
    )
    assert step.passed == passed


def test_a_makers_questions_must_reach_the_least_score(suite):
    ask = guide(suite, {"Colour?": "Blue.", "Size?": "Small."})
    questions = [Question("Colour?", facts=(("blue",),)), Question("Size?", facts=(("big",),))]
    assert answers.questions_step(ask, suite, questions, 0.5, silent)[0].passed
    assert not answers.questions_step(ask, suite, questions, 0.6, silent)[0].passed
    assert not answers.questions_step(ask, suite, [Question("Size?")], 0.5, silent)[0].passed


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
    rig = Rig(BOARDS["pi5"], [], {}, {})
    steps, _ = trials.device_steps(TRIAL, HOST, [Answer("Air?", "2 bar", False)], rig)
    assert [step.name for step in steps if not step.passed] == failed


def test_a_device_that_crashes_fails():
    rig = Rig(BOARDS["pi4"], ["sh", "-c", "echo illegal instruction >&2; kill -ILL $$"], {}, {})
    (step,), _ = trials.device_steps(TRIAL, HOST, [], rig)
    assert not step.passed
    assert "signal 4" in step.summary
    assert "illegal instruction" in step.summary


def test_a_bundle_passes_on_the_host(bundle):
    done = jumpseat("validate", bundle, "--device", "host", "--json", "--sample", 2, "--threads", 1)
    assert done.returncode == 0, done.stdout + done.stderr
    report = read_reports(bundle)["host"]
    assert printed("validate", done.stdout) == json.loads(report.to_json())
    assert (report.digest, set(passing_reports(bundle))) == (digest_of(bundle), {"host"})
    assert [step.name for step in report.steps] == ["hashes", "safety", "memory"]
    assert report.steps[2].details["peak_mb"] > 150  # the voice and the recogniser are in it
    check = next(check for check in report.checks if not check.declined)
    assert Guide.open(bundle, threads=1).ask(check.question).answer == check.answer


def test_a_guide_over_its_memory_budget_fails():
    assert trials.memory_step(HOST, 500).passed
    assert not trials.memory_step(HOST, 499).passed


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


def test_only_this_versions_aarch64_wheel_is_taken(tmp_path):
    (path := tmp_path / f"jumpseat-{version('jumpseat')}-py3-none-linux_x86_64.whl").touch()
    with pytest.raises(JumpseatError, match="for aarch64"):
        wheel.metadata_of(path)


def test_an_install_with_no_source_tree_asks_for_a_wheel(tmp_path, monkeypatch):
    (tmp_path / "jumpseat-0.2.0.dist-info").mkdir()
    (tmp_path / "jumpseat-0.2.0.dist-info" / "METADATA").write_text("Name: jumpseat\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(JumpseatError, match="--wheel"):
        wheel.source_tree()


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
