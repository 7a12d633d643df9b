"""Tiny models with the outliers of real ones, and what a quantized file loses on the engine."""

import numpy as np

from jumpseat import Model
from jumpseat.quantize.job import QuantizeRequest, quantize
from support.models import PROSE, divergence, tiny_decoder

FAMILIES = {
    "llama": {},
    "qwen2": {"family": "qwen2", "vocabulary": "qwen"},
    "qwen3": {"family": "qwen3", "vocabulary": "qwen", "head_dim": 64, "tie_word_embeddings": True},
    "gemma3": {
        **{"family": "gemma3_text", "vocabulary": "gemma", "head_dim": 64, "sliding_window": 48},
        "layer_types": ["sliding_attention", "full_attention"],
    },
}


def shuffled_prose(words, seed=0):
    return " ".join(np.random.default_rng(seed).choice(PROSE.split(), words))


TEXT = shuffled_prose(1500)


def with_outliers(folder, **settings):
    """A few channels of each norm are 30 times the rest. The matrices make up for most of it."""
    model = tiny_decoder(folder, **settings)
    for layer in model.model.layers:
        attention, mlp = layer.self_attn, layer.mlp
        for norm, readers in (
            (layer.input_layernorm, (attention.q_proj, attention.k_proj, attention.v_proj)),
            (layer.post_attention_layernorm, (mlp.gate_proj, mlp.up_proj)),
        ):
            norm.weight.data[::20] *= 30
            for reader in readers:
                reader.weight.data[:, ::20] /= 10
    model.save_pretrained(folder)
    return folder


def quantized(source, target, stored=None, method=None, **settings):
    settings = {"texts": [TEXT], "tokens": 1024, "threads": 1} | settings
    quantize(source, target, QuantizeRequest(stored, method, **settings))
    return target


def logits_of(path, **settings):
    """On text that calibration never saw."""
    model = Model(path, threads=1, **settings)
    return model.session().feed_all(model.encode(shuffled_prose(200, seed=1))[:256])


def loss_of(path, full, **settings):
    return divergence(logits_of(full), logits_of(path, **settings))
