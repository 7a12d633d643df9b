"""Hashes of a guide's model outputs, to check that two machines give identical bits."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.engine.model import Model
from jumpseat.engine.native import NUMERICS_VERSION

_MAX_TOKENS = 48
_SINGLE_STEPS = 3  # one token at a time runs other kernels than a batch does


@dataclass(frozen=True)
class Fingerprint:
    """The hash of each model's output, with the numerics version and kernels that gave it."""

    numerics: int
    kernels: str
    logits: dict[str, str]  # SHA-256, by model


def compute_fingerprint(
    models: tuple[Path, Path, Path],
    question: str,
    passage: str,
    threads: int | None,
    adapter: Path | None = None,
) -> Fingerprint:
    """Runs each model on one question and passage, and hashes the outputs.

    `models` are the language model, the embedder and the reranker. `adapter` is the language
    model's.
    """
    model = Model(models[0], threads, adapter=adapter)
    ids = model.encode(f"{question}\n{passage}", literal=True)[:_MAX_TOKENS]
    session = model.session(len(ids) + _SINGLE_STEPS)
    logits = [session.feed(ids)]
    for _ in range(_SINGLE_STEPS):
        logits.append(session.feed([int(logits[-1].argmax())]))
    results = {
        "language_model": np.stack(logits),
        "embedder": Embedder(models[1], threads).embed(passage),
        "reranker": np.array(Reranker(models[2], threads).score(question, passage), np.float32),
    }
    hashes = {name: hashlib.sha256(bits.tobytes()).hexdigest() for name, bits in results.items()}
    return Fingerprint(NUMERICS_VERSION, model.kernels, hashes)
