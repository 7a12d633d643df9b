"""Downloads, through the hub's own client, from a mirror that has files but no listing route."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from jumpseat.errors import JumpseatError
from jumpseat.models import defaults, hub

SETTINGS = {"config.json": b"{}", "tokenizer.json": b"{ }", "1_Pooling/config.json": b"{  }"}
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        name = self.path.partition("/resolve/main/")[2]
        found = self.server.files.get(name, 404)
        body = found if isinstance(found, bytes) else b""
        self.send_response(200 if body else found)
        self.send_header("Content-Length", str(len(body)))
        if body:
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked = SETTINGS | {"model.safetensors": b"weights"}, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server
        server.shutdown()


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def sharded(names):
    index = json.dumps({"weight_map": dict(zip("ab", names, strict=False))}).encode()
    shards = {name: name.encode() for name in names}
    return SETTINGS | shards | {"model.safetensors.index.json": index}


def test_a_checkpoint_is_fetched_by_name_and_only_once(mirror):
    assert contents(hub.fetch_checkpoint("maker/model")) == mirror.files
    assert all("/resolve/" in path for path in mirror.asked)
    mirror.asked.clear()
    assert contents(hub.fetch_checkpoint("maker/model")) == mirror.files
    assert not mirror.asked


def test_a_download_that_lacked_a_shard_is_finished_later(mirror):
    mirror.files = sharded(SHARDS) | {SHARDS[1]: 404}
    with pytest.raises(JumpseatError, match=f"{SHARDS[1]} .HTTP 404"):
        hub.fetch_checkpoint("maker/model")
    mirror.files = sharded(SHARDS)
    assert contents(hub.fetch_checkpoint("maker/model")) == mirror.files


def test_a_shard_outside_the_folder_is_refused(mirror):
    mirror.files = sharded(["../model.safetensors"])
    with pytest.raises(JumpseatError, match="does not list"):
        hub.fetch_checkpoint("maker/model")


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
def test_a_missing_file_is_named(mirror, name):
    del mirror.files[name]
    with pytest.raises(JumpseatError, match=f"its {name} .HTTP 404"):
        hub.fetch_checkpoint("maker/model")


def test_an_optional_file_that_fails_is_not_taken_for_absent(mirror):
    mirror.files["1_Pooling/config.json"] = 400
    with pytest.raises(JumpseatError, match="HTTP 400"):
        hub.fetch_checkpoint("maker/model")


@pytest.mark.parametrize("files", [SETTINGS | {"model.safetensors": b"other"}, sharded(SHARDS)])
def test_other_weights_under_a_default_name_are_refused_every_time(mirror, files):
    mirror.files = files
    expected = defaults.WEIGHTS_SHA256[defaults.ENGLISH_RERANKER, "model.safetensors"]
    for _ in range(2):
        with pytest.raises(JumpseatError, match=f"should be {expected}"):
            hub.fetch_checkpoint(defaults.ENGLISH_RERANKER)


def test_the_default_name_in_other_letter_case_is_checked_too(mirror):
    with pytest.raises(JumpseatError, match="SHA-256"):
        hub.fetch_checkpoint(defaults.LANGUAGE_MODEL.lower())


def test_deleting_the_named_file_mends_a_damaged_cache(mirror, monkeypatch):
    digest = hashlib.sha256(b"weights").hexdigest()
    monkeypatch.setitem(defaults.WEIGHTS_SHA256, ("maker/model", "model.safetensors"), digest)
    blob = (hub.fetch_checkpoint("maker/model") / "model.safetensors").resolve()
    blob.write_bytes(b"damaged")
    with pytest.raises(JumpseatError, match=f"Delete {blob} "):
        hub.fetch_checkpoint("maker/model")
    blob.unlink()
    assert contents(hub.fetch_checkpoint("maker/model")) == mirror.files
