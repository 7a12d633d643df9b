import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from jumpseat import JumpseatError
from jumpseat.progress import ignore_progress
from jumpseat.studio.tuning.examples import read_examples
from jumpseat.studio.tuning.training_data import DatasetOptions, write_dataset


class FakeEndpoint(BaseHTTPRequestHandler):
    """Writes a wrong figure for the lid, and answers 429 once it reaches its rate limit."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if len(self.server.seeds) >= self.server.rate_limit:
            return self.reply(429, {})
        self.server.seeds.append(body["seed"])
        part = re.search(r"clean the (\w+)", body["messages"][1]["content"])[1]
        minutes = 99 if part == "lid" else len(part)
        text = (
            f"**Question:** {self.server.question.format(part)}\n**Answer:** Wipe the {part} "
            f"with a damp cloth for {minutes} minutes to clean the {part}."
        )
        return self.reply(200, {"choices": [{"message": {"content": text}}]})

    def do_GET(self):
        self.reply(200, {"data": [{"id": "writer"}]})

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr("urllib3.Retry.sleep", lambda *_: None)
    with HTTPServer(("127.0.0.1", 0), FakeEndpoint) as server:
        server.seeds, server.rate_limit, server.question = [], 1000, "my {} is filthy"
        server.recipe = DatasetOptions(endpoint=f"http://127.0.0.1:{server.server_port}/v1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_dataset_has_every_kind_and_nothing_unsupported(kettle, endpoint, tmp_path):
    examples = write_dataset(
        kettle, tmp_path / "data.jsonl", endpoint.recipe, 24, 1, ignore_progress
    )
    assert read_examples([tmp_path / "data.jsonl"]) == examples
    assert len(examples) == 24
    assert {one.kind for one in examples} == {"answer", "no", "refusal", "distracted"}
    assert {one.label for one in examples} == {"model-labelled"}
    assert not any("99" in one.answer for one in examples)
    sections = [{one.section for one in examples if one.split == s} for s in ("train", "test")]
    assert all(sections)
    assert sections[0].isdisjoint(sections[1])


@pytest.mark.parametrize("asked", ["The {} is wiped with a cloth.", "can i get a loan for a boat"])
def test_what_is_no_question_about_its_sentence_is_dropped(kettle, endpoint, tmp_path, asked):
    endpoint.question = asked
    with pytest.raises(JumpseatError, match="wrote nothing"):
        write_dataset(kettle, tmp_path / "data.jsonl", endpoint.recipe, 2, 1, ignore_progress)


def test_what_was_written_before_a_rate_limit_is_kept(kettle, endpoint, tmp_path):
    endpoint.rate_limit = 5
    with pytest.raises(JumpseatError, match=r"limits the rate.*is kept"):
        write_dataset(kettle, tmp_path / "data.jsonl", endpoint.recipe, 20, 1, ignore_progress)
    endpoint.rate_limit = 1000
    resumed = write_dataset(
        kettle, tmp_path / "data.jsonl", endpoint.recipe, 20, 1, ignore_progress
    )
    assert len(endpoint.seeds) == len(set(endpoint.seeds))
    assert resumed == write_dataset(
        kettle, tmp_path / "again.jsonl", endpoint.recipe, 20, 1, ignore_progress
    )


def test_a_makers_pairs_find_their_passages_or_are_dropped(kettle, tmp_path, caplog):
    (tmp_path / "pairs.csv").write_text(
        "Our answers\n\nQuestion;Answer\nDirty spout?;Wipe the spout with a damp cloth.\n"
        "How long do I wipe the cord?;Wipe the cord for 45 minutes.\n"
    )
    recipe = DatasetOptions([tmp_path / "pairs.csv"])
    [kept] = write_dataset(kettle, tmp_path / "data.jsonl", recipe, 0, 1, ignore_progress)
    assert (kept.label, kept.section) == ("maker", "kettle.md > The spout")


def test_the_local_writer_gives_the_same_examples_for_the_same_seed(kettle, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "jumpseat.studio.tuning.dataset._MIN_RERANK_LOGIT", -99
    )  # it writes nonsense
    one, again, other = (
        write_dataset(
            kettle, tmp_path / "data.jsonl", DatasetOptions(seed=seed), 4, 1, ignore_progress
        )
        for seed in (1, 1, 2)
    )
    assert one == again != other
