"""Builds a plan: the flat list of fused operations that the native engine runs."""

import math

import numpy as np
from numpy.typing import NDArray

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan import ops
from jumpseat.models.plan.matmul import MatmulPlanner
from jumpseat.models.plan.ops import (
    NONE,
    Activation,
    BufferForm,
    Code,
    Index,
    Mask,
    Norm,
    Op,
    Pairing,
    Selection,
)
from jumpseat.models.plan.options import PlanOptions
from jumpseat.models.plan.tensors import TensorTable


class PlanBuilder:
    """Collects the operations, buffers, caches and tensors of one model's plan.

    Each operation has a method, which adds it and returns the buffer that it writes. Layers that
    give the same name as `into` share a buffer. A buffer is held as floats, as int8 or as both, as
    its readers need.
    """

    def __init__(self, file: GgufFile, options: PlanOptions) -> None:
        self.file, self.options = file, options
        self.weights = TensorTable(file)
        self.programs: dict[str, ops.Program] = {}
        self.widths: list[int] = []
        self._forms: list[BufferForm] = []
        self._buffers: dict[tuple[str, int], int] = {}
        self.caches: list[ops.CacheSpec] = []
        self.ops: list[Op] = []
        self._first_op = 0
        self._matmuls = MatmulPlanner(self.weights, options)
        self._quantized: dict[int, int] = {}  # each buffer's int8 copy, while it is current

    def embed(
        self, name: str, by: Index = Index.BY_TOKEN, onto: int | None = None, scale: float = 1
    ) -> int:
        table = self.weights.matrix(f"{name}.weight")
        width = self.weights.table[table].columns
        output = self._buffer(name, width) if onto is None else self._read(onto)
        op = Op(Code.EMBED, by, output=output, weight=table, accumulate=onto is not None)
        return self._add(op._replace(constant=scale))

    def features(self, width: int) -> int:
        return self._add(Op(Code.FEATURES, output=self._buffer("features", width)))

    def im2col(self, x: int, stride: int) -> int:
        output = self._buffer("window", 3 * self.widths[x])
        return self._add(Op(Code.WINDOW, stride, self._read(x), output=output))

    def norm(
        self,
        x: int,
        name: str,
        kind: Norm,
        epsilon: float,
        in_place: bool = False,
        onto: int | None = None,
    ) -> int:
        """Adds a norm. With `onto`, the result is added to that buffer.

        A weight shorter than the row normalises each head separately.
        """
        weight = self.weights.vector(f"{name}.weight")
        bias = self.weights.vector(f"{name}.bias", optional=True)
        if onto is None:
            output = x if in_place else self._buffer("normed", self.widths[x])
        else:
            output = self._read(onto)
        op = Op(Code.NORM, kind, self._read(x), output=output, weight=weight, bias=bias)
        return self._add(op._replace(accumulate=onto is not None, constant=epsilon))

    def l2_normalize(self, x: int) -> int:
        return self._add(Op(Code.NORM, Norm.UNIT, self._read(x), output=x, constant=1e-24))

    def matmul(
        self,
        x: int,
        name: str,
        into: str | int,
        activation: Activation = Activation.LINEAR,
        up: str | None = None,
    ) -> int:
        """Adds activation(weight x + bias), which with `up` is the gate of a second matmul.

        `into` is the name of a buffer to fill, or the index of one to add to, as for a residual.
        """
        weight, gated, form, clip, lora_a = self._matmuls.operands(name, up)
        x = self._read(x if clip is None else self._quantize(x, clip), form)
        op = Op(Code.PRODUCT, input=x, form=form)
        if lora_a != NONE:
            low_rank = self._read(self._buffer("low_rank", self.weights.table[lora_a].rows))
            self._add(op._replace(output=low_rank, weight=lora_a))
            op = op._replace(code=Code.ADAPTED, values=low_rank)
        if isinstance(into, str):
            op = op._replace(output=self._buffer(into, self.weights.table[weight].rows))
        else:
            op = op._replace(output=self._read(into), accumulate=True)
        bias = self.weights.vector(f"{name}.bias", optional=True)
        return self._add(op._replace(mode=activation, weight=weight, up=gated, bias=bias))

    def rope_table(self, frequencies: NDArray[np.float32], into: str = "rotations") -> int:
        output = self._buffer(into, 2 * frequencies.size)
        weight = self.weights.constant(frequencies)
        return self._add(Op(Code.ROTATIONS, output=output, weight=weight))

    def cache(
        self,
        heads: int,
        head_size: int,
        capacity: int = 0,
        window: int = 0,
        pairing: Pairing = Pairing.ADJACENT,
    ) -> int:
        self.caches.append(ops.CacheSpec(heads, head_size, capacity, window, pairing))
        return len(self.caches) - 1

    def store_kv(
        self, x: int, name: str, cache: int, rotations: int = NONE, head_norm: float | None = None
    ) -> None:
        """Projects x with `name`_k and `name`_v, and puts the keys and values in the cache.

        `head_norm` is the epsilon of an RMS norm of each head, where the family has one.
        """
        keys = self._project_heads(x, f"{name}_k", "keys", head_norm)
        values = self._project_heads(x, f"{name}_v", "values", None)
        self._add(Op(Code.STORE, 0, keys, values, rotations, cache=cache))

    def attend(
        self,
        x: int,
        name: str,
        cache: int,
        mask: Mask,
        rotations: int = NONE,
        head_norm: float | None = None,
        scale: float | None = None,
    ) -> int:
        """Projects x with `name`_q, and attends over the cache with those queries."""
        queries = self._project_heads(x, f"{name}_q", "queries", head_norm)
        size = self.caches[cache].head_size
        output = self._buffer("attended", self.widths[queries])
        op = Op(Code.ATTEND, mask, queries, rotations=rotations, output=output, cache=cache)
        self._add(op._replace(constant=scale or 1 / math.sqrt(size or 1)))
        # Heads that are not whole blocks can only be quantized once all are done.
        return self.select(output, Selection.ALL, "joined") if size % 32 else output

    def select(self, x: int, which: Selection, into: str) -> int:
        output = self._buffer(into, self.widths[x])
        return self._add(Op(Code.SELECT, which, self._read(x), output=output))

    def log_prob(self, logits: int) -> int:
        output = self._buffer("log_prob", 1)
        return self._add(Op(Code.LOG_PROB, input=self._read(logits), output=output))

    def program(self, name: str, result: int = NONE) -> None:
        """Names the operations from the start, or from the latest `start_program`, up to here."""
        if result != NONE:
            self._read(result)
        self.programs[name] = ops.Program(self._first_op, len(self.ops) - self._first_op, result)

    def start_program(self) -> None:
        self._first_op = len(self.ops)

    def to_bytes(self) -> bytes:
        forms = [form or BufferForm.FLOAT for form in self._forms]
        tables = [
            [ops.TENSOR.pack(w.type.id, w.rows, w.columns) for w in self.weights.table],
            [ops.BUFFER.pack(*buffer) for buffer in zip(self.widths, forms, strict=True)],
            [ops.CACHE.pack(*cache) for cache in self.caches],
            [ops.OP.pack(*op) for op in self.ops],
            [ops.PROGRAM.pack(*program) for program in self.programs.values()],
        ]
        header = ops.HEADER.pack(ops.PLAN_VERSION, *map(len, tables))
        return header + b"".join(entry for table in tables for entry in table)

    def _project_heads(self, x: int, name: str, into: str, epsilon: float | None) -> int:
        heads = self._read(self.matmul(x, name, into))
        if epsilon is not None:
            self.norm(heads, f"{name}_norm", Norm.RMS, epsilon, in_place=True)
        return heads

    def _quantize(self, x: int, clip: float) -> int:
        if x not in self._quantized:
            output = self._buffer(f"quantized {x}", self.widths[x])
            op = Op(Code.ROUND, input=self._read(x), output=output, constant=clip)
            self._quantized[x] = self._add(op)
        return self._quantized[x]

    def _buffer(self, name: str, width: int) -> int:
        if (name, width) not in self._buffers:
            self._buffers[name, width] = len(self.widths)
            self.widths.append(width)
            self._forms.append(BufferForm(0))
        return self._buffers[name, width]

    def _read(self, buffer: int, form: BufferForm = BufferForm.FLOAT) -> int:
        self._forms[buffer] |= form
        return buffer

    def _add(self, op: Op) -> int:
        self.ops.append(op)
        self._quantized.pop(op.output, None)
        return op.output
