"""Quantization mixes: the type in which each tensor is stored. Standard ones are llama.cpp's."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from jumpseat.errors import JumpseatError
from jumpseat.formats import types as t
from jumpseat.formats.types import StoredType
from jumpseat.formats.writer import Tensor

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TensorPlace:
    """What a mix's rules may depend on: a matrix's layer, and facts about its model."""

    layer: int
    layers: int
    shared_values: bool  # grouped-query attention by 4 or more, so more bits for V cost little
    calibrated: bool

    @property
    def early(self) -> bool:
        return self.layer < self.layers // 8

    @property
    def uses_more_bits(self) -> bool:
        """True in the first and last eighth of the layers, and in every third layer between."""
        late = self.layer >= 7 * self.layers // 8
        return self.early or late or (self.layer - self.layers // 8) % 3 == 2


@dataclass(frozen=True)
class MixRule:
    """An exception to a mix's main type: matrices in these roles get `stored` where it applies."""

    roles: tuple[str, ...]
    stored: StoredType
    applies: Callable[[TensorPlace], bool] = lambda place: True


@dataclass(frozen=True)
class Mix:
    """A named choice of stored types for a whole model, such as q4_k_m."""

    name: str
    file_type: int  # GGUF's number for it
    body: StoredType
    rules: tuple[MixRule, ...] = ()  # the first that applies is taken
    head: StoredType = t.Q6_K  # the matrix that gives the logits, which loses most by rounding
    table: StoredType | None = None  # the token table, if it is not also the head
    settings: Mapping[str, int] = field(default_factory=dict, hash=False)

    @property
    def metadata(self) -> dict[str, Any]:
        return {
            "general.file_type": self.file_type,
            "general.quantization_version": 2,
            **self.settings,
        }


