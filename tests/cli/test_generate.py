import signal
import subprocess

from support.printed import printed
from support.programs import assert_refused, command, hear_interrupts, jumpseat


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


def test_a_bad_request_gets_one_message(tiny_q4, tmp_path):
    assert_refused(
        jumpseat("generate", "models/none.gguf", "Hi"), "models/none.gguf does not exist"
    )
    assert_refused(jumpseat("generate", tmp_path, "Hi"), "has no config.json")
    assert_refused(jumpseat("generate", tiny_q4, "x" * 5000), "context holds 4,096")
    assert not list(tmp_path.iterdir())
