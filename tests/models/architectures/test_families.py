import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from support.models import PROSE, random_ids, reference_logits, tiny_decoder
from support.programs import output_of, program

from jumpseat import JumpseatError, Model
from jumpseat.engine.lower_layers import LowerLayers
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import F32
from jumpseat.formats.writer import Tensor, write_gguf
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.slow

SLIDING, FULL = "sliding_attention", "full_attention"
GEMMA = {"family": "gemma3_text", "vocabulary": "gemma", "head_dim": 64, "sliding_window": 48}
FAMILIES = {
    "tinyllama": {"family": "llama", "vocabulary": "tinyllama"},
    "qwen2": {"family": "qwen2", "vocabulary": "qwen", "rope_theta": 1e6},
    "qwen3": {"family": "qwen3", "vocabulary": "qwen", "head_dim": 64, "tie_word_embeddings": True},
    "gemma3": GEMMA | {"num_hidden_layers": 7, "query_pre_attn_scalar": 64},
    "gemma3 scaled": GEMMA
    | {"num_hidden_layers": 6, "rope_scaling": {"rope_type": "linear", "factor": 8.0}},
}
# Some versions of llama.cpp give every Gemma 3 the same pattern and base for its sliding layers.
VARIANTS = {
    "gemma3 alternating": GEMMA | {"layer_types": [SLIDING, FULL], "rope_local_base_freq": 500.0},
    "gemma3 irregular": GEMMA | {"layer_types": [FULL, SLIDING], "tie_word_embeddings": False},
}


@pytest.fixture(scope="module")
def make_family(tmp_path_factory):
    models = {}

    def make(name):
        if name not in models:
            folder = tmp_path_factory.mktemp("family")
            models[name] = folder, tiny_decoder(folder, **(FAMILIES | VARIANTS)[name])
        return models[name]

    return make


def with_config(folder, target, change, without=()):
    path = shutil.copytree(folder, target / "model") / "config.json"
    config = json.loads(path.read_text())
    path.write_text(json.dumps({k: v for k, v in config.items() if k not in without} | change))
    return path.parent


@pytest.mark.parametrize("name", FAMILIES | VARIANTS)
def test_logits_match_transformers_at_long_positions(make_family, name):
    (folder, model), ids = make_family(name), random_ids(1100)
    expected = reference_logits(model, ids)
    session = Model(as_gguf(folder, "f32")).session()
    for start, end in pairwise((0, 1, 47, 48, 49, 50, 300, 1099, 1100)):
        found = session.feed(ids[start:end])
        np.testing.assert_allclose(found, expected[end - 1], atol=0.02, err_msg=f"at {end}")


@pytest.mark.parametrize("name", FAMILIES)
def test_llama_cpp_gets_the_same_logits_from_our_file(make_family, name, tmp_path):
    path = as_gguf(make_family(name)[0], "f32")
    output_of(
        *(program("llama-debug"), "-m", path, "-p", PROSE, "-c", 512, "-t", 1, "-fa", "off"),
        *("--save-logits", "--logits-output-dir", tmp_path),
    )
    logits, ids = sorted(tmp_path.glob("*.bin"), key=lambda path: len(path.name))
    tokenizer, ids = Tokenizer(GgufFile(path)), np.fromfile(ids, np.int32).tolist()
    assert ids == [*tokenizer.start_tokens, *tokenizer.encode(PROSE)]
    assert len(ids) > GEMMA["sliding_window"]
    np.testing.assert_allclose(
        Model(path).session().feed(ids), np.fromfile(logits, "f4"), atol=0.03
    )


