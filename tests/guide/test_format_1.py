"""A bundle as the first release wrote it, with an index of passages and the plain reranker."""

import json
import shutil

import numpy as np
from safetensors.numpy import save_file

from jumpseat import Guide
from jumpseat.bundle.manifest import Bundle, Part, sha256_of
from jumpseat.engine.encoders import Embedder
from jumpseat.models.defaults import default_reranker
from jumpseat.models.source import as_gguf

TEXTS = ["Fill the kettle with cold water.", "It holds 1.7 litres.", "Descale it every 3 months."]
SECTION = {
    "file": "kettle.pdf",
    "headings": ["Kettle"],
    "sentences": [
        {"text": text, "kind": "text", "block": n // 2, "page": 1 + n // 2}
        for n, text in enumerate(TEXTS)
    ],
    "passages": [[0, 1], [2]],
}


def test_a_bundle_of_format_1_still_answers_and_declines(sample_bundle, tmp_path):
    embedder = Bundle(sample_bundle).path(Part.EMBEDDER)
    shutil.copy(embedder, tmp_path / "embedder.gguf")
    shutil.copy(as_gguf(default_reranker("en"), "q8_0"), tmp_path / "reranker.gguf")
    for unread in ("language_model.gguf", "recogniser.gguf", "voice.onnx", "voice_settings.json"):
        (tmp_path / unread).write_text(unread)
    (tmp_path / "passages.jsonl").write_text(json.dumps(SECTION) + "\n")
    titled = [f"Kettle: {TEXTS[0]} {TEXTS[1]}", f"Kettle: {TEXTS[2]}"]
    index = {
        "vectors": np.rint([Embedder(embedder).embed(t) * 2**14 for t in titled]).astype(np.int16),
        "words": np.frombuffer(b"\nlitr\ndescal", np.uint8),
        "starts": np.array([0, 0, 1, 2], np.int32),
        "passages": np.array([0, 1], np.int32),
        "weights": np.array([300, 300], np.int32),
    }
    save_file(index, tmp_path / "index.safetensors")
    files = {}
    for path in list(tmp_path.iterdir()):
        digest = sha256_of(path)
        named = path.rename(path.with_stem(f"{path.stem}-{digest[:12]}"))
        files[path.name] = {"path": named.name, "bytes": named.stat().st_size, "sha256": digest}
    manifest = {"format": "jumpseat-bundle", "version": 1, "language": "en", "models": {}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"files": files}))

    guide = Guide.open(tmp_path)
    answer = guide.ask("How often should I descale the kettle?")
    assert answer.answer.endswith(TEXTS[2]) and answer.sources[-1].page == 2
    assert TEXTS[1] in guide.ask("How much water does the kettle hold?").answer
    assert guide.ask("Who wrote Hamlet?").declined
