"""The enums and structs of a plan. They mirror native/include/jumpseat.h, which explains each."""

import struct
from enum import IntEnum, IntFlag
from typing import NamedTuple

PLAN_VERSION = 1
NONE = -1
MAX_WIDTH = 1 << 20


class BufferForm(IntFlag):
    """The forms in which a buffer holds its rows (js_form)."""

    FLOAT = 1
    INT8 = 2


Code = IntEnum(
    "Code",
    "EMBED FEATURES WINDOW NORM PRODUCT ROTATIONS STORE ATTEND SELECT LOG_PROB ROUND ADAPTED",
    start=0,
)
Index = IntEnum("Index", "BY_TOKEN BY_POSITION BY_SEGMENT", start=0)
Norm = IntEnum("Norm", "RMS LAYER UNIT", start=0)
Activation = IntEnum("Activation", "LINEAR SILU GELU TANH GELU_TANH", start=0)
Pairing = IntEnum("Pairing", "ADJACENT HALVES", start=0)
Mask = IntEnum("Mask", "CAUSAL FULL", start=0)
Selection = IntEnum("Selection", "ALL KEPT FIRST MEAN", start=0)


class Op(NamedTuple):
    """One fused operation (js_op)."""

    code: int
    mode: int = 0
    input: int = NONE
    values: int = NONE
    rotations: int = NONE
    output: int = NONE
    weight: int = NONE
    up: int = NONE
    bias: int = NONE
    cache: int = NONE
    form: int = BufferForm.FLOAT
    accumulate: int = 0
    constant: float = 0.0


class CacheSpec(NamedTuple):
    """The shape of one KV cache (js_cache)."""

    heads: int
    head_size: int
    capacity: int
    window: int
    pairing: int


class Program(NamedTuple):
    """An entry point of the plan: a range of operations, and the result's buffer (js_program)."""

    first_op: int
    ops: int
    result: int


HEADER = struct.Struct("<6i")
TENSOR = struct.Struct("<3i")
BUFFER = struct.Struct("<2i")
CACHE = struct.Struct("<5i")
OP = struct.Struct("<12if")
PROGRAM = struct.Struct("<3i")
