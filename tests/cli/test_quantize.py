from support.programs import assert_refused, jumpseat

from jumpseat.formats.gguf_file import GgufFile


def test_quantize_takes_a_checkpoint_or_a_gguf_file(tiny_checkpoint, tiny_q4, tmp_path):
    wide, narrow = tmp_path / "f32.gguf", tmp_path / "q4.gguf"
    assert (
        "32.00 bits per weight"
        in jumpseat("quantize", tiny_checkpoint, "-o", wide, "--type", "f32").stdout
    )
    assert jumpseat("quantize", wide, "-o", narrow, "--type", "Q4_0").returncode == 0
    assert narrow.read_bytes() == tiny_q4.read_bytes()
    assert GgufFile(narrow).tensors["blk.0.ffn_up.weight"].type.name == "Q4_0"
    assert "already quantized" in jumpseat("quantize", narrow, "-o", wide, "--type", "q8_0").stderr


def test_quantize_refuses_a_bad_request_with_one_message(tiny_q4, tmp_path):
    assert_refused(jumpseat("quantize", tiny_q4, "-o", tiny_q4), "the model itself")
    assert_refused(
        jumpseat("quantize", tiny_q4, "-o", tmp_path / "x", "--type", "q9"), "no type 'q9'", "q4_0"
    )
    assert not list(tmp_path.iterdir())
