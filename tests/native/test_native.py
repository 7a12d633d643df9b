"""Builds the C++ tests under the sanitizers, and for Arm, where they run under qemu."""

import ctypes
import itertools
import platform
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from support.adapters import random_adapter
from support.damage import changed_headers
from support.models import EMBEDDER, PROSE, RERANKER, WHISPER, random_ids, tiny_decoder
from support.programs import jumpseat, output_of, program
from support.recording import recording
from support.stored import rewritten

from jumpseat import JumpseatError, Model
from jumpseat.engine import native
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.engine.export import export_plan
from jumpseat.engine.speech import SpeechModel
from jumpseat.formats.types import FP6, NF4, Q4_0, W4A8
from jumpseat.models.plan import ops
from jumpseat.models.plan.options import RANGES_KEY
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.slow

NATIVE = Path(__file__).parents[2] / "native"
ARM_CPUS = {
    "cortex-a72": ["neon", "scalar"],
    "cortex-a76": ["dotprod", "neon", "scalar"],
    "max": ["i8mm", "dotprod", "neon", "scalar"],
}


def build(name, *options):
    folder, cmake = NATIVE.parent / "build" / name, program("cmake")
    output_of(
        cmake,
        "-S",
        NATIVE,
        "-B",
        folder,
        "-DJUMPSEAT_TESTS=ON",
        "-DCMAKE_CXX_FLAGS=-Werror",
        *options,
    )
    output_of(cmake, "--build", folder, "--parallel", "2")
    return folder


@pytest.fixture(scope="module")
def sanitized():
    return build("sanitized", "-DJUMPSEAT_SANITIZE=ON")


@pytest.fixture(scope="module")
def on_arm():
    qemu, compiler = program("qemu-aarch64"), program("aarch64-linux-gnu-g++")
    folder = build(
        "aarch64",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        f"-DCMAKE_C_COMPILER={program('aarch64-linux-gnu-gcc')}",
    )
    return lambda cpu, name, *arguments: output_of(
        qemu, "-L", "/usr/aarch64-linux-gnu", "-cpu", cpu, folder / name, *arguments
    )


def run_decoder(path, count, **settings):
    session, ids = Model(path, **settings).session(), random_ids(count)
    session.feed(ids[:-3])
    session.feed(ids[-3:-2])
    session.score(ids[-2:], ids[:5])


def run_adapted(folder, activations, count):
    """A layer of mixed types under an adapter."""
    tiny_decoder(
        folder, hidden_size=64, intermediate_size=128, num_attention_heads=2, num_hidden_layers=1
    )
    types, ranges = itertools.cycle([NF4, FP6, W4A8, Q4_0]), np.full(4, 2, np.float32)
    path = rewritten(
        as_gguf(folder, "f32"), folder / "x.gguf", {RANGES_KEY: ranges}, lambda _: next(types)
    )
    adapter = random_adapter(folder / "adapter.gguf", path)
    run_decoder(path, count, cache_bits=4, activations=activations, adapter=adapter)


def run_whisper(path):
    frames = np.random.default_rng(0).normal(0, 0.5, (7, 80)).astype(np.float32)
    SpeechModel(path).encode_audio(frames).feed([50258, 50259])


TINY = {
    "q4_0": ("q4_0", 16, {}),
    "gemma": ("q8_0", 4, {"family": "gemma3_text", "head_dim": 48, "sliding_window": 37}),
    "q8_0": ("q8_0", 8, {"head_dim": 16}),
    "f16": ("f16", 16, {"hidden_size": 72, "intermediate_size": 100, "num_attention_heads": 6}),
}


@pytest.fixture(scope="module", params=[*TINY, "token", "tensor", "float", "bert", "whisper"])
def recorded(request, tmp_path_factory):
    """A recording of each family, and the bytes that this machine's fastest kernels gave."""
    folder = tmp_path_factory.mktemp("recording")
    with recording(folder / "runs") as recorder:
        if request.param == "bert":
            Reranker(as_gguf(RERANKER, "q8_0")).score("How much air?", "2.4 bar")
        elif request.param == "whisper":
            run_whisper(as_gguf(WHISPER, "q8_0"))
        elif request.param not in TINY:
            run_adapted(folder, request.param, 23)
        else:
            recipe, cache_bits, settings = TINY[request.param]
            tiny_decoder(folder, **settings)
            run_decoder(as_gguf(folder, recipe), 75, cache_bits=cache_bits)
    assert recorder.results
    return folder / "runs", recorder.results


def test_kernels_pass_under_the_sanitizers(sanitized):
    assert b" 0 failed" in output_of(sanitized / "test_kernels")


def test_avx512_kernels_pass_through_simde(sanitized):
    if not Path("/usr/include/simde").exists() or "avx2" not in native.available_kernels():
        pytest.skip("needs libsimde-dev and AVX2")
    output_of("cmake", "--build", sanitized, "--parallel", "2", "--target", "test_kernels_simde")
    assert re.fullmatch(
        rb"kernels: avx512\n\d+ passed, 0 failed\n", output_of(sanitized / "test_kernels_simde")
    )


