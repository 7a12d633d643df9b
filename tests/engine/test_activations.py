"""The forms of activations, against transformers with the same rounding done in floats."""

import copy

import gguf
import numpy as np
import pytest
import torch
from support.models import random_ids, reference_logits, tiny_decoder
from support.stored import rewritten

from jumpseat import JumpseatError, Model
from jumpseat.engine.native import available_kernels
from jumpseat.formats.types import F32, PACKED
from jumpseat.models.plan.options import ACTIVATIONS, ACTIVATIONS_KEY, CACHE_BITS_KEY, RANGES_KEY
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.model

IDS = random_ids(70)
RANGES = {"q_proj": 9, "o_proj": 2, "gate_proj": 14, "down_proj": 25}  # each clips a little
SHARED = {"k_proj": "q_proj", "v_proj": "q_proj", "up_proj": "gate_proj"}


@pytest.fixture(scope="module")
def outlier_model(tmp_path_factory):
    """A Q8_0 file with ranges, and its weights in transformers. One channel is far the largest."""
    folder, kind = tmp_path_factory.mktemp("outliers"), gguf.GGMLQuantizationType.Q8_0
    model = tiny_decoder(folder, hidden_size=256, intermediate_size=256, initializer_range=0.05)
    for layer in model.model.layers:
        layer.input_layernorm.weight.data[3] = layer.post_attention_layernorm.weight.data[3] = 12
    model.save_pretrained(folder)
    for matrix in (each.data for each in model.parameters() if each.ndim == 2):
        matrix[:] = torch.from_numpy(gguf.dequantize(gguf.quantize(matrix.numpy(), kind), kind))
    ranges = np.outer([1, 2], list(RANGES.values())).astype(np.float32).reshape(-1)
    return rewritten(as_gguf(folder, "q8_0"), folder / "x.gguf", {RANGES_KEY: ranges}), model


def simulate(model, activations):
    def rounding(name):
        def hook(_, inputs):
            x = inputs[0]
            if activations == "blocks" or name == "lm_head":
                x = x.reshape(-1, 32)
            top = x.abs().amax(-1, keepdim=True)
            if activations == "tensor" and name != "lm_head":
                _, _, layer, _, matrix = name.split(".")
                top = RANGES[SHARED.get(matrix, matrix)] * (int(layer) + 1)
            return ((x / top * 127).round().clip(-127, 127) * top / 127).reshape(inputs[0].shape)

        return hook

    model = copy.deepcopy(model)
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.Linear) and activations != "float":
            module.register_forward_pre_hook(rounding(name))
    return reference_logits(model, IDS)


def logits(*arguments, **settings):
    return Model(*arguments, **settings).session().feed_all(IDS)


@pytest.mark.parametrize("activations", ACTIVATIONS)
def test_each_form_is_nearest_to_its_own_simulation(outlier_model, activations):
    path, model = outlier_model
    found = logits(path, activations=activations)
    errors = {name: np.linalg.norm(found - simulate(model, name)) for name in ACTIVATIONS}
    assert errors.pop(activations) < 0.8 * min(errors.values())


@pytest.mark.parametrize("activations", ACTIVATIONS)
def test_kernels_threads_and_splits_give_the_same_bits(outlier_model, activations):
    found = set()
    for kernels in available_kernels():
        for threads, pieces in (1, 1), (3, 2):
            model = Model(outlier_model[0], threads, kernels, activations=activations)
            sessions = [model.session(), model.session()]
            for part in np.split(np.array(IDS[:18]), pieces):
                last = model.feed_batch(sessions, [part[::-1], part])[1]
            found.add(last.tobytes())
    assert found == {logits(outlier_model[0], activations=activations)[17].tobytes()}


@pytest.mark.parametrize("stored", [t for t in PACKED if t.block > 1], ids=lambda t: t.name)
def test_float_activations_give_the_bits_of_the_decoded_weights(outlier_model, tmp_path, stored):
    mixed = {"token_embd.weight", "blk.0.attn_k.weight", "blk.1.ffn_up.weight"}
    path = rewritten(
        outlier_model[0],
        tmp_path / "stored.gguf",
        types=lambda name: stored if name in mixed else F32,
    )
    floats = rewritten(path, tmp_path / "floats.gguf", types=lambda name: F32)
    assert logits(path, activations="float").tobytes() == logits(floats).tobytes()


def test_clipping_does_not_hide_an_overflow(tmp_path):
    model = tiny_decoder(tmp_path)
    model.model.layers[0].post_attention_layernorm.weight.data[0] = 3e38
    model.save_pretrained(tmp_path)
    ranges = {RANGES_KEY: np.ones(8, np.float32)}
    with pytest.raises(JumpseatError, match="overflowed"):
        logits(rewritten(as_gguf(tmp_path, "q8_0"), tmp_path / "x", ranges), activations="tensor")


def test_a_file_chooses_its_activations_and_its_cache_unless_the_caller_does(
    outlier_model, tmp_path
):
    path = rewritten(
        outlier_model[0], tmp_path / "x.gguf", {ACTIVATIONS_KEY: "token", CACHE_BITS_KEY: 4}
    )
    chosen = logits(outlier_model[0], activations="token", cache_bits=4).tobytes()
    usual = logits(path, activations="blocks", cache_bits=16).tobytes()
    assert logits(path).tobytes() == chosen != usual == logits(outlier_model[0]).tobytes()


@pytest.mark.parametrize(
    ("metadata", "activations", "message"),
    [
        ({}, "int4", "no 'int4' activations. Jumpseat runs blocks, token"),
        ({ACTIVATIONS_KEY: "int4"}, None, "asks for 'int4'"),
        ({}, "tensor", "has no jumpseat.activation_ranges"),
        ({RANGES_KEY: np.ones(7, np.float32)}, "tensor", "4 positive numbers a layer"),
        ({RANGES_KEY: np.zeros(8, np.float32)}, "tensor", "4 positive numbers a layer"),
        ({CACHE_BITS_KEY: 5}, None, "16, 8 or 4 bits, not 5"),
    ],
)
def test_an_impossible_choice_is_refused(tiny_q4, tmp_path, metadata, activations, message):
    with pytest.raises(JumpseatError, match=message):
        Model(rewritten(tiny_q4, tmp_path / "x.gguf", metadata), activations=activations)
