import numpy as np
import pytest
from support.models import PROSE
from support.quantizing import TEXT, quantized

from jumpseat import JumpseatError, Model
from jumpseat.quantize import calibration


def test_the_model_writes_by_its_own_probabilities(full):
    model = Model(full, threads=1)
    surprises, entropies = [], []
    for window in calibration.generate_windows(model, 2, lambda *_: None):
        logits = model.session().feed_all(window)[:-1]
        logs = logits - np.log(np.exp(logits).sum(1, keepdims=True))
        surprises += [-logs[np.arange(len(logs)), window[1:]]]
        entropies += [-(np.exp(logs) * logs).sum(1)]
    assert np.mean(surprises) == pytest.approx(np.mean(entropies), abs=0.15)


def test_short_text_is_refused_or_warned_of_or_topped_up(full, target, caplog):
    for text in ("", PROSE):
        with pytest.raises(JumpseatError, match="too short"):
            quantized(full, target, texts=[text])
    assert not list(target.parent.iterdir())
    quantized(full, target, texts=[PROSE], tokens=512, top_up=True)
    assert not caplog.text
    quantized(full, target, texts=[TEXT[:1500]], tokens=4096)
    assert "of the 4,096 tokens wanted" in caplog.text
