import json
import time
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from filelock import FileLock
from support.endpoint import serve_endpoint

from jumpseat.studio.build.builder import build_bundle

PARTS = ["lid", "spout", "filter", "handle", "base", "cord", "gauge", "switch", "seal", "tray"]
PARTS += ["hinge", "dial", "lamp", "mesh"]


def sentence(part):
    return f"To clean the {part}, simply wipe the {part} with a damp cloth for {len(part)} minutes."


@pytest.fixture(scope="session")
def kettle(common_folder, tiny_q4):
    """A bundle of a small manual, with no voice, and a language model that writes nonsense."""
    folder = common_folder / "kettle"
    with FileLock(common_folder / "kettle.lock"):
        if not folder.exists():
            sections = [f"# The {part}\n\n{sentence(part)}\n" for part in PARTS]
            manual = common_folder / "kettle.md"
            manual.write_text(
                "\n".join([*sections, "# Safety\n\nNever put the kettle in an oven."])
            )
            with patch("jumpseat.studio.build.builder.find_voice", return_value=None):
                build_bundle([manual], folder, str(tiny_q4))
    return folder


@pytest.fixture
def endpoint(monkeypatch):
    """A mock endpoint, with the client's waits noted in `waits` rather than spent."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serve_endpoint() as server:
        server.waits = []
        clock = SimpleNamespace(sleep=server.waits.append, time=time.time)
        monkeypatch.setattr("urllib3.util.retry.time", clock)
        yield server


@pytest.fixture
def pairs(tmp_path):
    rows = [{"question": f"how do I clean the {p}", "answer": sentence(p)} for p in PARTS]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "pairs.jsonl"
