"""The real guide on a device, and what reaches the fleet."""

import json
import subprocess
import threading
from contextlib import closing
from dataclasses import replace

import pytest
from support.events import stored
from support.fleet import update, wait_for
from support.programs import command

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.device.assistant_source import open_source
from jumpseat.device.folder import OUTBOX_FILE
from jumpseat.device.telemetry import feedback, outbox, privacy
from jumpseat.device.telemetry.uploader import BackgroundUploader, make_transport, send_events
from jumpseat.fleet.events.columns import REASON_BITS
from jumpseat.guide import quality

NUTS, CHEESE = "How tight should the wheel nuts be?", "Which cheese goes with figs?"


@pytest.fixture(scope="module")
def assistant(sample_bundle):
    return Assistant(sample_bundle, threads=1)


@pytest.fixture
def drive(rig, car, assistant):
    """One run of a guide. Returns each stored event's reasons, in the order of recording."""
    runs = []

    def drive(*questions, milliseconds=100, **changes):
        with closing(open_source(car.folder, lambda _: assistant)) as source:
            for question in questions:
                timings = {"first_sentence": 1, "first_audio": milliseconds}
                answer = Turn(source.current()).answer(question)
                source.record(replace(answer, timings_ms=timings, **changes))
        send_events(car, make_transport(car))
        known = {name for name, _ in runs}
        runs.extend(row for row in stored(rig.fleet, "id, reasons") if row[0] not in known)
        return [[name for name, bit in REASON_BITS.items() if bits & bit] for _, bits in runs]

    return drive


def everything_on(device):
    return b"".join(path.read_bytes() for path in device.folder.glob("*.*"))


def test_nothing_is_recorded_or_sent_without_consent(car, proxy, drive):
    assert drive(NUTS, CHEESE) == []
    assert not outbox.exists(car) and not proxy.paths


def test_metrics_hold_no_words_on_either_side(rig, car, drive):
    privacy.set_consent(car, "metrics")
    assert drive(NUTS, CHEESE) == [[], ["declined"]]
    assert not [word for word in (b"wheel", b"chees") if word in everything_on(car).lower()]
    words = "coalesce(question, answer, passage, file, section, page::text)"
    found = stored(rig.fleet, f"declined, {words}, release, support, latency_ms, spoken")
    assert found == [(False, None, "1", 1, 100, True), (True, None, "1", None, 100, True)]


def test_text_holds_the_words_without_personal_details(rig, car, drive):
    privacy.set_consent(car, "text")
    drive(NUTS, f"{CHEESE} Write to ann@example.com")
    assert b"example.com" not in everything_on(car)
    answered, refused = stored(rig.fleet, "declined, question, answer, passage, section")
    assert answered[1] == NUTS and "150 Nm" in answered[2] == answered[3] and answered[4]
    assert refused[1] == f"{CHEESE} Write to [mail]" and refused[2] != refused[3]


def test_a_later_run_flags_the_answer_that_was_asked_again_or_did_not_help(rig, car, drive):
    privacy.set_consent(car, "metrics")
    assert drive("That did not help.", NUTS, "next", "stop") == [[]]
    assert drive("how tight should wheel nuts be") == [[], [], ["asked_again"]]
    assert drive("That didn't help", "that was not helpful")[3:] == [["unhelpful"]]
    assert drive(NUTS)[4:] == [[], ["asked_again"]]
    assert stored(rig.fleet, "countif(is_answer), countif(flagged)") == [(3, 2)]


def test_another_subject_a_new_release_or_a_long_pause_is_no_repeat(rig, car, drive, monkeypatch):
    privacy.set_consent(car, "metrics")
    drive("How do I change the front wiper blades?", "How do I change the key's battery?", NUTS)
    rig.ship("2")
    update(car)
    drive(NUTS)
    monkeypatch.setattr(feedback, "_REPEAT_WINDOW_MS", 0)
    assert [reasons for reasons in drive(NUTS) if "asked_again" in reasons] == []


def test_slow_unsupported_and_replaced_answers_are_flagged(car, drive, assistant, monkeypatch):
    privacy.set_consent(car, "metrics")
    monkeypatch.setattr(feedback, "_REPEAT_WINDOW_MS", -1)
    replaced = replace(Turn(assistant).answer(NUTS).evidence, failed_check="a figure differs")
    drive(NUTS, milliseconds=quality.SLOW_MS + 1)
    invented = replace(replaced, failed_check="", text="Hit them with a hammer until they squeak.")
    drive(NUTS, origin="generated", evidence=invented)
    assert drive(NUTS, evidence=replaced) == [["slow"], ["unsupported"], ["failed_check"]]


def test_an_outbox_that_cannot_be_used_stops_no_answer(car, assistant, caplog):
    privacy.set_consent(car, "text")
    (car.folder / OUTBOX_FILE).mkdir()
    with closing(open_source(car.folder, lambda _: assistant)) as source:
        for _ in range(2):
            source.record(Turn(source.current()).answer(NUTS))
    assert caplog.text.count("was not recorded") == 1


def test_an_answer_waits_neither_for_its_score_nor_for_the_disk(car, assistant, monkeypatch):
    privacy.set_consent(car, "metrics")
    handed_over, score = threading.Event(), quality.score_answer
    monkeypatch.setattr(quality, "score_answer", lambda *a: handed_over.wait(120) and score(*a))
    monkeypatch.setattr(BackgroundUploader, "_run", lambda _: None)
    with closing(open_source(car.folder, lambda _: assistant)) as source:
        source.record(Turn(source.current()).answer(NUTS))
        waiting = outbox.count_waiting(car)
        handed_over.set()
    assert (waiting, outbox.count_waiting(car)) == (0, 1)


def test_ask_sends_while_it_runs_and_a_kill_loses_no_earlier_answer(rig, car, proxy, sample_bundle):
    slot = car.bundle(car.state().active)
    slot.rename(slot.with_name("unused"))
    slot.mkdir()
    for path in sample_bundle.iterdir():
        (slot / path.name).symlink_to(path)
    privacy.set_consent(car, "text")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command("ask", car.folder, "--json", "--threads", 1), **pipes) as ask:

        def answer_to(question):
            print(question, file=ask.stdin, flush=True)
            return json.loads(ask.stdout.readline())

        answer_to(NUTS)
        wait_for(lambda: stored(rig.fleet), "the first event")
        proxy.meddle = lambda *_: None
        assert answer_to(CHEESE)["declined"]
        answer_to("stop")  # which makes no event
        ask.kill()
    proxy.behave()
    update(car)
    assert stored(rig.fleet, "question") == [NUTS, CHEESE]


def test_an_answer_that_signals_shaped_makes_no_event(rig, car, sample_bundle):
    privacy.set_consent(car, "text")
    assistant = Assistant(sample_bundle, threads=1, converses=True)
    signals, wheel = assistant.guide.pipeline.vehicle.signals, "Axle.Row1.Wheel.Left.Tire"
    signals.set(f"Vehicle.Chassis.{wheel}.Pressure", 150, lasting=True)
    signals.set(f"Vehicle.Chassis.{wheel}.IsPressureLow", True, lasting=True)
    questions = NUTS, "Are my tyres OK?", "What's that light?", "that is wrong"
    with closing(open_source(car.folder, lambda _: assistant)) as source:
        for question in questions:
            source.record(Turn(source.current()).answer(question))
        signals.set("Vehicle.Speed", 80, lasting=True)
        source.record(Turn(source.current()).answer("How do I change a wheel?"))
    send_events(car, make_transport(car))
    assert stored(rig.fleet, "question") == [NUTS]
