"""GGUF files go both ways between Jumpseat and llama.cpp."""

import json

import numpy as np
import pytest
from support.models import PROSE, SMOL, all_logits, divergence, random_ids, tiny_decoder
from support.predictions import llama_cpp_predictions
from support.programs import output_of, program

from jumpseat import Model
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.model


def test_llama_cpp_gets_the_same_ids_from_our_file(smol_q4):
    text = f"{PROSE} What is 3333+777?   Öl 🚗 打开车门"
    printed = output_of(
        program("llama-tokenize"), "-m", smol_q4, "--ids", "--log-disable", "-p", text
    )
    assert json.loads(printed) == Model(smol_q4).encode(text)


def test_llama_cpp_gets_the_same_perplexity_from_our_file(smol_q4, tmp_path):
    from jumpseat.studio.build.builder import SAMPLE_MANUAL

    (text := tmp_path / "text.txt").write_bytes(SAMPLE_MANUAL.read_bytes())
    found, theirs = llama_cpp_predictions(smol_q4, text, 128, 2)
    model = Model(smol_q4)
    chunks = np.reshape(model.encode(SAMPLE_MANUAL.read_text("utf-8"))[:256], (2, 128))
    scores = [model.session().score(chunk[:65], chunk[65:]) for chunk in chunks]  # as it does
    scores = np.maximum(np.ravel(scores), found.min(1))  # its file keeps a range of 16 nats
    assert np.exp(-scores.mean()) == pytest.approx(np.exp(-theirs.mean()), rel=0.03)


@pytest.mark.parametrize("recipe", ["q4_0", "q8_0"])
def test_its_files_hold_our_bytes_and_give_our_logits(tmp_path, recipe):
    theirs, ours = tmp_path / "theirs.gguf", as_gguf(SMOL, recipe)
    output_of(program("llama-quantize"), as_gguf(SMOL, "f32"), theirs, recipe)
    files = GgufFile(theirs), GgufFile(ours)
    for name in files[1].tensors:
        assert len({file.read(file.tensors[name]).tobytes() for file in files}) == 1, name
    assert len({Model(path).session().feed([1, 2, 3]).tobytes() for path in (theirs, ours)}) == 1


def test_its_q4_0_files_with_a_k_quant_head_run(tmp_path, caplog):
    tiny_decoder(tmp_path, hidden_size=256, initializer_range=0.05)
    theirs, ids = tmp_path / "theirs.gguf", random_ids(20)
    output_of(program("llama-quantize"), as_gguf(tmp_path, "f32"), theirs, "q4_0")
    assert GgufFile(theirs).tensors["output.weight"].type.name == "Q6_K"
    assert (
        divergence(
            all_logits(Model(as_gguf(tmp_path, "q4_0")), ids), all_logits(Model(theirs), ids)
        )
        < 0.1
    )
