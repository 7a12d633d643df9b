from collections import Counter

import numpy as np
import pytest
import torch
import transformers
from support.models import log_softmax

from jumpseat import JumpseatError
from jumpseat.engine.sampling import (
    Sampler,
    SamplingParams,
    apply_repetition_penalty,
    compute_logprob,
    filter_candidates,
)


def test_each_cut_leaves_the_distribution_of_transformers():
    generator = np.random.default_rng(0)
    for _ in range(200):
        logits, seen = (
            generator.normal(0, 3, 500).astype(np.float32),
            generator.integers(500, size=40),
        )
        settings = SamplingParams(
            temperature=float(generator.uniform(0.2, 2)),
            top_k=int(generator.choice([0, 1, 40, 900])),
            top_p=float(generator.choice([0.01, 0.5, 0.9, 1])),
            min_p=float(generator.choice([0, 0.05, 0.5])),
            repetition_penalty=float(generator.choice([1, 1.3])),
        )
        scores = torch.tensor(logits[None])
        for step in (
            transformers.RepetitionPenaltyLogitsProcessor(settings.repetition_penalty),
            transformers.TemperatureLogitsWarper(settings.temperature),
            transformers.TopKLogitsWarper(settings.top_k or 500),
            transformers.TopPLogitsWarper(settings.top_p),
            transformers.MinPLogitsWarper(settings.min_p),
        ):
            scores = step(torch.tensor(seen[None]), scores)
        tokens, weights = filter_candidates(
            apply_repetition_penalty(logits, set(seen), settings.repetition_penalty), settings
        )
        found = np.zeros(500)
        found[tokens] = weights / weights.sum()
        np.testing.assert_allclose(found, scores.softmax(-1)[0], atol=1e-5)


def test_tokens_are_picked_as_often_as_they_are_likely():
    shares = [0.1, 0.6, 0.3]
    sampler, logits = (
        Sampler(SamplingParams(temperature=1, seed=0), ()),
        np.log(shares, dtype=np.float32),
    )
    counts = Counter(sampler.pick(logits) for _ in range(4000))
    assert [counts[token] / 4000 for token in range(3)] == pytest.approx(shares, abs=0.03)


def test_log_probabilities_are_the_models_own():
    logits = np.random.default_rng(0).normal(0, 3, 333).astype(np.float32)
    found, expected = compute_logprob(logits, 7, 3), log_softmax(logits)
    assert found.logprob == pytest.approx(expected[7], abs=1e-5)
    assert list(found.top) == np.argsort(-expected)[:3].tolist()
    assert compute_logprob(logits, 7, 0).top == {}


def test_settings_are_taken_as_api_clients_send_them():
    assert SamplingParams.from_mapping(
        {"max_completion_tokens": 3, "stop": None, "temperature": None}
    ) == SamplingParams(max_tokens=3)
    with pytest.raises(JumpseatError, match="no setting heat"):
        SamplingParams.from_mapping({"heat": 1})


@pytest.mark.parametrize(
    "setting",
    [
        {"max_tokens": 0},
        {"temperature": -1},
        {"temperature": float("nan")},
        {"top_k": 1.5},
        {"top_p": 2},
        {"min_p": -1},
        {"repetition_penalty": 0},
        {"stop": [""]},
        {"logprobs": 1000},
        {"seed": "x"},
    ],
)
def test_an_impossible_setting_is_named(setting):
    with pytest.raises(JumpseatError, match=next(iter(setting))):
        SamplingParams(**setting)
