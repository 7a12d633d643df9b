import json
import sys

import numpy as np
import pytest
from support.adapters import ALPHA, adapted, adapter_tensors, write_adapter
from support.models import PROSE, random_ids, reference_logits, tiny_decoder
from support.programs import jumpseat, output_of, program
from support.stored import rewritten

from jumpseat import JumpseatError, Model
from jumpseat.engine.native import available_kernels
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan.adapter import BASE_KEY, hash_base_model
from jumpseat.models.source import as_gguf

IDS = random_ids(70)
A, B = "blk.1.ffn_up.weight.lora_a", "blk.1.ffn_up.weight.lora_b"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base")
    return folder, tiny_decoder(folder, vocabulary="tinyllama")


@pytest.fixture(scope="module")
def tensors(base):
    return adapter_tensors(adapted(base[1]), np.float16)


@pytest.fixture(scope="module")
def adapter(tensors, tmp_path_factory):
    return write_adapter(tmp_path_factory.mktemp("adapter") / "adapter.gguf", tensors)


def logits(*arguments, **settings):
    return Model(*arguments, **settings).session().feed_all(IDS)


@pytest.mark.model
@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("llama", {}),
        ("llama", {"targets": ["up_proj", "k_proj"], "layers_to_transform": [1], "r": 40}),
        ("llama", {"targets": ["gate_proj"], "layers_to_transform": [0], "r": 1}),
        ("qwen2", {}),
        ("qwen3", {}),
        ("gemma3_text", {}),
    ],
)
def test_logits_match_peft(tmp_path, family, settings):
    plain = tiny_decoder(tmp_path, family, head_dim=32)
    model, path = adapted(plain, **settings), as_gguf(tmp_path, "f32")
    architecture = family.removesuffix("_text")
    adapter = write_adapter(tmp_path / "a.gguf", adapter_tensors(model), architecture)
    expected = reference_logits(model, IDS)
    assert np.abs(expected - reference_logits(plain, IDS)).max() > 0.2
    np.testing.assert_allclose(logits(path, adapter=adapter), expected, atol=0.03)


def test_llama_cpp_gets_the_same_logits(base, adapter, tmp_path):
    path = as_gguf(base[0], "f32")
    output_of(
        *(program("llama-debug"), "-m", path, "--lora", adapter, "-p", PROSE, "-c", 512, "-t", 1),
        *("-fa", "off", "--save-logits", "--logits-output-dir", tmp_path),
    )
    expected, ids = sorted(tmp_path.glob("*.bin"), key=lambda path: len(path.name))
    found = Model(path, adapter=adapter).session().feed(np.fromfile(ids, np.int32))
    np.testing.assert_allclose(found, np.fromfile(expected, "f4"), atol=0.03)


def test_an_adapter_runs_on_int8_without_the_gguf_package(base, adapter, monkeypatch):
    path = as_gguf(base[0], "q8_0")
    monkeypatch.setitem(sys.modules, "gguf", None)
    expected = logits(path, adapter=adapter, activations="float")
    error = np.linalg.norm(logits(path, adapter=adapter) - expected)
    assert error < 0.1 * np.linalg.norm(logits(path) - expected)


def test_kernels_threads_and_splits_give_the_same_bits(base, adapter):
    path, found = as_gguf(base[0], "q4_0"), set()
    for kernels in available_kernels():
        for threads, pieces in (1, 1), (3, 2), (2, len(IDS)):
            model = Model(path, threads, kernels, adapter=adapter)
            sessions = [model.session(), model.session()]
            for part in np.split(np.array(IDS), pieces):
                last = model.feed_batch(sessions, [part[::-1], part])[1]
            found.add(last.tobytes())
    assert found == {logits(path, adapter=adapter)[-1].tobytes()}