_V, _OUT, _DOWN = ("attn_v",), ("attn_output",), ("ffn_down",)
_SHARED_VALUES = MixRule(_V, t.Q4_K, lambda p: p.shared_values)
_MEDIUM = (MixRule(_V + _DOWN, t.Q6_K, lambda p: p.uses_more_bits),)
_IQ4 = (
    MixRule(_V, t.Q5_K, lambda p: p.shared_values),
    MixRule(_DOWN, t.Q5_K, lambda p: p.early and not p.calibrated),
)
_Q3_K_M = (
    MixRule(_V, t.Q5_K, lambda p: p.layer < 2),
    MixRule(_DOWN, t.Q5_K, lambda p: p.layer < p.layers // 16),
    MixRule(_V + _OUT + _DOWN, t.Q4_K),
)
_Q4_K_S = (MixRule(_V, t.Q5_K, lambda p: p.layer < 4), MixRule(_DOWN, t.Q5_K, lambda p: p.early))
# Q2_K and Q3_K stand where llama.cpp has IQ2_S and IQ3_S, which are of the same sizes.
_IQ3_XXS = (
    _SHARED_VALUES,
    MixRule(("attn_q", "attn_k"), t.Q2_K),
    MixRule(_OUT, t.Q3_K),
    MixRule(_DOWN, t.Q4_K, lambda p: p.early and not p.calibrated),
    MixRule(_V + _DOWN, t.Q3_K, lambda p: not p.calibrated),
)
_IQ2_XXS = (_SHARED_VALUES, MixRule(_V, t.Q2_K), MixRule(_DOWN, t.Q2_K, lambda p: p.early))

MIXES = {
    mix.name: mix
    for mix in (
        Mix("f32", 0, t.F32, head=t.F32),
        Mix("f16", 1, t.F16, head=t.F16),
        Mix("q8_0", 7, t.Q8_0, head=t.Q8_0),
        Mix("q5_1", 9, t.Q5_1),
        Mix("q5_0", 8, t.Q5_0, (MixRule(_DOWN, t.Q5_1, lambda p: p.early and p.calibrated),)),
        Mix("q4_1", 3, t.Q4_1),
        Mix("q4_0", 2, t.Q4_0, (MixRule(_DOWN, t.Q4_1, lambda p: p.early and p.calibrated),)),
        Mix("q6_k", 18, t.Q6_K),
        Mix("q5_k_m", 17, t.Q5_K, _MEDIUM),
        Mix("q5_k_s", 16, t.Q5_K),
        Mix("q4_k_m", 15, t.Q4_K, _MEDIUM),
        Mix("q4_k_s", 14, t.Q4_K, _Q4_K_S),
        Mix("q3_k_l", 13, t.Q3_K, (MixRule(_V + _OUT + _DOWN, t.Q5_K),)),
        Mix("q3_k_m", 12, t.Q3_K, _Q3_K_M),
        Mix("q3_k_s", 11, t.Q3_K),
        Mix("q2_k", 10, t.Q2_K, (_SHARED_VALUES, MixRule(_V + _OUT + _DOWN, t.Q3_K))),
        Mix("iq4_nl", 25, t.IQ4_NL, _IQ4),
        Mix("iq4_xs", 30, t.IQ4_XS, _IQ4),
        Mix("iq3_xxs", 23, t.IQ3_XXS, _IQ3_XXS, head=t.Q5_K, table=t.Q3_K),
        Mix("iq2_xxs", 19, t.IQ2_XXS, _IQ2_XXS, head=t.Q5_K, table=t.Q2_K),
        Mix("nf4", t.NF4.id, t.NF4),
        Mix("fp6", t.FP6.id, t.FP6),
        Mix("w4a8kv4", t.W4A8.id, t.W4A8, settings={"jumpseat.cache_bits": 4}),
    )
}
_ALIASES = {"q3_k": "q3_k_m", "q4_k": "q4_k_m", "q5_k": "q5_k_m"}

# For rows that a type's blocks do not divide. For Q2_K and Q3_K llama.cpp takes Q4_0, which is as
# large as IQ4_NL and loses more.
_FALLBACKS = {
    **dict.fromkeys((t.Q2_K, t.Q3_K, t.IQ2_XXS, t.IQ3_XXS, t.IQ4_XS, t.NF4), t.IQ4_NL),
    t.W4A8: t.Q4_0,
    t.Q4_K: t.Q5_0,
    t.Q5_K: t.Q5_1,
    t.Q6_K: t.Q8_0,
}
# Tables and heads too small for their rounding to save anything.
_SMALL = {"position_embd", "token_types", "cls", "conv1"}


def find_mix(name: str) -> Mix:
    key = name.strip().lower().replace("-", "_")
    if (mix := MIXES.get(_ALIASES.get(key, key))) is None:
        raise JumpseatError(f"There is no type {name!r}. Choose one of {', '.join(MIXES)}.")
    return mix


def apply_fallback(stored: StoredType, columns: int) -> StoredType:
    """Returns the type itself, or its fallback if its blocks do not divide a row."""
    return (
        apply_fallback(_FALLBACKS.get(stored, t.F16), columns) if columns % stored.block else stored
    )


def choose_stored_types(
    mix: Mix, tensors: Sequence[Tensor], metadata: Mapping[str, Any], calibrated: bool = False
) -> dict[str, StoredType]:
    """Returns the type of each tensor, by name, and logs any fallbacks."""
    prefix = metadata["general.architecture"]
    heads = int(metadata.get(f"{prefix}.attention.head_count", 1))
    shared = heads >= 4 * int(metadata.get(f"{prefix}.attention.head_count_kv", heads))
    layers = 1 + max((_layer_and_role(tensor.name)[0] for tensor in tensors), default=0)
    untied = any(tensor.name == "output.weight" for tensor in tensors)

    def preferred_type(tensor: Tensor) -> StoredType:
        layer, role = _layer_and_role(tensor.name)
        if len(tensor.shape) == 1:
            return t.F32
        if mix.body.block > 1 and _SMALL.intersection(tensor.name.split(".")):
            return t.F16
        if role == "token_embd.weight" and untied:
            return mix.table or mix.body
        if role in ("token_embd.weight", "output.weight"):
            return t.Q8_0 if tensor.shape[-1] % mix.head.block else mix.head
        place = TensorPlace(layer, layers, shared, calibrated)
        rules = (rule for rule in mix.rules if role in rule.roles and rule.applies(place))
        return next((rule.stored for rule in rules), mix.body)

    chosen, fallbacks = {}, defaultdict(list)
    for tensor in tensors:
        stored, columns = preferred_type(tensor), tensor.shape[-1]
        chosen[tensor.name] = apply_fallback(stored, columns)
        if chosen[tensor.name] != stored:
            fallbacks[stored, columns].append(tensor.name)
    for (stored, columns), (first, *others) in fallbacks.items():
        log.warning(
            "%s %s, as a fallback from %s: rows of %d are no multiple of %d.",
            f"{first} and {len(others)} more are" if others else f"{first} is",
            *(chosen[first].name, stored.name, columns, stored.block),
        )
    return chosen


def _layer_and_role(name: str) -> tuple[int, str]:
    found = re.fullmatch(r"blk\.(\d+)\.(\w+)\.weight", name)
    return (int(found[1]), found[2]) if found else (0, name)
