import numpy as np
import soundfile
from support.printed import printed
from support.programs import assert_refused, jumpseat, program

from jumpseat.voice.audio.recording import SAMPLE_RATE

QUESTION = "How do I turn on the child locks?"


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


def test_bench_refuses_a_missing_peer(tiny_q4, tmp_path):
    assert_refused(jumpseat("bench", tiny_q4, "--peer", tmp_path / "none"), "Cannot run the peer")
    assert not list(tmp_path.iterdir())


def test_bench_counts_word_errors_and_right_answers(sample_bundle, spoken, tmp_path):
    soundfile.write(tmp_path / "a.wav", spoken("Open the window."), SAMPLE_RATE)
    soundfile.write(
        tmp_path / "noise.wav", np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE), SAMPLE_RATE
    )
    (tmp_path / "said.csv").write_text("file,text\na.wav,Open the left window\n")
    (tmp_path / "asked.csv").write_text(f"question,facts\n{QUESTION},child\n{QUESTION}?,zebra\n")
    done = jumpseat(
        *("bench", sample_bundle, "--json", "--noise", tmp_path / "noise.wav"),
        *("--recordings", tmp_path / "said.csv", "--questions", tmp_path / "asked.csv"),
    )
    report = printed("bench --questions", done.stdout)
    assert report["word_errors"]["recordings"] == {"clean": 0.25, "noise": 0.25}
    assert (report["answerable"], report["right"]) == (2, {"typed": 1, "clean": 1, "noise": 1})
