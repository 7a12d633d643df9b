"""Mixed-precision allocation: a type for each tensor, for the least loss within a size budget."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jumpseat.errors import JumpseatError
from jumpseat.formats import types as t
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.types import StoredType

# Only standard types, so that any tool opens the file.
_CANDIDATES = (
    *(t.IQ2_XXS, t.Q2_K, t.IQ3_XXS, t.Q3_K, t.IQ4_XS, t.IQ4_NL, t.Q4_K),
    *(t.Q4_1, t.Q5_0, t.Q5_K, t.Q5_1, t.Q6_K, t.Q8_0),
)
_ALIGNMENT = 32
_NEW_METADATA_BYTES = 4096  # at most

TensorUnit = tuple[str, ...]  # the names of tensors that must have the same type


class TypeOption(NamedTuple):
    """One type that a unit could take, with its size and its estimated loss."""

    bytes: int
    loss: float
    stored: StoredType


def list_candidate_types(columns: int) -> list[StoredType]:
    """Returns the types that fit rows of this length, smallest first."""
    return [stored for stored in _CANDIDATES if columns % stored.block == 0] or [t.F16]


def parse_size(text: str) -> int:
    match = re.fullmatch(r"(\d{1,13}(?:\.\d+)?) *(?:([kmg])(i?)b?|b)", text.strip().lower())
    if not match:
        raise JumpseatError(f"{text!r} is no size. Write one as 200MB, 1.5GB or 800MiB.")
    power = " kmg".index(match[2] or " ")
    return int(float(match[1]) * (1024 if match[3] else 1000) ** power)


def compute_matrix_budget(file: GgufFile, size: int | None, bits: float | None) -> int:
    """Returns the bytes left for the matrices, given a file size or a number of bits per weight."""
    shapes = [info.shape for info in file.tensors.values()]
    weights = sum(map(math.prod, shapes))
    vectors = sum(t.F32.tensor_bytes(shape) for shape in shapes if len(shape) == 1)
    minimum = sum(
        list_candidate_types(shape[1])[0].tensor_bytes(shape) for shape in shapes if len(shape) == 2
    )
    header = file.bytes - sum(info.bytes for info in file.tensors.values())
    header += _NEW_METADATA_BYTES + _ALIGNMENT * len(shapes)
    allowed = (int((bits or 0) * weights / 8) if size is None else size - header) - vectors
    if allowed < minimum:
        raise JumpseatError(
            "The budget cannot be met: in the smallest types that fit its rows, this model takes "
            f"{math.ceil((minimum + vectors + header) / 1e4) / 100:.2f}MB, at "
            f"{math.ceil(800 * (minimum + vectors) / weights) / 100:.2f} bits per weight. "
            "Allow that much, or use a smaller model."
        )
    return allowed


def allocate_bytes(
    options: Mapping[TensorUnit, Sequence[TypeOption]], allowed: int
) -> dict[TensorUnit, TypeOption]:
    """Greedy allocation: starts from the smallest types, and repeatedly takes the upgrade that
    saves the most loss per byte."""
    chosen = {
        unit: min(choices, key=lambda option: option[:2]) for unit, choices in options.items()
    }
    while True:
        spare = allowed - sum(option.bytes for option in chosen.values())
        steps = [
            ((current.loss - option.loss) / max(option.bytes - current.bytes, 1), unit, option)
            for unit, current in chosen.items()
            for option in options[unit]
            if option.loss < current.loss and option.bytes - current.bytes <= spare
        ]
        if not steps:
            return chosen
        _, unit, option = max(steps, key=lambda step: step[0])
        chosen[unit] = option
