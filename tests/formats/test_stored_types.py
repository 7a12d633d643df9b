"""Every type of GGUF's, filled with random bits, against the gguf package's decoding of them."""

import gguf
import numpy as np
import pytest
from support.models import all_logits, random_ids, tiny_decoder

from jumpseat import Model
from jumpseat.engine.native import available_kernels
from jumpseat.formats import codec
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import BY_ID, F32, PACKED
from jumpseat.formats.writer import EncodedTensor, write_gguf
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.model

QUANTIZED = {s.name: s for s in BY_ID.values() if s.block > 1 and not s.row_header_bytes}


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    tiny_decoder(folder, hidden_size=256, intermediate_size=512, num_hidden_layers=1)
    return GgufFile(as_gguf(folder, "f32"))


def random_blocks(stored, shape):
    """Random bytes, of which blocks with weights of a usual size are kept."""
    generator = np.random.default_rng(stored.id)
    blocks = generator.integers(256, size=(4000, stored.block_bytes), dtype=np.uint8)
    blocks[::2] &= generator.integers(256, size=blocks[::2].shape, dtype=np.uint8)
    with np.errstate(all="ignore"):
        values = codec.decode(blocks, stored)
        usual = blocks[(np.abs(values).max(1) < 0.25) & (values.std(1) > np.abs(values.mean(1)))]
    return generator.choice(usual, shape[0] * shape[1] // stored.block).reshape(shape[0], -1)


def write(path, source, stored, data):
    """The source, with the given data in place of each matrix."""
    tensors = [
        (EncodedTensor(name, info.shape, lambda name=name: data[name]), stored)
        if name in data
        else (EncodedTensor(name, info.shape, lambda info=info: source.read(info)), F32)
        for name, info in source.tensors.items()
    ]
    write_gguf(path, source.metadata, tensors, lambda done, total: None)
    return path


@pytest.mark.parametrize("name", QUANTIZED)
def test_a_type_gives_the_logits_of_its_decoded_weights(source, tmp_path, caplog, name):
    stored, ids = QUANTIZED[name], random_ids(9)
    blocks = {
        n: random_blocks(stored, t.shape) for n, t in source.tensors.items() if len(t.shape) == 2
    }
    floats = {
        n: gguf.dequantize(data, gguf.GGMLQuantizationType[name]) for n, data in blocks.items()
    }
    expected = all_logits(Model(write(tmp_path / "floats.gguf", source, F32, floats)), ids)
    path = write(tmp_path / "stored.gguf", source, stored, blocks)

    found = all_logits(Model(path), ids)
    # Rounding activations to int8 moves the logits by a percent or two, a wrong weight far more.
    assert np.linalg.norm(found - expected) < 0.05 * np.linalg.norm(expected)
    assert ("widened" in caplog.text) == (stored not in PACKED)
    for kernels in available_kernels():
        assert Model(path, kernels=kernels).session().feed(ids).tobytes() == found[-1].tobytes()


def test_bfloat16_gives_the_bits_of_the_floats_that_it_stands_for(source, tmp_path):
    words = {
        n: source.read(t).view(np.uint32) for n, t in source.tensors.items() if len(t.shape) == 2
    }
    halves = {name: (data >> 16).astype(np.uint16) for name, data in words.items()}
    floats = {name: (data & 0xFFFF0000).view(np.float32) for name, data in words.items()}
    paths = (
        write(tmp_path / "a", source, BY_ID[30], halves),
        write(tmp_path / "b", source, F32, floats),
    )
    assert len({Model(path).session().feed([1, 2, 3]).tobytes() for path in paths}) == 1
