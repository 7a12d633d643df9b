import gc
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from support.models import SMOL, TINY_VOCABULARY, all_logits, random_ids
from transformers import AutoModelForCausalLM, AutoTokenizer

from jumpseat import JumpseatError, Model
from jumpseat.engine.cpus import default_threads
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.source import as_gguf, locate


@pytest.mark.model
def test_the_reply_is_that_of_transformers():
    question, tokenizer = (
        "What is the capital of France?",
        AutoTokenizer.from_pretrained(locate(SMOL)),
    )
    inputs = tokenizer.apply_chat_template(
        [{"role": "user", "content": question}], add_generation_prompt=True, return_tensors="pt"
    )
    reference = AutoModelForCausalLM.from_pretrained(locate(SMOL), dtype=torch.float32)
    reply = reference.generate(**inputs, max_new_tokens=12, do_sample=False)[
        0, inputs["input_ids"].shape[1] :
    ]
    found = "".join(Model(as_gguf(SMOL, "f16")).generate(question, max_tokens=12))
    assert found == tokenizer.decode(reply, skip_special_tokens=True)


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([], "no tokens"),
        ([TINY_VOCABULARY], "from 0 to 332"),
        ([-1], "from 0 to 332"),
        ([2**32], "from 0 to 332"),
        ([1.5], "integers"),
        ([[1]], "integers"),
        ([1] * 8, "9 tokens do not fit a context of 8"),
    ],
)
def test_refused_tokens_leave_the_session_as_it_was(tiny_q4, ids, message):
    model = Model(tiny_q4)
    session = model.session(context=8)
    session.feed([5])
    with pytest.raises(JumpseatError, match=message):
        session.feed(ids)
    assert (session.feed([6]) == model.session().feed([5, 6])).all()


def test_impossible_settings_are_refused(tiny_q4):
    with pytest.raises(JumpseatError, match=r"no 'vax' kernels\. It runs .*scalar"):
        Model(tiny_q4, kernels="vax")
    with pytest.raises(JumpseatError, match="Threads must be"):
        Model(tiny_q4, threads=0)
    for context in (0, 2**40):
        with pytest.raises(JumpseatError, match="A context holds"):
            Model(tiny_q4).session(context)


def test_numbers_that_overflow_are_an_error(tiny_q4, tmp_path):
    file, data = GgufFile(tiny_q4), tiny_q4.read_bytes()
    norm = file.read(file.tensors["blk.0.ffn_norm.weight"]).tobytes()
    (tmp_path / "x.gguf").write_bytes(
        data.replace(norm, np.full(len(norm) // 4, 1e30, "f4").tobytes())
    )
    with pytest.raises(JumpseatError, match="overflowed"):
        Model(tmp_path / "x.gguf").session().feed([1, 2])


def test_a_session_outlives_its_model(tiny_q4):
    session = Model(tiny_q4).session()
    gc.collect()
    assert (session.feed([1]) == Model(tiny_q4).session().feed([1])).all()


def test_a_forked_child_can_use_and_drop_a_model(tiny_q4):
    script = f"""
import os, time
from jumpseat import Model
model = Model({str(tiny_q4)!r}, threads=3)
expected = model.session().feed(range(99))
time.sleep(0.1)
if os.fork() == 0:
    same = all((model.session().feed(range(99)) == expected).all() for _ in range(3))
    del model
    os._exit(0 if same else 1)
assert os.wait()[1] == 0
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def test_weights_are_resident_once(smol_q4):
    assert 0.95 < Model(smol_q4).resident_bytes / smol_q4.stat().st_size < 1


def test_idle_threads_sleep(tiny_q4):
    model = Model(tiny_q4, threads=4)
    model.session().feed(random_ids(50))
    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1


@pytest.mark.parametrize(
    ("group", "files", "expected"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000\n"}, 6),
        ("0::/a/b", {"a/b/cpu.max": "400000 100000\n", "a/cpu.max": "250000 100000\n"}, 2),
        ("0::/", {"cpu.max": "50000 100000\n"}, 1),
        (
            "3:cpu:/docker/1",
            {"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"},
            3,
        ),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 6),
    ],
)
def test_threads_follow_affinity_and_the_quota(tmp_path, monkeypatch, group, files, expected):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(6), raising=False)
    for name, text in {"../../../proc/self/cgroup": group, **files}.items():
        path = (tmp_path / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert default_threads(tmp_path) == expected


@pytest.mark.parametrize("keep", [None, 0, 1, 70])
def test_all_logits_at_once_are_those_of_one_token_at_a_time(tiny_q4, keep):
    model, ids = Model(tiny_q4), random_ids(140)
    session = model.session()
    session.feed(ids[:5])
    expected = all_logits(model, ids)[5 if keep is None else len(ids) - keep :]
    np.testing.assert_array_equal(session.feed_all(ids[5:], keep), expected)
    assert session.tokens == ids
    with pytest.raises(JumpseatError, match="of 2 tokens of 1"):
        session.feed_all([1], 2)
