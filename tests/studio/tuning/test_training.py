import numpy as np
import pytest
import torch
from support.models import PROSE, tiny_decoder

from jumpseat import Model
from jumpseat.engine.lower_layers import LowerLayers
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.generation.prompt import Prompt
from jumpseat.models.source import as_gguf
from jumpseat.studio.tuning.adapters import write_adapter, write_merged
from jumpseat.studio.tuning.collate import encode_example, make_batches
from jumpseat.studio.tuning.lora_model import LoraModel
from jumpseat.studio.tuning.training import train

pytestmark = pytest.mark.model


def no_progress(done, total):
    pass


def steps_for(model, count=12):
    prompt = Prompt(Model(model, 1))
    texts = PROSE.split(". ")
    return (
        make_batches([encode_example(prompt, text, "how often", text[:30]) for text in texts], 0)
        * count
    )


def loss_on_the_engine(one, path, **settings):
    scores = Model(path, 1, **settings).session().score(one.ids[:1], one.ids[1:])
    return -float(scores @ one.weights[1:]) / sum(one.weights)


@pytest.mark.parametrize("family", ["llama", "qwen3"])
def test_what_torch_learns_is_what_the_engine_runs(tmp_path, family):
    tiny_decoder(tmp_path / "tiny", family)
    model = as_gguf(tmp_path / "tiny", "q4_0")
    steps = steps_for(model)
    trained = train(model, {}, steps, tmp_path / "checkpoint", 0, 1, no_progress)
    write_adapter(adapter := tmp_path / "adapter.gguf", GgufFile(model), trained.updates)
    write_merged(tmp_path / "merged.gguf", GgufFile(model), adapter, no_progress)

    one = steps[0][0]
    before, after = loss_on_the_engine(one, model), loss_on_the_engine(one, model, adapter=adapter)
    assert after < before - 0.3
    assert loss_on_the_engine(one, tmp_path / "merged.gguf") == pytest.approx(after, abs=0.05)
    lora_model = LoraModel(GgufFile(model), trained.updates, torch.device("cpu"))
    states = torch.tensor(LowerLayers(model, lora_model.first_layer, 1).hidden_states(one.ids))[
        None
    ]
    ours = lora_model(states, torch.ones(states.shape[:2], dtype=torch.bool))[-1].detach().numpy()
    engines = Model(model, 1, adapter=adapter).session().feed(one.ids)
    assert np.abs(ours - engines).max() < 0.05 * np.abs(engines).max()


def test_a_resumed_run_ends_as_one_that_never_stopped(tmp_path, tiny_q4):
    steps = steps_for(tiny_q4, 5)
    whole = train(tiny_q4, {}, steps, tmp_path / "whole", 7, 1, no_progress)
    cut = train(tiny_q4, {}, steps, tmp_path / "cut", 7, 1, no_progress, must_stop=lambda: True)
    resumed = train(tiny_q4, {}, steps, tmp_path / "cut", 7, 1, no_progress)
    other = train(tiny_q4, {}, steps, tmp_path / "other", 8, 1, no_progress)
    assert (len(cut.losses), resumed.losses) == (1, whole.losses)
    assert other.losses != whole.losses
    for name, update in whole.updates.items():
        assert np.array_equal(update.b, resumed.updates[name].b)