def test_the_c_example_continues_as_python_does(sanitized, tiny_q4, tmp_path):
    assert "program 0: logits" in jumpseat("export", tiny_q4, "-o", tmp_path / "plan").stdout
    session, ids = Model(tiny_q4).session(), [5, 6, 7]
    for _ in range(16):
        ids.append(int(session.feed(ids[len(session.tokens) :]).argmax()))
    assert [
        *map(int, output_of(sanitized / "continue", tmp_path / "plan", *ids[:3]).split())
    ] == ids[3:]


def test_an_x86_without_avx_runs_the_installed_library(tiny_q4, tmp_path):
    qemu, library, example = (
        program("qemu-x86_64"),
        Path(native.library()._name),
        tmp_path / "continue",
    )
    if platform.machine() != "x86_64":
        pytest.skip("needs an x86-64 machine")
    source, folder = NATIVE / "examples/continue.c", library.parent
    output_of(program("cc"), source, f"-I{folder}", library, f"-Wl,-rpath,{folder}", "-o", example)
    export_plan(tiny_q4, tmp_path / "plan")
    arguments = example, tmp_path / "plan", 5, 6, 7
    assert output_of(qemu, "-cpu", "Nehalem", *arguments) == output_of(*arguments)


def test_no_changed_gguf_file_gets_past_the_sanitizers(sanitized, tiny_q4, tmp_path):
    """What Python's checks let through must end as it did in Python: with its bits, or refused."""
    ran = 0
    for data in changed_headers(tiny_q4.read_bytes(), count=400, seed=1):
        (tmp_path / "x.gguf").write_bytes(data)
        with recording(tmp_path / "runs") as recorder, suppress(JumpseatError):
            Model(tmp_path / "x.gguf", threads=1).session(8).feed([1, 2])
        if recorder.plan:
            kernels = native.available_kernels()[0]
            done = subprocess.run(
                [sanitized / "replay", tmp_path / "runs", kernels, "1"], capture_output=True
            )
            assert not re.search(rb"Sanitizer|runtime error", done.stderr), done.stderr
            assert done.returncode == 1 or done.stdout == recorder.results
            ran += 1
    assert ran > 10


def test_models_run_clean_under_the_sanitizers(sanitized, recorded):
    path, expected = recorded
    assert output_of(sanitized / "replay", path, native.available_kernels()[0], 3) == expected


def test_no_changed_plan_gets_past_the_sanitizers(sanitized, tmp_path):
    with recording(tmp_path / "runs"):
        run_adapted(tmp_path, "token", 6)
    assert b" 0 failed" in output_of(sanitized / "test_plans", tmp_path / "runs", 3000)


@pytest.mark.parametrize("cpu", ARM_CPUS)
def test_each_arm_cpu_picks_its_own_kernels_and_they_pass(on_arm, cpu):
    printed = on_arm(cpu, "test_kernels").decode()
    assert re.findall(r"kernels: (\w+)", printed) == ARM_CPUS[cpu]
    assert " 0 failed" in printed


@pytest.mark.parametrize("cpu", ARM_CPUS)
def test_arm_gives_the_bits_of_this_machine(on_arm, recorded, cpu):
    path, expected = recorded
    assert on_arm(cpu, "replay", path, ARM_CPUS[cpu][0], 2) == expected


@pytest.mark.long
@pytest.mark.parametrize("model", ["smollm2", pytest.param("minilm", marks=pytest.mark.sampled)])
def test_arm_gives_the_same_bits_on_real_text(on_arm, smol_q4, tmp_path, model):
    with recording(tmp_path / "runs") as recorder:
        if model == "minilm":
            Embedder(as_gguf(EMBEDDER, "q8_0")).embed(PROSE)
        else:
            "".join(Model(smol_q4).generate(PROSE, max_tokens=8))
    for cpu, kernels in ARM_CPUS.items():
        assert on_arm(cpu, "replay", tmp_path / "runs", kernels[0], 2) == recorder.results


def test_python_and_the_header_agree():
    header = (NATIVE / "include/jumpseat.h").read_text()
    sizes = dict(
        re.findall(r"sizeof\(js_(\w+)\) == (\d+)", (NATIVE / "tests/recording.h").read_text())
    )
    packed = {
        "plan": ops.HEADER,
        "tensor": ops.TENSOR,
        "buffer": ops.BUFFER,
        "cache": ops.CACHE,
        "op": ops.OP,
        "program": ops.PROGRAM,
    }
    assert {name: int(size) for name, size in sizes.items()} == {
        "batch": ctypes.sizeof(native.JsBatch),
        **{name: layout.size for name, layout in packed.items()},
    }
    for kind in (
        ops.Code,
        ops.Index,
        ops.Norm,
        ops.Activation,
        ops.Pairing,
        ops.Mask,
        ops.Selection,
    ):
        body = re.search(rf"enum js_{kind.__name__.lower()} {{(.*?)}};", header, re.DOTALL)[1]
        assert re.findall(r"JS_(\w+)", re.sub(r"/\*.*?\*/", "", body, flags=re.DOTALL)) == [
            member.name for member in kind
        ]
    assert f"JS_PLAN_VERSION = {ops.PLAN_VERSION}," in header
    assert f"JS_NUMERICS_VERSION = {native.NUMERICS_VERSION}," in header
