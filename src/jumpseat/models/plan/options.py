"""The options that change the plan of a model file, and the GGUF keys that set some of them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile

ACTIVATIONS_KEY = "jumpseat.activations"
RANGES_KEY = "jumpseat.activation_ranges"
CACHE_BITS_KEY = "jumpseat.cache_bits"
METHOD_KEY = "jumpseat.method"

# What quantized weights are multiplied by: int8 with a scale for each block of 32, for each token,
# or for all tokens; or floats.
ACTIVATIONS = ("blocks", "token", "tensor", "float")

# The matrices that share an input, in the order of a layer's ranges.
LAYER_INPUTS = (
    ("attn_q", "attn_k", "attn_v"),
    ("attn_output",),
    ("ffn_gate", "ffn_up"),
    ("ffn_down",),
)


@dataclass(frozen=True)
class PlanOptions:
    """The caller's choices for a plan: an adapter, an activation scheme, and how many layers."""

    adapter: Path | None = None
    activations: str | None = None  # in place of the file's own choice
    depth: int | None = None  # stop before this layer, and give what enters it


DEFAULT_OPTIONS = PlanOptions()


def resolve_activations(file: GgufFile, chosen: str | None) -> str:
    stored = file.text(ACTIVATIONS_KEY, default=ACTIVATIONS[0])
    if (name := stored if chosen is None else chosen) not in ACTIVATIONS:
        asker = f"{file.path} asks for {name!r}" if chosen is None else f"There are no {name!r}"
        raise JumpseatError(f"{asker} activations. Jumpseat runs {', '.join(ACTIVATIONS)}.")
    return name


def read_activation_ranges(file: GgufFile) -> dict[str, float]:
    """The magnitude at which each matrix's input is clipped, under "tensor" activations.

    They are stored, because a scale taken from a batch would depend on its later tokens.
    """
    if RANGES_KEY not in file.metadata:
        raise JumpseatError(
            f"{file.path} has no {RANGES_KEY}, which one scale for a tensor needs. "
            "Quantize it with SmoothQuant, or use other activations."
        )
    ranges = file.metadata[RANGES_KEY]
    layers = file.integer(f"{file.text('general.architecture')}.block_count")
    if (
        not isinstance(ranges, np.ndarray)
        or ranges.size != layers * len(LAYER_INPUTS)
        or not ((ranges > 1e-30) & (ranges < 1e30)).all()
    ):
        raise file.damage_error(f"{RANGES_KEY} is not {len(LAYER_INPUTS)} positive numbers a layer")
    return {
        f"blk.{layer}.{name}": float(clip)
        for layer, clips in enumerate(ranges.reshape(layers, -1))
        for names, clip in zip(LAYER_INPUTS, clips, strict=True)
        for name in names
    }
