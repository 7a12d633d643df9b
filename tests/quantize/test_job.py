import errno
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support.models import tiny_decoder
from support.programs import assert_refused, jumpseat
from support.quantizing import TEXT, quantized

from jumpseat import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.source import as_gguf
from jumpseat.quantize.imatrix_file import Imatrix, write_imatrix
from jumpseat.quantize.job import QuantizeRequest, quantize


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
from jumpseat.quantize.job import QuantizeRequest, quantize

def stages(stage):
    return lambda done, _: "Quantizing" in stage and done and os.kill(os.getpid(), signal.SIGKILL)

request = QuantizeRequest("q4_0", "smoothquant+refit+gptq", [sys.argv[3]], 1024, threads=1)
quantize(Path(sys.argv[1]), Path(sys.argv[2]), request, stages)
"""


def test_a_killed_job_goes_on_from_its_last_layer(tiny_checkpoint, target, tmp_path):
    script = [sys.executable, "-c", KILLED_WITHOUT_TORCH, tiny_checkpoint, target, TEXT]
    assert subprocess.run(script).returncode == -signal.SIGKILL
    assert not target.exists()
    request, seen = QuantizeRequest("q4_0", "smoothquant+refit+gptq", [TEXT], 1024, threads=1), {}
    quantize(tiny_checkpoint, target, request, lambda s: lambda n, _: seen.setdefault(s, n))
    assert seen["Quantizing by smoothquant+refit+gptq"] == 1
    quantize(tiny_checkpoint, tmp_path / "whole.gguf", request)
    assert target.read_bytes() == (tmp_path / "whole.gguf").read_bytes()
    assert list(target.parent.iterdir()) == [target]


def test_distilling_goes_on_from_its_last_save(full, target, tmp_path):
    request, seen = QuantizeRequest("q4_0", "distill", [TEXT], 2816, threads=1), {}
    with pytest.raises(KeyboardInterrupt):
        quantize(full, target, request, stopping("Distilling", 9))
    quantize(full, target, request, lambda s: lambda n, _: seen.setdefault(s, n))
    assert seen["Distilling"] == 9
    quantize(full, tmp_path / "whole.gguf", request)
    assert target.read_bytes() == (tmp_path / "whole.gguf").read_bytes()


def test_another_request_starts_again(full, target, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        quantize(
            full, target, QuantizeRequest("q4_0", "gptq", [TEXT], 512), stopping("Quantizing", 1)
        )
    quantized(full, target, "q4_0", "imatrix")
    assert target.read_bytes() == quantized(full, tmp_path / "m", "q4_0", "imatrix").read_bytes()


@pytest.mark.model
def test_a_sharded_bf16_checkpoint_gives_what_its_gguf_file_does(target, tmp_path):
    folder = tmp_path / "model"
    model = tiny_decoder(folder).bfloat16()
    (folder / "model.safetensors").unlink()
    model.save_pretrained(folder, max_shard_size="200KB")
    assert len(list(folder.glob("*.safetensors"))) > 2
    other = quantized(as_gguf(folder, "f16"), tmp_path / "other.gguf", "q4_0", "gptq")
    assert quantized(folder, target, "q4_0", "gptq").read_bytes() == other.read_bytes()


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
        quantize(full, target, QuantizeRequest(**settings))
    assert not list(target.parent.iterdir())


def test_another_models_importance_is_refused(full, target, tmp_path):
    write_imatrix(tmp_path / "i", Imatrix({"blk.0.attn_q.weight": np.ones(7, np.float32)}, 1))
    with pytest.raises(JumpseatError, match="another model"):
        quantized(full, target, imatrix=tmp_path / "i")


def test_nan_is_found_before_the_work_starts(full, target, tmp_path):
    broken = tmp_path / "broken.gguf"
    broken.write_bytes(full.read_bytes()[:-1000] + b"\xff" * 1000)
    with pytest.raises(JumpseatError, match="NaN"):
        quantize(broken, target, QuantizeRequest(method="gptq"), stopping("Writing calibration", 2))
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
