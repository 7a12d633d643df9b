import errno
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.models import PROSE, tiny_decoder
from support.programs import assert_refused, jumpseat
from support.quantizing import TEXT, loss_of, quantized

from jumpseat import JumpseatError, Model
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import Q4_0, Q5_0, Q8_0
from jumpseat.models.convert import bits_per_weight
from jumpseat.models.source import as_gguf
from jumpseat.quantize import calibration
from jumpseat.quantize.budget import TypeOption, allocate_bytes, parse_size
from jumpseat.quantize.imatrix_file import Imatrix, write_imatrix
from jumpseat.quantize.job import Request, quantize
from jumpseat.quantize.recipes import parse_recipe
from jumpseat.quantize.work import working


@pytest.fixture(scope="module")
def full(tiny_checkpoint):
    return as_gguf(tiny_checkpoint, "f16")


@pytest.fixture
def target(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "model.gguf"


def stopping(stage_start, at):
    def stages(stage):
        def progress(done, total):
            if stage.startswith(stage_start) and done == at:
                raise KeyboardInterrupt

        return progress

    return stages


KILLED_WITHOUT_TORCH = """
import os, signal, sys
from pathlib import Path
sys.modules["torch"] = None
from jumpseat.quantize.job import Request, quantize

def stages(stage):
    return lambda done, _: "Quantizing" in stage and done and os.kill(os.getpid(), signal.SIGKILL)

request = Request("q4_0", "smoothquant+refit+gptq", [sys.argv[3]], 1024, threads=1)
quantize(Path(sys.argv[1]), Path(sys.argv[2]), request, stages)
"""


def test_a_killed_job_goes_on_from_its_last_layer(tiny_checkpoint, target, tmp_path):
    script = [sys.executable, "-c", KILLED_WITHOUT_TORCH, tiny_checkpoint, target, TEXT]
    assert subprocess.run(script).returncode == -signal.SIGKILL
    assert not target.exists()
    request, seen = Request("q4_0", "smoothquant+refit+gptq", [TEXT], 1024, threads=1), {}
    quantize(tiny_checkpoint, target, request, lambda s: lambda n, _: seen.setdefault(s, n))
    assert seen["Quantizing by smoothquant+refit+gptq"] == 1
    quantize(tiny_checkpoint, tmp_path / "whole.gguf", request)
    assert target.read_bytes() == (tmp_path / "whole.gguf").read_bytes()
    assert list(target.parent.iterdir()) == [target]


def test_distilling_goes_on_from_its_last_save(full, target, tmp_path):
    request, seen = Request("q4_0", "distill", [TEXT], 2816, threads=1), {}
    with pytest.raises(KeyboardInterrupt):
        quantize(full, target, request, stopping("Distilling", 9))
    quantize(full, target, request, lambda s: lambda n, _: seen.setdefault(s, n))
    assert seen["Distilling"] == 9
    quantize(full, tmp_path / "whole.gguf", request)
    assert target.read_bytes() == (tmp_path / "whole.gguf").read_bytes()


def test_another_request_starts_again(full, target, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        quantize(full, target, Request("q4_0", "gptq", [TEXT], 512), stopping("Quantizing", 1))
    quantized(full, target, "q4_0", "imatrix")
    assert target.read_bytes() == quantized(full, tmp_path / "m", "q4_0", "imatrix").read_bytes()


def test_two_jobs_do_not_share_a_target(full, target):
    with working(target, "other"), pytest.raises(JumpseatError, match="Another run"):
        quantized(full, target)


def test_a_failure_can_keep_what_was_done(target):
    with pytest.raises(JumpseatError), working(target, "job", keeps=True) as work:
        work.save("part", {"number": 7})
        raise JumpseatError
    with working(target, "job") as work:
        assert work.read("part", "number") == 7


def test_a_sharded_bf16_checkpoint_gives_what_its_gguf_file_does(target, tmp_path):
    folder = tmp_path / "model"
    model = tiny_decoder(folder).bfloat16()
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="200KB")
    assert len(list(folder.glob("*.safetensors"))) > 2
    other = quantized(as_gguf(folder, "f16"), tmp_path / "other.gguf", "q4_0", "gptq")
    assert quantized(folder, target, "q4_0", "gptq").read_bytes() == other.read_bytes()


def test_the_model_writes_by_its_own_probabilities(full):
    model = Model(full, threads=1)
    surprises, entropies = [], []
    for window in calibration.generate_windows(model, 2, lambda *_: None):
        logits = model.session().feed_all(window)[:-1]
        logs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        surprises += [-logs[np.arange(len(logs)), window[1:]]]
        entropies += [-(np.exp(logs) * logs).sum(1)]
    assert np.mean(surprises) == pytest.approx(np.mean(entropies), abs=0.15)


def test_short_text_is_refused_or_warned_of_or_topped_up(full, target, caplog):
    for text in ("", PROSE):
        with pytest.raises(JumpseatError, match="too short"):
            quantized(full, target, texts=[text])
    assert not list(target.parent.iterdir())
    quantized(full, target, texts=[PROSE], tokens=512, top_up=True)
    assert not caplog.text
    quantized(full, target, texts=[TEXT[:1500]], tokens=4096)
    assert "of the 4,096 tokens wanted" in caplog.text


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


def test_sizes_and_methods_are_read_as_people_type_them():
    sizes = "200MB", " 200 mb", "200M", "0.2GB", "200000000B"
    assert {parse_size(size) for size in sizes} == {200_000_000}
    assert parse_size("1.5GiB") == 3 << 29
    for size in ("200", "1,5GB", "-3MB", "big"):
        with pytest.raises(JumpseatError, match="is no size"):
            parse_size(size)
    assert parse_recipe("GPTQ + SmoothQuant") == ("smoothquant", "gptq")
    assert parse_recipe("distill") == ("rtn", "distill")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "awq"}, "no method 'awq'"),
        ({"method": "gptq+imatrix"}, "each round"),
        ({"type": "f16", "method": "gptq"}, "not quantized"),
        ({"type": "q4_0", "bits": 4.5}, "only one of"),
        ({"bits": float("nan")}, "above 0"),
        ({"tokens": 10}, "at least 512"),
        ({"tokens": 10**9}, "at most"),
        ({"activations": "int4"}, "no 'int4' activations"),
        ({"save_imatrix": Path(__file__) / "inside"}, "no folder"),
        ({"method": "gptq", "imatrix": "file"}, "reads --imatrix"),
    ],
)
def test_a_request_that_cannot_work_is_refused(full, target, settings, message):
    with pytest.raises(JumpseatError, match=message):
        quantize(full, target, Request(**settings))
    assert not list(target.parent.iterdir())


