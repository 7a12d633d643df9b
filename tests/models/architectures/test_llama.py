import json
import shutil

import numpy as np
import pytest
import torch
from support.models import (
    PROSE,
    SMOL,
    all_logits,
    divergence,
    log_softmax,
    random_ids,
    reference_logits,
    tiny_decoder,
)
from transformers import AutoModelForCausalLM

from jumpseat import JumpseatError, Model
from jumpseat.models.source import as_gguf, locate

pytestmark = pytest.mark.model

LLAMA3 = {
    "rope_type": "llama3",
    "rope_theta": 5e5,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 256,
}
VARIANTS = {
    "grouped": {},
    "tied": {"tie_word_embeddings": True, "num_key_value_heads": 4},
    "odd sizes": {"hidden_size": 72, "intermediate_size": 100, "num_attention_heads": 6},
    "wide heads": {"head_dim": 80, "num_key_value_heads": 1, "attention_bias": True},
    "llama3 scaling": {"rope_parameters": LLAMA3},
    "linear scaling": {
        "rope_parameters": {"rope_type": "linear", "rope_theta": 1e4, "factor": 4.0}
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_logits_match_transformers_at_long_positions(variant, tmp_path):
    ids = random_ids(1500)
    expected = reference_logits(tiny_decoder(tmp_path, **VARIANTS[variant]), ids)
    session = Model(as_gguf(tmp_path, "f32")).session()
    for start, end in ((0, 1), (1, 40), (40, 1499), (1499, 1500)):
        # Keys and values are kept in half precision, which is good to about 1 part in 2,000.
        np.testing.assert_allclose(session.feed(ids[start:end]), expected[end - 1], atol=0.01)


@pytest.fixture(scope="module")
def smol_reference(smol_q4):
    model = AutoModelForCausalLM.from_pretrained(locate(SMOL), dtype=torch.float32)
    ids = Model(smol_q4).encode(PROSE)
    return ids, reference_logits(model, ids)


@pytest.mark.parametrize(("recipe", "most"), [("f16", 1e-5), ("q8_0", 0.01), ("q4_0", 0.3)])
def test_smollm2_stays_near_transformers(smol_reference, recipe, most):
    ids, expected = smol_reference
    assert divergence(expected, all_logits(Model(as_gguf(SMOL, recipe)), ids)) < most


def test_scores_are_the_log_probabilities_of_transformers(tmp_path):
    ids = random_ids(600)
    expected = log_softmax(reference_logits(tiny_decoder(tmp_path), ids))[np.arange(599), ids[1:]]
    session = Model(as_gguf(tmp_path, "f32")).session()
    session.feed(ids[:10])
    np.testing.assert_allclose(session.score(ids[10:300], ids[300:]), expected[299:], atol=0.01)
    assert session.tokens == ids[:10]


def test_a_sharded_bfloat16_checkpoint_converts(tmp_path):
    model = tiny_decoder(tmp_path).bfloat16()
    (tmp_path / "model.safetensors").unlink()
    model.save_pretrained(tmp_path, max_shard_size="200kB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    ids = random_ids(20)
    found = Model(as_gguf(tmp_path, "f32")).session().feed(ids)
    np.testing.assert_allclose(found, reference_logits(model.float(), ids)[-1], atol=0.03)


def test_rows_that_fit_no_block_fall_back_with_a_notice(tmp_path, caplog):
    model, ids = (
        tiny_decoder(tmp_path, intermediate_size=100, num_attention_heads=8),
        random_ids(30),
    )
    found = all_logits(Model(as_gguf(tmp_path, "q8_0")), ids)
    assert "blk.0.ffn_down.weight and 1 more are F16" in caplog.text
    assert divergence(reference_logits(model, ids), found) < 0.005


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("config.json", {"model_type": "mamba"}, "architecture 'mamba'"),
        ("config.json", {"rope_parameters": {"rope_type": "yarn"}}, "by 'yarn'"),
        ("config.json", {"num_hidden_layers": 3}, "lacks the tensor model.layers.2"),
        ("config.json", {"vocab_size": None}, "incomplete or disagree"),
        ("config.json", {"num_key_value_heads": 4}, "shapes do not fit"),
        ("tokenizer.json", {"pre_tokenizer": {"type": "Whitespace"}}, "unknown pre-tokenizer"),
    ],
)
def test_a_checkpoint_that_cannot_run_is_refused(tiny_checkpoint, tmp_path, name, change, message):
    folder = shutil.copytree(tiny_checkpoint, tmp_path / "model")
    (folder / name).write_text(json.dumps(json.loads((folder / name).read_text()) | change))
    with pytest.raises(JumpseatError, match=message):
        Model(folder)


def test_a_cut_checkpoint_is_named(tiny_checkpoint, tmp_path):
    weights = shutil.copytree(tiny_checkpoint, tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(JumpseatError, match=r"model\.safetensors is cut"):
        Model(weights.parent)
