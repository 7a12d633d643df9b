import re
import subprocess

import numpy as np
import pytest
import soundfile
from support.cabin import device_with
from support.printed import printed
from support.programs import assert_refused, command, jumpseat, program

from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.studio.build.builder import SAMPLE_MANUAL
from jumpseat.voice.asr.recogniser import Recogniser
from jumpseat.voice.audio.recording import read_audio

QUESTION = "How tight should the wheel nuts be?"


def rows(done):
    return [printed("ask", line) for line in done.stdout.splitlines()]


@pytest.fixture
def recording(spoken, tmp_path):
    soundfile.write(tmp_path / "question.wav", spoken("How do I turn on the child locks?"), 16000)
    return tmp_path / "question.wav"


def test_each_line_of_standard_input_gets_one_object(sample_bundle):
    lines = f"\ufeff{QUESTION}\r\n\r\n{'why ' * 300}\nWho painted the Mona Lisa?"
    done = jumpseat("ask", sample_bundle, "--json", stdin=lines)
    assert_refused(done, "question 2", "too long")
    answered, refused, unanswerable = rows(done)
    assert list(answered) == [
        *("question", "answer", "declined", "origin", "sources", "timings_ms"),
        *("act", "more", "confidence", "choices"),
    ]
    assert (answered["question"], answered["declined"], answered["origin"]) == (
        QUESTION,
        False,
        "quoted",
    )
    assert list(answered["sources"][0]) == ["file", "page", "section", "images", "page_label"]
    assert 0 < answered["timings_ms"]["first_sentence"] <= answered["timings_ms"]["total"]
    assert refused["declined"] and unanswerable["declined"]


def test_a_recorded_question_is_answered_aloud(sample_bundle, recording, tmp_path):
    soundfile.write(tmp_path / "silence.wav", np.zeros(16000), 16000)
    said = tmp_path / "said.wav"
    done = jumpseat(
        "ask",
        sample_bundle,
        "--audio",
        recording,
        "--audio",
        tmp_path / "silence.wav",
        "--say",
        said,
        "--json",
    )
    answer, silence = rows(done)
    assert answer["sources"][0]["section"].endswith("Child locks")
    assert list(answer["timings_ms"]) == ["heard", "first_sentence", "first_audio", "total"]
    assert (silence["question"], silence["declined"]) == ("", True)
    assert done.stderr.count("\n") == done.stderr.count("silence.wav holds no sound") == 1

    recogniser = sample_bundle / read_manifest(sample_bundle).files[Part.RECOGNISER].path
    heard = Recogniser(recogniser, "en").transcribe(read_audio(said))
    words = set(re.findall(r"\w+", f"{answer['answer']} {silence['answer']}".lower()))
    assert len(words & set(re.findall(r"\w+", heard.lower()))) > 0.7 * len(words)


def test_a_conversation_on_a_device_follows_on_and_announces_its_release(sample_bundle, tmp_path):
    device = device_with(sample_bundle, tmp_path / "car")
    lines = f"{QUESTION}\nsay that again\nstop\n"
    done = jumpseat("ask", device, "--conversation", "--json", stdin=lines)
    first, again, stopped = rows(done)
    assert first["answer"] == again["answer"] and not again["declined"]
    assert stopped["answer"] == ""
    assert done.stderr.count("Release 2.0") == 1


def test_a_built_bundle_opens_no_network_connection(sample_bundle, recording, tmp_path):
    """strace also sees what native libraries do. Nothing is in any cache, either."""
    trace = [
        program("strace"),
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=%network,execve",
        "-o",
        tmp_path / "calls",
    ]
    asking = command("ask", sample_bundle, "--audio", recording, "--say", tmp_path / "said.wav")
    subprocess.run([*trace, *asking], env={"HOME": str(tmp_path)}, check=True, capture_output=True)
    calls = (tmp_path / "calls").read_text()
    assert "execve(" in calls
    assert not re.search(r"socket\(|connect\(", calls)
    assert soundfile.info(tmp_path / "said.wav").duration > 2


def test_a_bad_request_gets_one_message(sample_bundle, recording, tmp_path):
    assert_refused(jumpseat("ask", tmp_path / "none", QUESTION), "does not exist")
    assert_refused(jumpseat("ask", tmp_path, QUESTION), "not a bundle")
    assert_refused(jumpseat("ask", sample_bundle, "why " * 300), "too long")
    assert_refused(jumpseat("ask", sample_bundle, "--audio", SAMPLE_MANUAL), "not audio")
    assert_refused(
        jumpseat("ask", sample_bundle, "--audio", recording, "--say", recording), "overwrite"
    )
    assert_refused(
        jumpseat("ask", sample_bundle, QUESTION, "--style", "generated"), "no tuned model"
    )
