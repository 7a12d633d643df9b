"""`talk` and `bench` in real time, on a PulseAudio null sink."""

import json
import shutil
import signal
from contextlib import ExitStack, chdir

import numpy as np
import pytest
from support.fleet import update, validated
from support.printed import printed
from support.programs import assert_refused, jumpseat, program

from jumpseat.bench.voice.cabin import AUDIBLE, PROGRAMS, SimulatedCabin, wait_for
from jumpseat.fleet.releases import publishing
from jumpseat.voice.audio.recording import SAMPLE_RATE

QUESTION = "How do I turn on the child locks?"


@pytest.fixture
def cabin(tmp_path_factory):
    for name in PROGRAMS:
        program(name)
    return SimulatedCabin(tmp_path_factory.mktemp("pulse"))


@pytest.mark.long
def test_it_answers_aloud_and_outlives_its_sound_card(cabin, sample_bundle, spoken, tmp_path):
    question = spoken(QUESTION)

    def ask(talk):
        cabin.play(question)
        assert talk.read_answer().startswith("Heard: ")
        assert "child" in talk.read_answer().lower()
        assert talk.read_answer().startswith("  Source: manual.md")
        start = cabin.count_samples()
        wait_for(lambda: np.count_nonzero(np.abs(cabin.read_since(start)) > 0.05) > 1000, "speech")

    with ExitStack() as power, chdir(tmp_path):
        power.enter_context(cabin.run_server())
        with cabin.start_talk(sample_bundle, "--push", "--speaker", "cabin") as talk:
            talk.wait_for_message("Listening")
            talk.process.stdin.write(b"\n")
            talk.process.stdin.flush()
            talk.wait_for_message("Ask your question")
            ask(talk)
            power.close()
            talk.wait_for_message("audio device is gone")
            power.enter_context(cabin.run_server())
            talk.wait_for_message("is back")
            talk.process.send_signal(signal.SIGUSR1)
            talk.wait_for_message("Ask your question")
            ask(talk)
            talk.process.terminate()
            assert talk.process.wait(120) == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_missing_device_gets_one_message(cabin, sample_bundle, tmp_path):
    asking = "talk", sample_bundle, "--microphone", "absent"
    assert_refused(jumpseat(*asking, **cabin.environment), "no audio device", "'absent'")
    assert_refused(jumpseat("talk", tmp_path), "not a bundle")
    with cabin.run_server():
        done = jumpseat(*asking, **cabin.environment)
        assert_refused(done, "'absent'", "--devices")
        assert "pulse" in jumpseat("talk", "--devices", **cabin.environment).stdout


@pytest.mark.long
def test_hands_free_it_ignores_itself_and_obeys_stop(cabin, sample_bundle, spoken):
    """The machine must be quiet enough to play sound without stalls."""
    question, stop = spoken(QUESTION) / 2, spoken("Stop.") / 2
    with cabin.run_server(), cabin.start_talk(sample_bundle, "--json") as talk:
        talk.wait_for_message("Listening")
        cabin.play(question)
        assert not printed("ask", talk.read_answer())["declined"]
        cabin.wait_for_quiet(3)
        assert talk.answers.empty()
        cabin.play(question)
        assert not json.loads(talk.read_answer())["declined"]
        cabin.play(np.pad(stop, (SAMPLE_RATE, 0)))
        assert json.loads(talk.read_answer())["answer"] == ""
        start = cabin.count_samples()
        cabin.wait_for_quiet(1)
        assert np.abs(cabin.read_since(start + SAMPLE_RATE // 2)).max() < AUDIBLE


@pytest.mark.long
def test_bench_times_every_target(cabin, sample_bundle, tmp_path):
    chart, peer = tmp_path / "stages.png", program("llama-bench")
    done = jumpseat(
        "bench", sample_bundle, "--turns", 3, "--peer", peer, "--chart", chart, "--json"
    )
    report = printed("bench BUNDLE", done.stdout)
    assert list(report["stages_ms"]) == ["jumpseat", peer]
    assert report["hands_free_ms"]["median"] > 450  # the wait alone
    assert None not in report.values()
    assert chart.read_bytes().startswith(b"\x89PNG")


@pytest.mark.long
def test_as_a_service_it_waits_for_its_phrase_and_logs_no_words(cabin, sample_bundle, spoken, rig):
    def count_loud_samples(start):
        return np.count_nonzero(np.abs(cabin.read_since(start)) > 0.05)

    car = rig.enroll()
    bundle = validated(shutil.copytree(sample_bundle, rig.folder / "bundle"))
    publishing.publish(rig.fleet, bundle, "1", "ann")
    rig.roll_out("1")
    update(car, health=lambda *_: None)
    with cabin.run_server(), cabin.start_talk(car.folder) as talk:
        talk.wait_for_message('say "hey jumpseat"')
        cabin.play(spoken(f"Hey jumpseat. {QUESTION}") / 2)
        start = cabin.count_samples()
        wait_for(lambda: count_loud_samples(start) > SAMPLE_RATE, "the answer")
        assert talk.answers.empty() or not talk.answers.get()
    assert not list(car.folder.glob("outbox*"))
