import os
import shutil
import signal
import socket
import subprocess

import pytest
from reportlab.pdfgen.canvas import Canvas
from support.programs import assert_refused, command, hear_interrupts, jumpseat

from jumpseat.bundle.manifest import Bundle, read_manifest
from jumpseat.studio.build.builder import SAMPLE_MANUAL

pytestmark = pytest.mark.slow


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
    options = "--model", model, "--product", "Kettle 2"
    done = jumpseat("build", tmp_path / "kettle.pdf", "-o", tmp_path / "made/here", *options)
    assert done.returncode == 0, done.stderr
    assert "Indexing" in done.stderr
    model.unlink()
    moved = (tmp_path / "made/here").rename(tmp_path / "moved")
    assert str(tmp_path) not in (moved / "manifest.json").read_text()
    assert read_manifest(moved).product == "Kettle 2"
    shown = jumpseat("ask", moved, "How often should I descale the kettle?").stdout
    assert "Descale the kettle every three months." in shown
    assert "Source: kettle.pdf, page 2" in shown


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_leaves_the_earlier_bundle(sample_bundle, tiny_q4, tmp_path, how):
    target = shutil.copytree(sample_bundle, tmp_path / "bundle", copy_function=os.link)
    before = read_manifest(target)
    building = command("build", SAMPLE_MANUAL, "-o", target, "--model", tiny_q4)
    with subprocess.Popen(
        building, stderr=subprocess.PIPE, text=True, preexec_fn=hear_interrupts
    ) as build:
        assert "Indexing the manual\n" in iter(build.stderr.readline, "")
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
