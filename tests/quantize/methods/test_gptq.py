import numpy as np
import pytest

from jumpseat.formats import codec
from jumpseat.formats.types import IQ3_XXS, Q4_0
from jumpseat.quantize.arrays import ArrayBackend
from jumpseat.quantize.layer import GroupInputs, Layer
from jumpseat.quantize.methods import gptq


@pytest.mark.parametrize("stored", codec.QUANTIZED, ids=lambda stored: stored.name)
def test_gptq_beats_a_weighted_search_in_every_type(stored):
    random = np.random.default_rng(0)
    matrix, mixing = (random.standard_normal((rows, 512), np.float32) for rows in (16, 128))
    hessian = gptq.damp_hessian(mixing.T @ mixing, 0.05)
    coder = codec.codec_for(stored, 512)

    def error(data):
        missed = codec.decode(data, stored) - matrix
        return ((missed @ hessian) * missed).sum()

    searched = codec.encode(matrix, stored, hessian.diagonal())
    assert error(coder.pack(*gptq.round_with_feedback(matrix, hessian, coder))) < 0.8 * error(
        searched
    )


def test_gptq_takes_channels_that_calibration_never_woke():
    matrix = np.random.default_rng(0).standard_normal((4, 64), np.float32)
    coder, hessian = (
        codec.codec_for(Q4_0, 64),
        gptq.damp_hessian(np.zeros((64, 64), np.float32), 0.05),
    )
    assert (
        abs(coder.dequantize(*gptq.round_with_feedback(matrix, hessian, coder)) - matrix).max()
        < 0.5
    )


def test_gptq_on_a_lattice_spares_a_column_that_only_the_first_token_fills():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(64, 256)).astype(np.float32)
    matrix[:, 7] *= 0.3
    values = random.normal(size=(2, 256, 256)).astype(np.float32)
    token_weights = np.ones((2, 256, 1), np.float32)
    values[:, 0, 7], token_weights[:, 0] = 5000, 1e-4
    layer = Layer(None, 0, {}, {"down": IQ3_XXS})
    data = gptq.round_matrices(
        layer, {"down": matrix}, GroupInputs(ArrayBackend(), values, token_weights)
    )["down"]
    found = {"gptq": data, "plain": codec.encode(matrix, IQ3_XXS)}
    errors = {k: ((codec.decode(v, IQ3_XXS) - matrix)[:, 7] ** 2).sum() for k, v in found.items()}
    assert errors["gptq"] < errors["plain"] / 2
