import pytest
from support.models import tiny_decoder
from support.quantizing import loss_of, quantized

from jumpseat import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import Q4_0, Q5_0, Q8_0
from jumpseat.models.convert import bits_per_weight
from jumpseat.models.source import as_gguf
from jumpseat.quantize.budget import TypeOption, allocate_bytes, parse_size


@pytest.mark.model
def test_a_budget_goes_to_the_tensors_that_matter(target, tmp_path):
    model = tiny_decoder(tmp_path / "model")
    quiet = model.model.layers[1]
    quiet.mlp.down_proj.weight.data /= 50
    model.save_pretrained(tmp_path / "model")
    full = as_gguf(tmp_path / "model", "f16")
    even = quantized(full, tmp_path / "even.gguf", "q5_0", "imatrix")
    file = GgufFile(quantized(full, target, size=even.stat().st_size))
    assert 0.95 * even.stat().st_size < file.bytes <= even.stat().st_size
    assert loss_of(target, full) < loss_of(even, full)
    idle, busy = (file.tensors[f"blk.{layer}.ffn_down.weight"] for layer in (1, 0))
    assert idle.bytes < busy.bytes
    assert 5.8 < bits_per_weight(GgufFile(quantized(full, target, bits=6))) <= 6


def test_the_least_budget_that_is_named_can_be_met(full, target):
    with pytest.raises(JumpseatError, match="cannot be met") as refusal:
        quantized(full, target, bits=3)
    assert not list(target.parent.iterdir())
    size, _, bits = str(refusal.value).split("takes ")[1].split()[:3]
    quantized(full, target, size=parse_size(size.strip(",")))
    quantized(full, target, bits=float(bits))


def test_spare_bytes_go_where_they_save_most():
    def options(*losses):
        return [
            TypeOption(*each) for each in zip((4, 5, 8), losses, (Q4_0, Q5_0, Q8_0), strict=True)
        ]

    chosen = allocate_bytes({("a",): options(9, 3, 0), ("b",): options(1, 0.5, 0)}, 12)
    assert [option.stored for option in chosen.values()] == [Q8_0, Q4_0]


def test_sizes_are_read_as_people_type_them():
    sizes = "200MB", " 200 mb", "200M", "0.2GB", "200000000B"
    assert {parse_size(size) for size in sizes} == {200_000_000}
    assert parse_size("1.5GiB") == 3 << 29
    for size in ("200", "1,5GB", "-3MB", "big"):
        with pytest.raises(JumpseatError, match="is no size"):
            parse_size(size)
