import signal
import subprocess
import sys

from support.printed import printed
from support.programs import assert_refused, command, hear_interrupts, jumpseat, program

from jumpseat.formats.gguf_file import GgufFile


def test_generate_prints_the_reply(smol_q4):
    assert (
        "Paris" in jumpseat("generate", smol_q4, "What is the capital of France?", "-n", 20).stdout
    )


def test_ctrl_c_stops_generation(smol_q4):
    endless = command("generate", smol_q4, "1, 2, 3, 4,", "--raw", "-n", 8000)
    with subprocess.Popen(
        endless, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=hear_interrupts
    ) as running:
        running.stdout.read(1)
        running.send_signal(signal.SIGINT)
        printed, complaints = running.communicate(timeout=60)
    assert running.returncode == 130
    assert len(printed) < 2000
    assert b"Traceback" not in complaints


def test_generate_repeats_itself_from_a_seed(smol_q4):
    options = (
        "--system",
        "Be brief.",
        "--temperature",
        1.5,
        "--top-p",
        0.9,
        "-n",
        8,
        "--json",
        "--logprobs",
        2,
    )
    first, again, other = (
        printed(
            "generate", jumpseat("generate", smol_q4, "A poem", *options, "--seed", seed).stdout
        )
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert [entry["token"] for entry in first["logprobs"]] == first["tokens"]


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


def test_bench_runs_a_peer_in_turn(tiny_q4, tmp_path):
    peer = program("llama-bench")
    done = jumpseat(
        "bench", tiny_q4, "--peer", peer, "--rounds", 1, "--json", "--chart", tmp_path / "c.png"
    )
    report = printed("bench", done.stdout)
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert min(report["limits"].values()) > 0
    speeds = report["tokens_per_second"]
    assert list(speeds) == ["jumpseat", peer]
    assert list(speeds[peer]) == list(speeds["jumpseat"])
    assert min(speed for cells in speeds.values() for speed in cells.values()) > 0


def test_a_bad_request_gets_one_message(tiny_q4, tmp_path):
    assert_refused(
        jumpseat("generate", "models/none.gguf", "Hi"), "models/none.gguf does not exist"
    )
    assert_refused(jumpseat("generate", tmp_path, "Hi"), "has no config.json")
    assert_refused(jumpseat("generate", tiny_q4, "x" * 5000), "context holds 4,096")
    assert_refused(jumpseat("quantize", tiny_q4, "-o", tiny_q4), "the model itself")
    assert_refused(
        jumpseat("quantize", tiny_q4, "-o", tmp_path / "x", "--type", "q9"), "no type 'q9'", "q4_0"
    )
    assert_refused(jumpseat("bench", tiny_q4, "--peer", tmp_path / "none"), "Cannot run the peer")
    assert not list(tmp_path.iterdir())


def test_help_loads_no_heavy_library():
    script = "import sys, jumpseat.cli; print({'numpy', 'tokenizers', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
