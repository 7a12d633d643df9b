"""What the engine holds after packing, read back as rows of the token table."""

import gguf
import numpy as np
import pytest

from jumpseat.engine.lower_layers import LowerLayers
from jumpseat.engine.native_model import NativeModel
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import FP6, IQ2_XXS, IQ3_XXS, NF4, W4A8
from jumpseat.formats.writer import EncodedTensor, write_gguf
from jumpseat.models.plan.options import PlanOptions

ROWS, COLUMNS = 256, 512
SETTINGS = {
    "general.architecture": "llama",
    "llama.block_count": 1,
    "llama.embedding_length": COLUMNS,
    "llama.attention.head_count": 8,
    "llama.attention.layer_norm_rms_epsilon": 1e-5,
}


def table_file(folder, stored, data):
    table = EncodedTensor("token_embd.weight", (ROWS, COLUMNS), lambda: data)
    write_gguf(folder / "x.gguf", SETTINGS, [(table, stored)], lambda *_: None)
    return folder / "x.gguf"


def random_rows(stored):
    return np.random.default_rng(0).integers(256, size=(ROWS, stored.row_size(COLUMNS)), dtype="u1")


@pytest.mark.parametrize("stored", [IQ2_XXS, IQ3_XXS], ids=lambda stored: stored.name)
def test_every_point_of_a_lattice_is_that_of_the_gguf_package(tmp_path, stored):
    data = random_rows(stored)
    blocks = data.reshape(ROWS, -1, stored.block_bytes)
    blocks[:, :, 1] &= 0xBF  # finite scales, down to the subnormal ones
    blocks[:, 0, 2] = np.arange(256)
    found = LowerLayers(table_file(tmp_path, stored, data), 0).hidden_states(range(ROWS))
    np.testing.assert_array_equal(
        found, gguf.dequantize(data, gguf.GGMLQuantizationType(stored.id))
    )


@pytest.mark.parametrize(
    ("stored", "bits"), [(NF4, 4.125), (W4A8, 4.25), (FP6, 6), (IQ2_XXS, 3.3125), (IQ3_XXS, 4.3125)]
)
def test_a_type_is_resident_at_its_stated_bits(tmp_path, stored, bits):
    file = GgufFile(table_file(tmp_path, stored, random_rows(stored)))
    resident = NativeModel(file, 1, None, options=PlanOptions(depth=0)).resident_bytes
    assert 0 <= resident / ROWS - COLUMNS * bits / 8 < 5  # a row's scale, and RoPE's frequencies
