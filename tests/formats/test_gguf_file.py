import gguf
import numpy as np
import pytest
from support.damage import changed_headers

from jumpseat import JumpseatError, Model
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import BY_ID, FP6, NF4, W4A8
from jumpseat.models.source import as_gguf


def test_a_file_reads_as_in_the_gguf_package(tiny_q4):
    file, reference = GgufFile(tiny_q4), gguf.GGUFReader(tiny_q4)
    fields = {
        key: field.contents() for key, field in reference.fields.items() if key[:5] != "GGUF."
    }
    assert {key: np.array(value, object).tolist() for key, value in file.metadata.items()} == fields
    assert list(file.tensors) == [tensor.name for tensor in reference.tensors]
    for tensor in reference.tensors:
        assert file.read(file.tensors[tensor.name]).tobytes() == tensor.data.tobytes()


def test_type_sizes_are_those_of_the_gguf_package():
    own = {NF4.id, FP6.id, W4A8.id}
    assert set(BY_ID).difference(gguf.GGMLQuantizationType) == own
    for stored in (BY_ID[code] for code in set(BY_ID) - own):
        kind = gguf.GGMLQuantizationType(stored.id)
        assert (stored.name, stored.block, stored.block_bytes) == (
            kind.name,
            *gguf.GGML_QUANT_SIZES[kind],
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: b"<html>Not found</html>", "not a GGUF file"),
        (lambda data: data[:2000], "ends inside its header"),
        (lambda data: data[:-500], r"bytes before tensor blk\.1\.ffn_down\.weight does"),
        (lambda data: data[:4] + b"\x09" + data[5:], "version 9"),
        (lambda data: data.replace(b"llama", b"mamba"), "architecture 'mamba'"),
        (lambda data: data.replace(b"smollm", b"unseen"), "pre-tokenizer 'unseen'"),
        (
            lambda data: data.replace(b"blk.1.ffn_up", b"blk.1.ffn_uq"),
            r"lacks tensor blk\.1\.ffn_up",
        ),
        (lambda data: data.replace(b"\0output.weight", b"\0outpvt.weight"), "holds tensor outpvt"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tiny_q4, tmp_path, change, message):
    (tmp_path / "bad.gguf").write_bytes(change(tiny_q4.read_bytes()))
    with pytest.raises(JumpseatError, match=rf"bad\.gguf.*{message}"):
        Model(tmp_path / "bad.gguf")


def test_a_changed_header_runs_or_is_refused(tiny_checkpoint, tmp_path):
    refused = 0
    for data in changed_headers(as_gguf(tiny_checkpoint, "q8_0").read_bytes(), 1000, seed=0):
        (tmp_path / "x.gguf").write_bytes(data)
        try:
            assert np.isfinite(Model(tmp_path / "x.gguf", threads=1).session(8).feed([1, 2])).all()
        except JumpseatError:
            refused += 1
    assert 500 < refused < 1000