def test_another_models_importance_is_refused(full, target, tmp_path):
    write_imatrix(tmp_path / "i", Imatrix({"blk.0.attn_q.weight": np.ones(7, np.float32)}, 1))
    with pytest.raises(JumpseatError, match="another model"):
        quantized(full, target, imatrix=tmp_path / "i")


def test_nan_is_found_before_the_work_starts(full, target, tmp_path):
    broken = tmp_path / "broken.gguf"
    broken.write_bytes(full.read_bytes()[:-1000] + b"\xff" * 1000)
    with pytest.raises(JumpseatError, match="NaN"):
        quantize(broken, target, Request(method="gptq"), stopping("Writing calibration", 2))
    assert not list(target.parent.iterdir())


def test_a_quantized_source_is_warned_of_and_keeps_none_of_its_settings(full, target, caplog):
    first = quantized(full, target.with_name("first"), "w4a8kv4", activations="tensor")
    metadata = GgufFile(quantized(first, target, "q8_0", "gptq")).metadata
    assert caplog.text.count("already quantized") == 1
    assert [key for key in metadata if key.startswith("jumpseat.")] == ["jumpseat.method"]


def test_a_full_disk_leaves_nothing(full, target, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
        with pytest.raises(JumpseatError, match="too full"):
            quantized(full, target)
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(JumpseatError, match="No space left"):
        quantized(full, target)
    assert not list(target.parent.iterdir())


def test_the_command_takes_a_budget_and_spares_its_inputs(full, target, tmp_path):
    (text := tmp_path / "text.txt").write_text(TEXT)
    options = "--calibration", text, "--tokens", 512, "--size", "0.3MB", "--threads", 1
    done = jumpseat("quantize", full, "-o", target, *options)
    assert "Matrices: " in done.stdout
    assert "Measuring sensitivity" in done.stderr
    assert target.stat().st_size <= 300_000
    assert_refused(jumpseat("quantize", full, "-o", text, *options), "named twice")
    (tmp_path / "manifest.json").write_text("{}")
    assert_refused(jumpseat("quantize", tmp_path, "-o", target), "is a guide", "build")
