from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.models import EMBEDDER, PROSE, WHISPER, random_ids

from jumpseat import Model
from jumpseat.engine.encoders import Embedder
from jumpseat.engine.native import available_kernels
from jumpseat.engine.speech import SpeechModel
from jumpseat.models.source import as_gguf


def settings():
    return [(threads, kernels) for kernels in available_kernels() for threads in (1, 3)]


@pytest.mark.parametrize("recipe", ["q4_0", "q8_0", "f16", "f32"])
def test_kernels_threads_and_splits_give_the_same_bits(tiny_checkpoint, recipe):
    path, ids, found = as_gguf(tiny_checkpoint, recipe), random_ids(400), set()
    generator = np.random.default_rng(0)
    for threads, kernels in settings():
        model = Model(path, threads, kernels)
        for pieces in (1, 2, 30, len(ids)):
            session = model.session()
            cuts = np.sort(generator.choice(np.arange(1, len(ids)), pieces - 1, replace=False))
            found.add([session.feed(piece) for piece in np.split(ids, cuts)][-1].tobytes())
    assert len(found) == 1


def test_the_real_models_give_the_same_bits_everywhere(smol_q4):
    frames = np.random.default_rng(0).normal(0, 0.5, (41, 80)).astype(np.float32)
    embedder, whisper, found = as_gguf(EMBEDDER, "q8_0"), as_gguf(WHISPER, "q8_0"), set()
    for threads, kernels in settings():
        model = Model(smol_q4, threads, kernels)
        results = (
            model.session().feed(model.encode(PROSE)[:21]),
            Embedder(embedder, threads, kernels).embed(PROSE),
            SpeechModel(whisper, threads, kernels).encode_audio(frames).feed([50258, 50259]),
        )
        found.add(np.concatenate(results).tobytes())
    assert len(found) == 1


def test_a_rewound_session_matches_a_cold_one(tiny_q4):
    model, ids = Model(tiny_q4), random_ids(100)
    used = model.session()
    used.feed(ids[:45] + random_ids(200, seed=1))
    used.rewind(45)
    assert used.feed(ids[45:]).tobytes() == model.session().feed(ids).tobytes()


def test_sessions_on_many_threads_do_not_disturb_each_other(tiny_q4):
    model = Model(tiny_q4, threads=2)

    def run(seed):
        session = model.session()
        return [session.feed([token]) for token in random_ids(60, seed)][-1].tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == list(map(run, range(8)))


def test_the_callers_denormal_mode_changes_nothing(tiny_q4):
    import torch

    session = Model(tiny_q4, threads=1).session()
    expected = session.feed(random_ids(50))
    session.rewind(0)
    torch.set_flush_denormal(True)
    try:
        assert session.feed(random_ids(50)).tobytes() == expected.tobytes()
        assert np.float32(1e-30) * np.float32(1e-10) == 0  # and the mode is given back
    finally:
        torch.set_flush_denormal(False)
