from functools import cache

import numpy as np
import pytest
from support.models import tiny_decoder
from support.programs import output_of, program
from support.quantizing import FAMILIES, TEXT, logits_of, loss_of, quantized, with_outliers

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.convert import bits_per_weight
from jumpseat.models.source import as_gguf
from jumpseat.quantize.imatrix_file import read_imatrix
from jumpseat.quantize.job import QuantizeRequest, find_outliers

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return as_gguf(with_outliers(tmp_path_factory.mktemp("uneven")), "f16")


@pytest.fixture(scope="module")
def loss(uneven, tmp_path_factory):
    @cache
    def measure(method, stored="q4_0", **settings):
        target = tmp_path_factory.mktemp("loss") / "model.gguf"
        return loss_of(quantized(uneven, target, stored, method, **settings), uneven)

    return measure


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    shape = {"hidden_size": 256, "intermediate_size": 256, "num_hidden_layers": 1}
    return as_gguf(with_outliers(tmp_path_factory.mktemp("wide"), **shape), "f16")


@pytest.mark.parametrize("name", FAMILIES)
def test_best_and_distilling_beat_rounding_in_every_family(family, name, tmp_path):
    full = family(name)[0]
    plain = quantized(full, tmp_path / "plain.gguf", "q4_0", "rtn")
    best = quantized(full, tmp_path / "best.gguf", "q4_0", "best+distill")
    assert loss_of(best, full) < 0.75 * loss_of(plain, full)
    assert bits_per_weight(GgufFile(best)) == bits_per_weight(GgufFile(plain))


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("imatrix", "rtn"),
        ("gptq", "imatrix"),
        ("smoothquant", "rtn"),
        ("smoothquant+gptq", "gptq"),
        ("refit+gptq", "gptq"),
        ("omniquant", "smoothquant"),
        ("distill", "rtn"),
    ],
)
def test_each_method_adds_something(loss, better, worse):
    assert loss(better) < loss(worse)


@pytest.mark.parametrize("activations", ["tensor", "token"])
def test_smoothing_rescues_coarse_activations(loss, activations):
    plain, smooth = (loss(m, "q8_0", activations=activations) for m in ("rtn", "smoothquant"))
    assert smooth < plain / 4


def test_smoothing_flattens_the_outliers(uneven):
    found = find_outliers(uneven, QuantizeRequest(texts=[TEXT], tokens=512, threads=1))
    before, after = found["blk.1.attn_q"]
    assert before.max() / np.median(before) > 20
    assert after.max() / np.median(after) < 4


def test_smoothed_keys_suit_a_cache_of_four_bits(tmp_path):
    model = tiny_decoder(tmp_path / "model")
    for layer in model.model.layers:
        layer.self_attn.k_proj.weight.data[::16] *= 20
        layer.self_attn.q_proj.weight.data[::16] /= 20
    model.save_pretrained(tmp_path / "model")
    full = as_gguf(tmp_path / "model", "f16")
    plain = quantized(full, tmp_path / "plain.gguf", "w4a8kv4", "rtn")
    smooth = quantized(full, tmp_path / "smooth.gguf", "w4a8kv4", "smoothkeys")
    assert loss_of(smooth, full) < 0.8 * loss_of(plain, full)
    assert QuantizeRequest("w4a8kv4").methods == ("smoothkeys", "imatrix")


@pytest.mark.parametrize("stored", ["iq3_xxs", "w4a8kv4"])
def test_the_learned_methods_take_nested_scales(wide, stored, tmp_path):
    plain = quantized(wide, tmp_path / "plain.gguf", stored, "rtn")
    learned = quantized(wide, tmp_path / "l.gguf", stored, "omniquant+distill", tokens=512)
    assert loss_of(learned, wide) < loss_of(plain, wide)


def test_the_importance_matrix_is_llama_cpps_both_ways(uneven, tmp_path):
    (text := tmp_path / "text.txt").write_text(TEXT)
    ours, theirs = tmp_path / "ours.gguf", tmp_path / "theirs.gguf"
    direct = quantized(uneven, tmp_path / "direct.gguf", tokens=4096, save_imatrix=ours)
    options = "-c", 256, "-t", 1, "--no-ppl"
    output_of(program("llama-imatrix"), "-m", uneven, "-f", text, "-o", theirs, *options)
    expected, found = read_imatrix(theirs).means, read_imatrix(ours).means
    assert found.keys() == expected.keys()
    for name, means in found.items():
        np.testing.assert_allclose(means, expected[name], rtol=0.03, err_msg=name)
    again = quantized(uneven, tmp_path / "again.gguf", texts=(), imatrix=ours)
    np.testing.assert_allclose(logits_of(again), logits_of(direct), atol=0.1)
