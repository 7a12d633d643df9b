import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from support.models import EMBEDDER, RERANKER
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.encoders import Reranker
from jumpseat.errors import JumpseatError
from jumpseat.models.source import locate
from jumpseat.progress import ignore_progress
from jumpseat.studio.build.encoders import apply_update, find_update, pack_update, write_encoders

QUESTION = "the steering feels heavy and there's a lamp on"
TEXTS = ["If the EPS lamp is lit, power assistance has failed.", "Fold the mirrors.", "Lamps: 4."]


def test_an_update_keeps_each_change_to_within_half_a_level():
    rng = np.random.default_rng(0)
    shapes = {"matrix": (5, 64), "bias": (64,), "frozen": (3, 8)}
    base = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    change = {
        name: rng.normal(0, 0.01, shape) * (name != "frozen") for name, shape in shapes.items()
    }
    trained = {name: (base[name] + change[name]).astype(np.float32) for name in base}
    update = pack_update(base, trained)
    assert update["matrix"].nbytes == 5 * 32 and "frozen" not in update
    for name, values in apply_update(base, update).items():
        assert np.abs(values - trained[name]).max() <= np.abs(change[name]).max() / 13.9


def test_a_bundles_reranker_scores_as_transformers_does_with_the_update(sample_bundle):
    folder = locate(RERANKER)
    pairs = AutoTokenizer.from_pretrained(folder)(
        [QUESTION] * 3, TEXTS, padding=True, return_tensors="pt"
    )
    model = AutoModelForSequenceClassification.from_pretrained(folder).eval()
    weights = apply_update(
        load_file(folder / "model.safetensors"), load_file(find_update(Part.RERANKER))
    )
    with torch.no_grad():
        plain = model(**pairs).logits[:, 0].numpy()
        model.load_state_dict({name: torch.tensor(v) for name, v in weights.items()}, strict=False)
        trained = model(**pairs).logits[:, 0].numpy()
    reranker = Reranker(Bundle(sample_bundle).path(Part.RERANKER))
    ours = np.array([reranker.score(QUESTION, text) for text in TEXTS])
    assert abs(ours - trained).max() < 0.25 < 1 < abs(plain - trained).max()


@pytest.mark.model
def test_a_maker_may_bring_its_own_models_but_not_of_the_wrong_kind(tmp_path):
    origins = write_encoders(tmp_path, "en", EMBEDDER, RERANKER, ignore_progress)
    assert (origins[Part.SEARCH_EMBEDDER], origins[Part.RERANKER]) == (EMBEDDER, RERANKER)
    with pytest.raises(JumpseatError, match=r"not a cross-encoder.*--reranker"):
        write_encoders(tmp_path, "en", EMBEDDER, EMBEDDER, ignore_progress)
    with pytest.raises(JumpseatError, match=r"not a sentence embedder.*--embedder"):
        write_encoders(tmp_path, "en", RERANKER, RERANKER, ignore_progress)
