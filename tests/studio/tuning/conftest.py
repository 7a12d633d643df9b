import json

import pytest
from filelock import FileLock

from jumpseat.studio.build.builder import build_bundle

PARTS = ["lid", "spout", "filter", "handle", "base", "cord", "gauge", "switch", "seal", "tray"]
PARTS += ["hinge", "dial", "lamp", "mesh"]


def sentence(part):
    return f"To clean the {part}, simply wipe the {part} with a damp cloth for {len(part)} minutes."


@pytest.fixture(scope="session")
def kettle(common_folder, tiny_q4):
    """A bundle of a small manual, with a language model that writes nonsense."""
    folder = common_folder / "kettle"
    with FileLock(common_folder / "kettle.lock"):
        if not folder.exists():
            sections = [f"# The {part}\n\n{sentence(part)}\n" for part in PARTS]
            manual = common_folder / "kettle.md"
            manual.write_text(
                "\n".join([*sections, "# Safety\n\nNever put the kettle in an oven."])
            )
            build_bundle([manual], folder, str(tiny_q4))
    return folder


@pytest.fixture
def pairs(tmp_path):
    rows = [{"question": f"how do I clean the {p}", "answer": sentence(p)} for p in PARTS]
    (tmp_path / "pairs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "pairs.jsonl"
