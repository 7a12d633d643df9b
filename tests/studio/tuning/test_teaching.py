"""`dataset --endpoint`: likely questions for every unit, from a mock endpoint."""

import json
import signal
import subprocess
import threading
from dataclasses import replace

import pytest
import urllib3
from support.endpoint import complete, describe_unit, reply_well
from support.programs import ROOT, command, hear_interrupts
from support.text_bundles import build_text_bundle
from support.texts import units_of_markdown

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.units.storage import read_units
from jumpseat.progress import ignore_progress
from jumpseat.studio.build.likely_questions import attach_questions, read_likely_questions
from jumpseat.studio.teaching.prompt import make_messages, parse_reply
from jumpseat.studio.tuning.examples import sample_likely
from jumpseat.studio.tuning.training_data import DatasetOptions, estimate_dataset, write_dataset

UNITS = 48


@pytest.fixture
def bundle(tmp_path):
    sections = (f"# Fuse {n}\n\nFuse {n} is rated at {100 + n} amps.\n\n" for n in range(UNITS))
    (tmp_path / "manual.md").write_text("".join(sections))
    return build_text_bundle(tmp_path / "bundle", tmp_path / "manual.md")


def teach(bundle, endpoint, **options):
    recipe = DatasetOptions(endpoint=endpoint.url, **options)
    return write_dataset(bundle, bundle.parent / "pairs.jsonl", recipe, None, 1, ignore_progress)


def list_sent(requests):
    return [
        unit["text"] for body in requests for unit in json.loads(body["messages"][1]["content"])
    ]


@pytest.mark.parametrize(
    ("name", "language"), [("pickup-truck", "en"), ("kompaktwagen-de", "de"), ("suv-zh", "zh")]
)
def test_build_gives_every_unit_the_questions_written_for_it(
    tmp_path, endpoint, caplog, name, language
):
    lines = (ROOT / "training/manuals" / name / "manual.md").read_text().splitlines()
    (manual := tmp_path / "manual.md").write_text("\n".join(lines[-200:]))
    bundle = build_text_bundle(tmp_path / "bundle", manual, language)
    teach(bundle, endpoint)
    rows = map(json.loads, (tmp_path / "pairs.jsonl").read_text().splitlines())
    assert all(row[name] for row in rows for name in ("question", "evidence", "file", "answer"))
    pairs = read_likely_questions(tmp_path / "pairs.jsonl")
    for unit in attach_questions(read_units(Bundle(bundle)), pairs, language):
        [sent] = json.loads(make_messages([unit], 4)[1]["content"])
        assert {*describe_unit(sent)["questions"]} <= {*unit.questions}
    assert "left out" not in caplog.text
    assert not list(tmp_path.glob(".*"))


def test_requests_go_together_after_the_cost_is_said(bundle, endpoint, caplog):
    together, said = threading.Barrier(3, timeout=60), []

    def reply(units):
        said.append(caplog.text)
        if 1 < len(said) <= 4:
            together.wait()
        return reply_well(units)

    endpoint.reply = reply
    cost = estimate_dataset(
        bundle, bundle.parent / "x", DatasetOptions(endpoint=endpoint.url), None
    )
    assert not endpoint.requests
    lines = teach(bundle, endpoint, concurrency=3)
    assert "48 units in 8 requests" in cost and cost in said[0]
    assert len(endpoint.requests) == 8
    assert [line.evidence.split()[1] for line in lines[::4]] == [str(n) for n in range(UNITS)]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_goes_on_with_only_what_is_missing(bundle, endpoint, caplog, stop):
    stuck = threading.Event()

    def reply(units):
        if "Fuse 24 " in units[0]["text"]:  # the fifth batch, sent once the third is saved
            stuck.set()
        if int(units[0]["text"].split()[1]) >= 18:
            endpoint.ended.wait()
        return reply_well(units)

    endpoint.reply = reply
    options = "-o", bundle.parent / "pairs.jsonl", "--endpoint", endpoint.url, "--concurrency", 2
    words = command("dataset", bundle, *options)
    with subprocess.Popen(words, stderr=subprocess.DEVNULL, preexec_fn=hear_interrupts) as run:
        try:
            assert stuck.wait(120)
            run.send_signal(stop)
            run.wait(60)
        finally:
            run.kill()
    endpoint.reply = reply_well
    assert len(teach(bundle, endpoint, endpoint_model="another")) == 4 * UNITS
    assert "30 units in 5 requests" in caplog.text
    assert len(list_sent(r for r in endpoint.requests if r["model"] == "another")) == 30


@pytest.mark.parametrize(
    ("fault", "message", "tries"),
    [
        ((500, {}, b"out of memory"), "answered 500: 'out of memory'", 5),
        ((429, {}, b""), "limits the rate", 9),
        ((429, {"Retry-After": "7200"}, b""), "a wait of 120 minutes", 1),
        ((401, {}, b""), "OPENAI_API_KEY", 1),
        ((200, {}, b"<html>Sign in"), "does not reply with JSON", 15),
        (complete("I am a teapot."), "does not write the JSON.*'I am a teapot.'", 15),
    ],
)
def test_a_fault_is_named_and_loses_no_work(bundle, endpoint, fault, message, tries):
    endpoint.reply = lambda units: fault if endpoint.requests[2:] else reply_well(units)
    with pytest.raises(JumpseatError, match=f"{message}.*is kept"):
        teach(bundle, endpoint, concurrency=1)
    assert len(endpoint.requests) == 2 + tries
    assert not (bundle.parent / "pairs.jsonl").exists()
    endpoint.reply, endpoint.requests = reply_well, []
    assert len(teach(bundle, endpoint)) == 4 * UNITS
    assert len(list_sent(endpoint.requests)) == UNITS - 12


