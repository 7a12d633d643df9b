import numpy as np
import pytest
import torch
from support.models import EMBEDDER, PROSE, RERANKER
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from jumpseat import JumpseatError, Model
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.models.source import as_gguf, locate

pytestmark = pytest.mark.model

TEXTS = ["Tyres", PROSE, "Öffnen Sie die Tür, 打开车门!", PROSE * 10]


def reference(name, kind, *texts):
    inputs = AutoTokenizer.from_pretrained(locate(name))(
        *texts, truncation=True, max_length=512, return_tensors="pt"
    )
    with torch.no_grad():
        return kind.from_pretrained(locate(name))(**inputs)[0][0].numpy()


@pytest.mark.parametrize(("recipe", "distance"), [("f32", 0.002), ("q8_0", 0.05)])
def test_embeddings_match_transformers(recipe, distance):
    embedder = Embedder(as_gguf(EMBEDDER, recipe))
    for text in TEXTS:
        mean = reference(EMBEDDER, AutoModel, text).mean(0)
        assert np.linalg.norm(embedder.embed(text) - mean / np.linalg.norm(mean)) < distance


@pytest.mark.parametrize(("recipe", "distance"), [("f32", 0.01), ("q8_0", 0.2)])
def test_reranker_scores_match_transformers(recipe, distance):
    reranker, question = Reranker(as_gguf(RERANKER, recipe)), "how much air goes in the tyres"
    for text in TEXTS:
        expected = reference(RERANKER, AutoModelForSequenceClassification, question, text)[0]
        assert reranker.score(question, text) == pytest.approx(expected, abs=distance)


def test_a_control_token_in_a_text_is_plain_text():
    embedder = Embedder(as_gguf(EMBEDDER, "q8_0"))
    assert (embedder.embed("oil [SEP] water") == embedder.embed("oil [ sep ] water")).all()


def test_a_model_in_the_wrong_role_is_refused():
    path = as_gguf(EMBEDDER, "q8_0")
    with pytest.raises(JumpseatError, match="is a text encoder, and this needs a language model"):
        Model(path)
    with pytest.raises(JumpseatError, match="cannot score"):
        Reranker(path)
