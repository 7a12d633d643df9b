"""Rotary position embedding: its settings from a checkpoint to GGUF, and its frequencies."""

from collections.abc import Callable
from decimal import Context, Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.writer import Tensor
from jumpseat.models.plan.tensors import TensorTable

MAX_HEAD_SIZE = 1024


def read_config(checkpoint: Checkpoint, base: float = 10000) -> dict[str, Any]:
    """The checkpoint's RoPE settings. Older ones keep the base apart from the scaling."""
    config = checkpoint.config
    settings = config.get("rope_scaling") or config.get("rope_parameters") or {}
    return {"rope_theta": config.get("rope_theta", base), **settings}


def scaling_type(settings: dict[str, Any]) -> object:
    return settings.get("rope_type", settings.get("type", "default"))


def convert(
    checkpoint: Checkpoint, architecture: str, head_size: int, settings: dict[str, Any]
) -> tuple[dict[str, Any], list[Tensor]]:
    if head_size % 2 or head_size > MAX_HEAD_SIZE:
        raise checkpoint.refuse("head_dim", head_size)
    for source in (checkpoint.config, settings):
        if source.get("partial_rotary_factor") not in (None, 1):
            raise checkpoint.refuse("partial_rotary_factor", source["partial_rotary_factor"])

    def setting(key: str) -> float:
        return checkpoint.check_positive(key, settings.get(key))

    metadata: dict[str, Any] = {
        f"{architecture}.rope.freq_base": setting("rope_theta"),
        f"{architecture}.rope.dimension_count": head_size,
    }
    kind = scaling_type(settings)
    if kind == "llama3" and architecture == "llama":  # llama.cpp reads no other family's divisors
        divisors = _llama3_divisors(inverse_frequencies(setting("rope_theta"), head_size), setting)
        return metadata, [Tensor("rope_freqs.weight", divisors.shape, lambda: divisors)]
    if kind == "linear":
        metadata[f"{architecture}.rope.scaling.type"] = kind
        metadata[f"{architecture}.rope.scaling.factor"] = setting("factor")
    elif kind != "default":
        raise _unknown_scaling_error(checkpoint.folder, kind)
    return metadata, []


def read_frequencies(
    weights: TensorTable, architecture: str, head_size: int
) -> NDArray[np.float32]:
    file = weights.file
    size = file.integer(f"{architecture}.rope.dimension_count", default=head_size)
    if size % 2 or size > min(head_size, MAX_HEAD_SIZE):
        raise file.damage_error(f"it rotates {size} of {head_size} dimensions")
    found = inverse_frequencies(file.real(f"{architecture}.rope.freq_base", default=10000), size)
    kind = file.text(f"{architecture}.rope.scaling.type", default="linear")
    if kind == "linear":
        older = file.real(f"{architecture}.rope.scale_linear", default=1)
        found /= np.float32(file.real(f"{architecture}.rope.scaling.factor", default=older))
    elif kind != "none":
        raise _unknown_scaling_error(file.path, kind)
    if "rope_freqs.weight" in file.tensors:
        divisors = weights.values("rope_freqs.weight")
        if divisors.shape != found.shape or not (divisors > 0).all():
            raise file.damage_error("tensor rope_freqs.weight does not fit the heads")
        found /= divisors
    return found


def inverse_frequencies(base: float, size: int) -> NDArray[np.float32]:
    """RoPE's unscaled frequencies, base ** (-2i / size).

    They are computed in decimal arithmetic, whose powers are the same everywhere. A C library's are
    not.
    """
    exact = Context(prec=24)
    powers = [exact.power(Decimal(base), exact.divide(-i, size)) for i in range(0, size, 2)]
    return np.array([float(power) for power in powers], np.float32)


def _llama3_divisors(
    frequencies: NDArray[np.float32], setting: Callable[[str], float]
) -> NDArray[np.float32]:
    """Llama 3's scaling: low frequencies by the whole factor, high ones not, the rest between."""
    low, high = setting("low_freq_factor"), setting("high_freq_factor")
    turns = (
        setting("original_max_position_embeddings") * frequencies.astype(np.float64) / (2 * np.pi)
    )
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / ((1 - kept) / setting("factor") + kept), np.float32)


def _unknown_scaling_error(source: object, kind: object) -> JumpseatError:
    return JumpseatError(
        f"{source} scales its positions by {kind!r}. Jumpseat knows linear scaling, and llama3 "
        "scaling in a Llama."
    )
