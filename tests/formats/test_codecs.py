"""Each codec against the gguf package, against its written layout, and as methods use it."""

from dataclasses import replace

import gguf
import numpy as np
import pytest

from jumpseat.formats import types
from jumpseat.formats.codec import QUANTIZED, QuantGrid, codec_for, decode, encode

OWN = (types.NF4, types.FP6, types.W4A8)
every_type = pytest.mark.parametrize("stored", QUANTIZED, ids=lambda stored: stored.name)


def weights(rows=6, columns=512):
    generator = np.random.default_rng(0)
    values = 0.03 * generator.standard_t(6, (rows, columns))
    return values.astype(np.float32), generator.lognormal(0, 1.5, columns).astype(np.float32)


def error(found, values, importance=1):
    return (importance * (found - values) ** 2).sum() / (importance * values**2).sum()


def nibbles(data):
    return [c for half in np.split(data, len(data) // 16) for c in (*half & 15, *half >> 4)]


def own_block(stored, data):
    """A block's weights over its row's scale, read as the manual describes them."""
    signed, data = data.view(np.int8).astype(int), data.astype(int)
    if stored == types.W4A8:
        return [signed[0] * code + signed[1] for code in nibbles(data[2:])]
    if stored == types.NF4:
        quantiles = [-1, -0.6962, -0.5251, -0.3949, -0.2844, -0.1848, -0.0911, 0]
        quantiles += [0.0796, 0.1609, 0.2461, 0.3379, 0.4407, 0.5626, 0.7230, 1]
        return [signed[0] * round(127 * quantiles[code]) for code in nibbles(data[1:])]
    tops = [data[16 + column % 8] >> column // 8 * 2 & 3 for column in range(32)]
    codes = [top << 4 | low for top, low in zip(tops, nibbles(data[:16]), strict=True)]
    parts = [(code >> 5, code >> 3 & 3, code & 7) for code in codes]
    return [8 * (-1) ** s * (2.0 ** (e - 1) * (1 + m / 8) if e else m / 8) for s, e, m in parts]


def outside_decoding(data, stored):
    if stored not in OWN:
        return gguf.dequantize(data, gguf.GGMLQuantizationType[stored.name])
    rows = [[own_block(stored, b) for b in row[2:].reshape(-1, stored.block_bytes)] for row in data]
    return data[:, :2].copy().view("<f2") * np.float32(rows).reshape(len(data), -1)


@every_type
def test_random_bytes_decode_as_the_format_says(stored):
    data = np.random.default_rng(1).integers(256, size=(9, stored.row_size(512)), dtype=np.uint8)
    with np.errstate(invalid="ignore"):
        expected, found = outside_decoding(data, stored), decode(data, stored)
    finite = np.isfinite(expected)
    assert finite.mean() > 0.5
    assert np.array_equal(found[finite], expected[finite])


@every_type
def test_packed_bytes_hold_what_was_rounded(stored):
    (values, importance), codec = weights(), codec_for(stored, 512)
    grid = codec.fit(values, importance)
    integers = codec.round(values, grid, 0, importance)
    data = codec.pack(integers, grid)
    assert np.array_equal(outside_decoding(data, stored), codec.dequantize(integers, grid))
    assert np.array_equal(codec.pack(*codec.unpack(data)), data)
    # Each bit more quarters the error of a good quantizer; scales take up to 1.5 of the bits.
    bits = 8 * stored.row_size(512) / 512
    assert error(decode(data, stored), values, importance) < 4 ** (1.7 - bits)


@every_type
def test_blocks_and_columns_can_be_taken_one_at_a_time(stored):
    (values, importance), codec = weights(), codec_for(stored, 512)
    grids, columns, stood_for = [], [], []
    for first in range(0, 512, codec.block):
        block = slice(first, first + codec.block)
        grids.append(codec.fit(values[:, block], importance[block]))
        for start in range(0, codec.block, codec.group):
            group = slice(first + start, first + start + codec.group)
            columns.append(codec.round(values[:, group], grids[-1], start, importance[group]))
            stood_for.append(codec.dequantize(columns[-1], grids[-1], start))
    found = decode(codec.pack(np.hstack(columns), QuantGrid.join(grids)), stored)
    assert np.array_equal(found, np.hstack(stood_for))
    at_once = decode(encode(values, stored, importance), stored)
    assert error(found, values, importance) == pytest.approx(
        error(at_once, values, importance), rel=0.02
    )


@every_type
def test_scales_can_be_replaced_after_rounding(stored):
    codec = codec_for(stored, 512)
    data = encode(weights()[0], stored)
    integers, grid = codec.unpack(data)
    doubled = codec.pack(integers, replace(grid, scales=2 * grid.scales, offsets=2 * grid.offsets))
    assert np.array_equal(decode(doubled, stored), 2 * decode(data, stored))


@every_type
def test_a_search_beats_covering_and_importance_steers_it(stored):
    (values, importance), codec = weights(16), codec_for(stored, 512)
    covered, searched, steered = (
        error(codec.dequantize(codec.round(values, grid), grid), values, importance)
        for grid in (codec.fit_min_max(values), codec.fit(values), codec.fit(values, importance))
    )
    assert steered < min(covered, searched)


@every_type
@pytest.mark.filterwarnings("error")
def test_awkward_rows_and_unused_columns_keep_their_shape(stored):
    values, importance = weights(7)
    values[0], values[1], values[2] = 0, 0.5, -0.25
    values[3], values[4] = np.abs(values[3]) + 0.1, 1e4 * values[4]
    values[5] *= 1e-12
    for given in (None, importance * (np.arange(512) > 40), np.zeros_like(importance)):
        found = decode(encode(values, stored, given), stored)
        assert not found[0].any()
        assert np.abs(found[5]).max() < 1e-6
        for row in (1, 2, 3, 4, 6):
            assert error(found[row], values[row], 1 if given is None else given + 1e-9) < 0.25


@pytest.mark.parametrize("name", ["Q4_0", "Q8_0"])
def test_plain_blocks_are_the_gguf_packages(name):
    values, kind = weights()[0], gguf.GGMLQuantizationType[name]
    assert np.array_equal(encode(values, getattr(types, name)), gguf.quantize(values, kind))


@pytest.mark.parametrize("stored", OWN, ids=lambda stored: stored.name)
def test_our_types_fit_rows_that_k_quants_do_not(stored):
    values = weights(3, 576)[0]
    assert error(outside_decoding(encode(values, stored), stored), values) < 0.015
