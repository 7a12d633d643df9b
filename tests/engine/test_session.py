import numpy as np
import pytest
from support.models import PROSE, SMOL, all_logits, divergence, random_ids, tiny_decoder

from jumpseat import JumpseatError, Model
from jumpseat.engine.native import available_kernels
from jumpseat.models.source import as_gguf


@pytest.mark.parametrize("cache_bits", [16, 8, 4])
def test_a_restored_session_goes_on_with_the_same_bits(tiny_q4, monkeypatch, cache_bits):
    first = Model(tiny_q4, cache_bits=cache_bits).session(context=100)
    first.feed(random_ids(70))
    second = Model(tiny_q4, kernels="scalar", cache_bits=cache_bits).session(context=500)
    second.feed(random_ids(90, seed=1))
    with monkeypatch.context() as patch:
        patch.setattr(type(second), "feed", lambda *_: pytest.fail("the caches were not used"))
        second.restore(first.save())
    assert second.tokens == first.tokens
    assert second.feed([1, 2]).tobytes() == first.feed([1, 2]).tobytes()


def test_the_state_of_another_model_is_computed_again(tiny_checkpoint, tiny_q4):
    theirs, model = Model(as_gguf(tiny_checkpoint, "q8_0")).session(), Model(tiny_q4)
    theirs.feed(random_ids(40))
    ours = model.session()
    ours.restore(theirs.save())
    assert ours.feed([1]).tobytes() == model.session().feed([*random_ids(40), 1]).tobytes()


def test_a_state_that_cannot_be_restored_changes_nothing(tiny_q4):
    model = Model(tiny_q4)
    long, short = model.session(), model.session(context=10)
    long.feed(random_ids(40))
    short.feed([3])
    for saved, message in (
        (long.save()[:-1], "cut or damaged"),
        (b"", "no saved session"),
        (long.save(), "do not fit"),
    ):
        with pytest.raises(JumpseatError, match=message):
            short.restore(saved)
    assert (short.feed([4]) == model.session().feed([3, 4])).all()


def test_a_batch_of_sessions_gives_the_bits_of_each_alone(tiny_q4):
    model = Model(tiny_q4, threads=3, decode_threads=2)
    ids = [random_ids(count, seed=count) for count in (3, 200, 64, 65)]
    sessions = [model.session() for _ in ids]
    model.feed_batch(sessions, [own[:-1] for own in ids])
    together = model.feed_batch(sessions, [own[-1:] for own in ids])
    assert together.tobytes() == np.stack([model.session().feed(own) for own in ids]).tobytes()


def test_a_batch_takes_each_session_once_and_from_one_model(tiny_q4):
    model = Model(tiny_q4)
    session = model.session()
    for other, message in ((session, "twice"), (Model(tiny_q4).session(), "different models")):
        with pytest.raises(JumpseatError, match=message):
            model.feed_batch([session, other], [[1], [2]])
    assert session.tokens == []


@pytest.mark.model
@pytest.mark.parametrize(("cache_bits", "most"), [(8, 0.002), (4, 0.3)])
def test_a_smaller_cache_stays_near_the_full_one(cache_bits, most):
    models = [Model(as_gguf(SMOL, "f16"), cache_bits=bits) for bits in (16, cache_bits)]
    ids = models[0].encode(PROSE)[:40]
    assert 0 < divergence(*(all_logits(model, ids) for model in models)) < most


@pytest.mark.parametrize("cache_bits", [8, 4])
def test_a_smaller_cache_is_smaller_and_has_the_same_bits_everywhere(tiny_q4, cache_bits):
    ids, found = random_ids(128), set()
    for kernels in available_kernels():
        session = Model(tiny_q4, 3, kernels, cache_bits=cache_bits).session()
        found.add(session.feed(ids).tobytes())
        found.add(all_logits(Model(tiny_q4, 1, kernels, cache_bits=cache_bits), ids)[-1].tobytes())
    assert len(found) == 1
    full = Model(tiny_q4).session()
    full.feed(ids)
    assert len(session.save()) / len(full.save()) < cache_bits / 16 + 0.1


@pytest.mark.model
def test_a_context_that_could_never_fit_in_memory_is_refused(tmp_path):
    narrow = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 64}
    tiny_decoder(tmp_path, head_dim=1024, num_attention_heads=2, **narrow)  # 512 KiB a position
    with pytest.raises(JumpseatError, match="memory"):
        Model(tmp_path).session(context=2**20)


def test_a_copied_prefix_goes_on_as_the_original_would(tiny_q4):
    model, ids = Model(tiny_q4), random_ids(90)
    original, copy = model.session(), model.session(context=60)
    original.feed(ids)
    copy.feed(random_ids(50, seed=1))
    copy.copy_from(original, 37)
    for other, length in (original, 61), (original, 91), (Model(tiny_q4).session(), 0):
        with pytest.raises(JumpseatError):
            copy.copy_from(other, length)
    assert copy.feed(ids[37:40]).tobytes() == model.session().feed(ids[:40]).tobytes()
    assert (copy.tokens, original.tokens) == (ids[:40], ids)
