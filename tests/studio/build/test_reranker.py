import numpy as np
import torch
from peft import LoraConfig, get_peft_model, set_peft_model_state_dict
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.encoders import Reranker
from jumpseat.models.defaults import default_reranker
from jumpseat.models.source import locate
from jumpseat.studio.build.reranker import ADAPTER

QUESTION = "the steering feels heavy and there's a lamp on"
TEXTS = ["If the EPS lamp is lit, power assistance has failed.", "Fold the mirrors.", "Lamps: 4."]


def test_a_bundles_reranker_scores_as_peft_does_with_the_adapter(sample_bundle):
    folder = locate(default_reranker("en"))
    pairs = AutoTokenizer.from_pretrained(folder)(
        [QUESTION] * 3, TEXTS, padding=True, return_tensors="pt"
    )
    factors = {f"base_model.model.{key}.weight": value for key, value in load_file(ADAPTER).items()}
    modules = r".*layer\.\d\..*(query|key|value|dense)"
    model = get_peft_model(
        AutoModelForSequenceClassification.from_pretrained(folder),
        LoraConfig(r=16, lora_alpha=16, target_modules=modules),
    ).eval()
    with torch.no_grad():
        plain = model(**pairs).logits[:, 0].numpy()
        set_peft_model_state_dict(model, factors)
        adapted = model(**pairs).logits[:, 0].numpy()
    reranker = Reranker(Bundle(sample_bundle).path(Part.RERANKER))
    ours = np.array([reranker.score(QUESTION, text) for text in TEXTS])
    assert abs(ours - adapted).max() < 0.25 < 1 < abs(plain - adapted).max()
