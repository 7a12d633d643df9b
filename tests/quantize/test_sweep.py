import shutil
from dataclasses import replace

import pytest
from support.models import PROSE
from support.printed import printed
from support.programs import assert_refused, jumpseat

from jumpseat import Model
from jumpseat.errors import JumpseatError
from jumpseat.models.source import as_gguf
from jumpseat.progress import ignore_progress
from jumpseat.quantize import plots
from jumpseat.quantize.perplexity import split_into_chunks
from jumpseat.quantize.request import QuantizeRequest
from jumpseat.quantize.sweep import Sweep, build_requests
from jumpseat.quantize.sweep_results import as_table


@pytest.fixture
def sweep(tiny_checkpoint, tmp_path):
    source = as_gguf(tiny_checkpoint, "f16")
    return Sweep(
        source, split_into_chunks(Model(source, 1), PROSE, 64), tmp_path, lambda _: (20, 10), 1
    )


def test_the_command_measures_types_methods_and_peers(tiny_checkpoint, tiny_q4, tmp_path):
    (tmp_path / "text.txt").write_text(PROSE * 3)
    (tmp_path / "other.txt").write_text(PROSE.lower() * 8)
    done = jumpseat(
        *("sweep", tiny_checkpoint, tmp_path / "text.txt", "-o", tmp_path / "out", "--json"),
        *("--type", "Q8_0,q4_0", "--method", "rtn", "--method", "gptq", "--peer", tiny_q4),
        *("--calibration", tmp_path / "other.txt", "--tokens", 1024, "--context", 64),
        *("--threads", 1),
    )
    assert done.returncode == 0, done.stderr
    peer, *ours = printed("sweep", done.stdout)
    kl = {(row["type"], row["method"]): row["score"]["kl"] for row in ours}
    assert kl["q8_0", "rtn"] < kl["q4_0", "gptq"] < kl["q4_0", "rtn"]
    assert (len(kl), peer["method"], peer["file_bytes"]) == (4, "peer", tiny_q4.stat().st_size)
    for name in ("loss.png", "outliers.png"):
        assert (tmp_path / "out" / name).read_bytes().startswith(b"\x89PNG")
    assert not list((tmp_path / "out").glob("*.gguf"))


def test_an_unknown_method_is_refused_before_any_work(tiny_checkpoint, tmp_path):
    (text := tmp_path / "text.txt").write_text(PROSE)
    done = jumpseat("sweep", tiny_checkpoint, text, "-o", tmp_path / "out", "--method", "rtn,magic")
    assert_refused(done, "magic")
    assert not (tmp_path / "out").exists()


def test_a_stopped_sweep_does_only_what_is_left(sweep):
    requests, timed = build_requests(["q8_0", "q4_0"], ["rtn"], [], QuantizeRequest()), []

    def timer(model):
        timed.append(model.resident_bytes)
        if len(timed) == 2:
            raise KeyboardInterrupt
        return 20, 10

    with pytest.raises(KeyboardInterrupt):
        replace(sweep, timer=timer).run(requests, ignore_progress)
    stages = []
    results = replace(sweep, timer=timer).run(
        requests, lambda s: stages.append(s) or ignore_progress(s)
    )
    assert stages == ["Running the unquantized model", "q4_0 rtn: Measuring"]
    assert [result.resident_bytes for result in results] == [timed[0], timed[2]]
    assert replace(sweep, timer=None, keep=True).run(requests, ignore_progress) == results
    assert len(list(sweep.folder.glob("*.gguf"))) == 2


def test_a_later_sweep_leaves_kept_files(sweep):
    requests = [QuantizeRequest("q8_0", "rtn")]
    replace(sweep, keep=True).run(requests, ignore_progress)
    (kept,) = sweep.folder.glob("*.gguf")
    replace(sweep, chunks=sweep.chunks[:1]).run(requests, ignore_progress)
    assert list(sweep.folder.glob("*.gguf")) == [kept]


def test_another_text_or_a_changed_peer_is_measured_again(sweep, tiny_checkpoint, tiny_q4):
    peer = sweep.folder / "peer.gguf"
    shutil.copy(tiny_q4, peer)
    (first,) = sweep.run([peer], ignore_progress)
    assert (
        replace(sweep, chunks=sweep.chunks[:1]).run([peer], ignore_progress)[0].score.tokens == 31
    )
    shutil.copy(as_gguf(tiny_checkpoint, "q8_0"), peer)
    assert sweep.run([peer], ignore_progress)[0].score.kl < first.score.kl


@pytest.mark.parametrize(("stored", "cause"), [('{"format": 2}', "newer"), ("[", "Remove it")])
def test_results_that_cannot_be_read_are_kept(sweep, stored, cause):
    (sweep.folder / "results.json").write_text(stored)
    with pytest.raises(JumpseatError, match=cause):
        sweep.run([QuantizeRequest("q8_0", "rtn")], ignore_progress)
    assert (sweep.folder / "results.json").read_text() == stored


def test_the_table_and_the_plot_show_every_result(sweep):
    results = sweep.run(
        build_requests(["q4_0", "f16"], ["rtn"], ["float"], QuantizeRequest()), ignore_progress
    )
    rows = [[cell.strip() for cell in row.split("|")] for row in as_table(results).splitlines()]
    assert [row[1:3] for row in rows[2:]] == [["f16", "rtn"], ["q4_0", "rtn (float)"]]
    loss, kl = plots.plot_loss(results, "tiny $").axes
    assert loss.get_yscale() == "log"
    assert all(line.get_ydata().min() > 0 for line in loss.lines)
    assert kl.lines[0].get_xydata().tolist() == [[results[0].bits_per_weight, results[0].score.kl]]