def test_a_missing_alpha_stands_for_the_rank(base, tensors, tmp_path):
    path = as_gguf(base[0], "f32")
    found = [
        logits(path, adapter=write_adapter(tmp_path / "a", tensors, alpha=alpha)).tobytes()
        for alpha in (None, 0, len(tensors[A]), ALPHA)
    ]
    assert found[0] == found[1] == found[2] != found[3]


def test_a_session_saved_without_the_adapter_is_computed_again(base, adapter):
    path = as_gguf(base[0], "q4_0")
    plain, tuned = Model(path).session(), Model(path, adapter=adapter).session()
    plain.feed(IDS[:-1])
    tuned.restore(plain.save())
    assert tuned.feed(IDS[-1:]).tobytes() == logits(path, adapter=adapter)[-1].tobytes()


def test_an_adapter_knows_its_base_in_any_type(base, tensors, tmp_path):
    identity = hash_base_model(GgufFile(as_gguf(base[0], "f32")))
    adapter = write_adapter(tmp_path / "a.gguf", tensors, texts={BASE_KEY: identity})
    for recipe in ("f16", "q8_0", "q4_0"):
        Model(as_gguf(base[0], recipe), adapter=adapter)
    other = tiny_decoder(tmp_path, vocabulary="tinyllama")
    other.model.norm.weight.data[0] += 1
    other.save_pretrained(tmp_path)
    smoothed = rewritten(as_gguf(base[0], "f16"), tmp_path / "s", {"jumpseat.method": "smoothkeys"})
    for model in (tmp_path, smoothed):
        with pytest.raises(JumpseatError, match=r"for another model .* other weights"):
            Model(model, adapter=adapter)


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("tensors", "settings", "message"),
    [
        ({A: ones(2, 128), B: ones(160, 2)}, {"architecture": "qwen2"}, "architecture 'qwen2'"),
        ({A: ones(2, 128), B: ones(160, 2)}, {"texts": {"adapter.type": "x"}}, "not a LoRA"),
        ({}, {}, "not a LoRA"),
        ({A: ones(2, 64), B: ones(160, 2)}, {}, r"another model .* is \(160, 64\)"),
        ({A.replace("1", "7"): ones(2, 8), B.replace("1", "7"): ones(8, 2)}, {}, "has no blk.7"),
        ({A: ones(2, 128)}, {}, f"lacks tensor {B}"),
        ({A: ones(2, 128), B: ones(160, 3)}, {}, "differ in their rank"),
        ({A: ones(2, 128), B: ones(160, 2) * np.nan}, {}, "NaN"),
        ({"token_embd.weight.lora_a": ones(2, 128)}, {}, "only the attention"),
    ],
)
def test_an_incompatible_adapter_is_refused(tiny_q4, tmp_path, tensors, settings, message):
    with pytest.raises(JumpseatError, match=message):
        Model(tiny_q4, adapter=write_adapter(tmp_path / "a.gguf", tensors, **settings))


def test_another_kind_of_file_is_named_for_what_it_is(tiny_q4, adapter):
    with pytest.raises(JumpseatError, match="not a LoRA adapter"):
        Model(tiny_q4, adapter=tiny_q4)
    with pytest.raises(JumpseatError, match="Convert a peft adapter"):
        Model(tiny_q4, adapter=adapter.parent)
    with pytest.raises(JumpseatError, match="is an adapter"):
        Model(adapter)


def test_generate_and_bench_take_an_adapter(tiny_q4, adapter):
    replies = [
        Model(tiny_q4, adapter=a).generate_batch(["a"], max_tokens=9) for a in (adapter, None)
    ]
    printed = jumpseat("generate", tiny_q4, "a", "-n", 9, "--adapter", adapter, "--json").stdout
    assert json.loads(printed)["tokens"] == replies[0][0].tokens != replies[1][0].tokens
    printed = jumpseat("bench", tiny_q4, "--adapter", adapter, "--rounds", 1, "--json").stdout
    speeds = json.loads(printed)["tokens_per_second"]
    assert speeds["with adapter"].keys() == speeds["jumpseat"].keys()