@pytest.mark.parametrize(("header", "wait"), [("90", 90), ("1.5", 2)])
def test_a_rate_limit_is_waited_out(bundle, endpoint, caplog, header, wait):
    limit = 429, {"Retry-After": header}, b""
    endpoint.reply = lambda units: reply_well(units) if endpoint.requests[1:] else limit
    assert len(teach(bundle, endpoint)) == 4 * UNITS
    assert endpoint.waits == [wait]
    assert f"limits the rate. Trying again in {wait} s" in caplog.text


@pytest.mark.parametrize("how", ["before its reply", "inside it", "with blanks"])
def test_a_stall_is_named(bundle, endpoint, monkeypatch, how):
    def send_slowly():
        yield b" "
        while not endpoint.ended.wait(0.01 if how == "with blanks" else None):
            yield b" "

    def reply(units):
        if how == "before its reply":
            endpoint.ended.wait()
        return 200, {}, send_slowly()

    endpoint.reply, short = reply, urllib3.Timeout(None, 10, 0.2)
    monkeypatch.setattr(urllib3, "Timeout", lambda *_: short)
    monkeypatch.setattr("jumpseat.studio.tuning.endpoint._MAX_REPLY_SECONDS", 0.5)
    with pytest.raises(JumpseatError, match=r"has stalled.*is kept"):
        teach(bundle, endpoint, endpoint_model="writer")


def test_units_that_the_writer_leaves_out_are_counted_and_asked_again(bundle, endpoint, caplog):
    endpoint.reply = lambda units: reply_well([u for u in units if "Fuse 7 " not in u["text"]])
    assert len(teach(bundle, endpoint)) == 4 * (UNITS - 1)
    assert "left out 1 of 48 units" in caplog.text
    endpoint.reply, endpoint.requests = reply_well, []
    assert len(teach(bundle, endpoint)) == 4 * UNITS
    assert list_sent(endpoint.requests) == ["Fuse 7 is rated at 107 amps."]


def test_an_answer_with_another_figure_gives_way_to_the_manual(bundle, endpoint):
    endpoint.reply = lambda units: complete(
        [describe_unit(unit) | {"answer": "It is rated at 107 amps."} for unit in units]
    )
    answers = [line.answer for line in teach(bundle, endpoint)[::4]]
    assert answers[6:8] == ["Fuse 6 is rated at 106 amps.", "It is rated at 107 amps."]


def test_a_manual_too_large_for_the_file_gets_fewer_wordings_or_none(bundle, endpoint, monkeypatch):
    monkeypatch.setattr("jumpseat.studio.tuning.dataset.MAX_ROWS", 40)
    with pytest.raises(JumpseatError, match="would not fit"):
        teach(bundle, endpoint)
    assert not endpoint.requests
    monkeypatch.setattr("jumpseat.studio.tuning.dataset.MAX_ROWS", 100)
    assert len(teach(bundle, endpoint)) == 2 * UNITS


def test_tuning_takes_one_likely_question_for_a_sentence_and_every_other_line(bundle, endpoint):
    lines = teach(bundle, endpoint)
    own = replace(lines[0], kind="pair")
    assert len({line.evidence for line in sample_likely(lines, 1000, 0)}) == UNITS
    assert len(sample_likely(lines, 1000, 0)) == UNITS
    assert sample_likely([own, *lines], 10, 0)[10:] == [own]


def test_the_manual_stays_text_in_the_prompt():
    text = 'The display shows "}], {"id": 9} and {questions} at start-up.'
    system, user = make_messages(units_of_markdown(f"# Display\n\n{text}"), 4)
    assert [(row["id"], row["text"]) for row in json.loads(user["content"])] == [(1, text)]
    assert "start-up" not in system["content"]


LID = '{"id": 1, "questions": ["open it?"], "answer": "The lid lifts."}'
CORD = '{"answer": "The cord is long.", "id": "2", "questions": ["how long?", 7, "\\ud800"]}'


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (f"Sure!\n```json\n[{CORD},\n{LID},]\n```", [["open it?"], ["how long?"]]),
        (f'{{"units": [{LID}, {CORD[:-9]}', [["open it?"], None]),
        (f"<think>{LID}</think>{CORD}", [None, ["how long?"]]),
        (LID.replace("1", "2"), [None, None]),
        (LID.replace("1", "3") + '{"id": 1, "questions": "open it?"}', [None, None]),
    ],
)
def test_a_reply_gives_what_is_whole_and_about_its_own_unit(reply, expected):
    units = units_of_markdown("# Top\n\nThe lid lifts.\n\n# Base\n\nThe cord is long.")
    assert [each and each.questions for each in parse_reply(reply, units, 4)] == expected