@pytest.mark.parametrize(
    ("name", "older"),
    [
        ("qwen2", {"rope_theta": 1e6, "rope_scaling": None, "sliding_window": 32768}),
        (
            "gemma3 scaled",
            {"rope_theta": 1e6, "rope_scaling": {"rope_type": "linear", "factor": 8}},
        ),
        ("gemma3 alternating", {"rope_local_base_freq": 500, "sliding_window_pattern": 2}),
    ],
)
def test_settings_in_their_older_form_give_the_same_file(make_family, tmp_path, name, older):
    folder = make_family(name)[0]
    other = with_config(folder, tmp_path, older, without=("rope_parameters", "layer_types"))
    assert as_gguf(other, "f32").read_bytes() == as_gguf(folder, "f32").read_bytes()


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("qwen2", {"rope_scaling": {"type": "yarn", "factor": 4}}, "by 'yarn'"),
        ("qwen2", {"layer_types": [FULL, SLIDING]}, "layer_types"),
        (
            "qwen2",
            {"layer_types": None, "use_sliding_window": True, "max_window_layers": 1},
            "use_sliding_window",
        ),
        ("qwen2", {"hidden_act": "gelu"}, "hidden_act"),
        ("qwen3", {"quantization_config": {"quant_method": "fp8"}}, "quantization_config"),
        ("qwen3", {"architectures": ["Qwen3ForSequenceClassification"]}, "Classification"),
        ("qwen3", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("qwen3", {"vocab_size": 2_000_000_000}, "shapes do not fit"),
        ("qwen3", {"max_position_embeddings": -1}, "max_position_embeddings is -1"),
        ("qwen3", {"rms_norm_eps": "small"}, "rms_norm_eps is 'small'"),
        ("tinyllama", {"head_dim": 30}, "shapes do not fit"),
        ("gemma3", {"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ("gemma3", {"attn_logit_softcapping": 50.0}, "attn_logit_softcapping"),
        ("gemma3", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("gemma3", {"model_type": "gemma3", "text_config": {}}, "multimodal"),
        ("gemma3", {"rope_parameters": {SLIDING: {"rope_type": "linear"}}}, "rope_parameters"),
    ],
)
def test_a_setting_that_is_not_implemented_is_refused(make_family, tmp_path, name, change, message):
    with pytest.raises(JumpseatError, match=message):
        Model(with_config(make_family(name)[0], tmp_path, change))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("final_logit_softcapping", 30.0, "final_logit_softcapping"),
        ("attention.causal", False, "causal"),
        ("rope.scaling.type", "yarn", "by 'yarn'"),
        ("attention.sliding_window_pattern", np.ones(2, bool), "does not fit its layers"),
        ("block_count", 2_000_000_000, r"lacks tensor blk\.7"),
    ],
)
def test_an_entry_that_is_not_implemented_is_refused(make_family, tmp_path, key, value, message):
    file = GgufFile(as_gguf(make_family("gemma3")[0], "f32"))
    tensors = [
        (Tensor(info.name, info.shape, lambda info=info: file.read(info).view("f4")), F32)
        for info in file.tensors.values()
    ]
    metadata = file.metadata | {f"gemma3.{key}": value}
    write_gguf(tmp_path / "x.gguf", metadata, tensors, lambda *_: None)
    with pytest.raises(JumpseatError, match=message):
        Model(tmp_path / "x.gguf")


@pytest.mark.parametrize("name", ["tinyllama", "qwen2", "qwen3", "gemma3 alternating"])
def test_lower_layers_give_what_enters_the_next_in_transformers(make_family, name):
    import torch

    (folder, model), ids = make_family(name), random_ids(70)
    entering = []
    hooks = [
        module.register_forward_pre_hook(lambda _, inputs: entering.append(inputs[0][0]))
        for module in (*model.model.layers, model.model.norm)
    ]
    with torch.no_grad():
        model(torch.tensor([ids]))
    for hook in hooks:
        hook.remove()
    path = as_gguf(folder, "f32")
    for layers, expected in enumerate(entering):
        np.testing.assert_allclose(
            LowerLayers(path, layers).hidden_states(ids), expected, atol=0.03
        )
    with pytest.raises(JumpseatError, match="has 2 layers"):
        LowerLayers(path, 3)
