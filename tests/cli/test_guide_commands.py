import os
import re
import shutil
import signal
import socket
import subprocess

import numpy as np
import pytest
import soundfile
from reportlab.pdfgen.canvas import Canvas
from support.cabin import device_with
from support.printed import printed
from support.programs import assert_refused, command, hear_interrupts, jumpseat, program

from jumpseat.bundle.manifest import Bundle, Part, read_manifest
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


def test_a_pdf_becomes_a_bundle_that_works_after_it_is_moved(tmp_path, tiny_q4):
    pages = Canvas(str(tmp_path / "kettle.pdf"))
    for text in (
        "Fill the kettle with at most 1.7 litres of water.",
        "Descale the kettle every three months.",
    ):
        pages.drawString(72, 500, text)
        pages.showPage()
    pages.save()
    model = shutil.copy(tiny_q4, tmp_path / "model.gguf")
    done = jumpseat(
        "build", tmp_path / "kettle.pdf", "-o", tmp_path / "made/here", "--model", model
    )
    assert done.returncode == 0, done.stderr
    assert "Indexing" in done.stderr
    model.unlink()
    moved = (tmp_path / "made/here").rename(tmp_path / "moved")
    assert str(tmp_path) not in (moved / "manifest.json").read_text()
    shown = jumpseat("ask", moved, "How often should I descale the kettle?").stdout
    assert "Descale the kettle every three months." in shown
    assert "Source: kettle.pdf, page 2" in shown


def test_each_line_of_standard_input_gets_one_object(sample_bundle):
    lines = f"\ufeff{QUESTION}\r\n\r\n{'why ' * 300}\nWho painted the Mona Lisa?"
    done = jumpseat("ask", sample_bundle, "--json", stdin=lines)
    assert_refused(done, "question 2", "too long")
    answered, refused, unanswerable = rows(done)
    assert list(answered) == ["question", "answer", "declined", "origin", "sources", "timings_ms"]
    assert (answered["question"], answered["declined"], answered["origin"]) == (
        QUESTION,
        False,
        "quoted",
    )
    assert list(answered["sources"][0]) == ["file", "page", "section"]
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


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_leaves_the_earlier_bundle(sample_bundle, tiny_q4, tmp_path, how):
    target = shutil.copytree(sample_bundle, tmp_path / "bundle", copy_function=os.link)
    before = read_manifest(target)
    building = command("build", SAMPLE_MANUAL, "-o", target, "--model", tiny_q4)
    with subprocess.Popen(
        building, stderr=subprocess.PIPE, text=True, preexec_fn=hear_interrupts
    ) as build:
        assert "Indexing passages\n" in iter(build.stderr.readline, "")
        build.send_signal(how)
        assert "Traceback" not in build.stderr.read()
    assert build.returncode != 0
    assert Bundle(target).manifest == before  # which checks every file's hash
    assert how == signal.SIGKILL or list(tmp_path.iterdir()) == [target]


@pytest.mark.long  # the hub's client retries for half a minute
def test_a_build_with_no_network_says_so(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        done = jumpseat(
            "build",
            SAMPLE_MANUAL,
            "-o",
            tmp_path / "b",
            HF_ENDPOINT=hub,
            HF_HUB_CACHE=str(tmp_path / "hub"),
        )
    assert_refused(done, "Cannot download HuggingFaceTB/SmolLM2-360M-Instruct", "network")
    assert not (tmp_path / "b").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", None, "exist"),
        ("a.md", b"", "empty"),
        ("a.pdf", b"%PDF-1.4\n1 0 obj", "a.pdf"),
        ("a.png", b"\x89PNG", "a.png"),
    ],
)
def test_a_bad_manual_gets_one_message(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_refused(jumpseat("build", tmp_path / name, "-o", tmp_path / "bundle"), name, cause)
    assert {path.name for path in tmp_path.iterdir()} <= {name}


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


@pytest.mark.long
def test_the_demo_answers_by_text_and_by_voice(tmp_path):
    done = jumpseat("demo", "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("could not find that") == 1
    assert (done.stdout.count("Source: "), done.stdout.count("first audio")) == (5, 2)
    assert soundfile.info(tmp_path / "answer-2.wav").duration > 1
