"""A language model's forward pass in floats, one layer at a time, with a hook on each matmul.

It interprets the same plan as the engine, so it has no code for any one model family. Hidden states
are [windows, tokens, width].
"""

import math
from collections.abc import Callable, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.native_model import build_plan
from jumpseat.formats import codec
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.architectures import decoder
from jumpseat.models.plan.ops import NONE, Activation, Code, Op, Pairing
from jumpseat.quantize.arrays import Array, ArrayBackend, Floats

EMBEDDING = "token_embd.weight"

# A layer's tensors, by their short names, such as "ffn_up.weight".
LayerWeights = Mapping[str, Array]
# Takes a matrix's name, its input, and the residual that the product will be added to, if any.
MatmulHook = Callable[[str, Array, Array | None], Array]


class FloatNetwork:
    """A GGUF language model that runs in NumPy or torch, and reads its weights on demand."""

    def __init__(self, file: GgufFile, backend: ArrayBackend) -> None:
        self.file, self.backend, self._plan = file, backend, build_plan(file)
        self.shape = decoder.read_shape(file, file.text("general.architecture"))
        self.head = "output.weight" if "output.weight" in file.tensors else EMBEDDING
        ops, table = self._plan.ops, self._plan.weights.table
        self._names = [
            weight.name.split(".", 2)[-1] if weight.name.startswith("blk.") else weight.name
            for weight in table
        ]
        starts = [
            index
            for index, op in enumerate(ops)
            if op.code == Code.NORM
            and self._names[op.weight] in ("attn_norm.weight", "output_norm.weight")
        ]
        self._layers = [ops[start:end] for start, end in pairwise(starts)]
        self._embed, self._final_norm = ops[0], ops[starts[-1]]
        self._frequencies = {
            op.output: table[op.weight].data() for op in ops if op.code == Code.ROTATIONS
        }

    def read_tensor(self, name: str) -> Floats:
        info = self.file.tensors[name]
        return codec.decode(self.file.read(info), info.type)

    def map_tensor_names(self, layer: int) -> dict[str, str]:
        """Maps the short name of each tensor in a layer to its full name in the file."""
        prefix = f"blk.{layer}."
        return {name[len(prefix) :]: name for name in self.file.tensors if name.startswith(prefix)}

    def read_layer(self, layer: int) -> dict[str, Floats]:
        return {
            short: self.read_tensor(name) for short, name in self.map_tensor_names(layer).items()
        }

    def find_rope_partners(self) -> NDArray[np.intp]:
        """Returns, for each dimension of a head, the one that RoPE pairs it with, or itself."""
        first, second = self._list_rope_pairs(next(iter(self._frequencies.values())).size)
        rope_partners = np.arange(self.shape.head_size)
        rope_partners[first], rope_partners[second] = second, first
        return rope_partners

    def embed(self, ids: NDArray[np.int32], table: Floats) -> Array:
        return self.backend.to_device(table[ids] * np.float32(self._embed.constant))

    def apply_final_norm(self, x: Array, norm: Array) -> Array:
        """Applies the final norm, which gives the output head's input."""
        return self._rms_norm(x, self.backend.to_device(norm), self._final_norm.constant)

    def run_layer(
        self, layer: int, x: Array, weights: LayerWeights, matmul: MatmulHook | None = None
    ) -> Array:
        """Runs one layer. If `matmul` is given, it computes every product with a weight matrix."""
        to_device, ops = self.backend.to_device, self._layers[layer]
        buffers = {ops[0].input: x}

        def project(tensor: int, x: Array, residual: Array | None = None) -> Array:
            name = self._names[tensor]
            return matmul(name, x, residual) if matmul else linear(x, to_device(weights[name]))

        for op in ops:
            x, residual = buffers[op.input], buffers[op.output] if op.accumulate else None
            if op.code == Code.STORE:
                keys, values = self._apply_rope(x, op), self._split_heads(buffers[op.values])
                continue
            if op.code == Code.NORM:
                x = self._rms_norm(x, to_device(weights[self._names[op.weight]]), op.constant)
            elif op.code == Code.ATTEND:
                x = self._attend(op, self._apply_rope(x, op), keys, values)
            elif op.code == Code.PRODUCT:
                y = project(op.weight, x, residual)
                if op.bias != NONE:
                    y = y + to_device(weights[self._names[op.bias]])
                x = y if op.up == NONE else self._apply_gate(op.mode, y, project(op.up, x))
            buffers[op.output] = x if residual is None else residual + x
        return buffers[ops[-1].output]

    def _rms_norm(self, x: Array, weight: Array, epsilon: float) -> Array:
        parts = x.reshape(-1, len(weight))
        scales = ((parts * parts).mean(axis=-1, keepdims=True) + epsilon) ** -0.5
        return (parts * scales * weight).reshape(x.shape)

    def _apply_gate(self, activation: int, gates: Array, ups: Array) -> Array:
        """Works on one window at a time, which keeps the temporary arrays small."""
        windows = []
        for x, up in zip(gates, ups, strict=True):
            if activation == Activation.SILU:
                inner = x * 0.5
            else:
                inner = (x + 0.044715 * x * x * x) * math.sqrt(2 / math.pi)
            windows.append((self.backend.xp.tanh(inner) + 1) * 0.5 * x * up)
        return self.backend.xp.stack(windows)

    def _split_heads(self, x: Array) -> Array:
        """Reshapes to [windows, key heads, queries per key head, tokens, head size]."""
        split = x.reshape(*x.shape[:2], self.shape.key_heads, -1, self.shape.head_size)
        return self.backend.xp.moveaxis(split, 1, 3)

    def _list_rope_pairs(self, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        at = np.arange(count)
        adjacent = self._plan.caches[0].pairing == Pairing.ADJACENT
        return (2 * at, 2 * at + 1) if adjacent else (at, at + count)

    def _apply_rope(self, x: Array, op: Op) -> Array:
        frequencies = self._frequencies[op.rotations]
        size, to_device = self.shape.head_size, self.backend.to_device
        first, second = self._list_rope_pairs(frequencies.size)
        angles, rotation = (
            np.zeros((x.shape[1], size), np.float32),
            np.zeros((size, size), np.float32),
        )
        angles[:, first] = angles[:, second] = np.outer(np.arange(x.shape[1]), frequencies)
        rotation[first, second], rotation[second, first] = 1, -1
        heads = self._split_heads(x)
        return heads * to_device(np.cos(angles)) + (heads @ to_device(rotation)) * to_device(
            np.sin(angles)
        )

    def _attend(self, op: Op, queries: Array, keys: Array, values: Array) -> Array:
        xp, tokens = self.backend.xp, queries.shape[3]
        distance = np.subtract.outer(np.arange(tokens), np.arange(tokens))
        visible = (distance >= 0) & (distance < (self._plan.caches[op.cache].window or tokens))
        mask = self.backend.to_device(np.where(visible, 0, -np.inf).astype(np.float32))
        windows = []
        for q, k, v in zip(queries, keys, values, strict=True):
            scores = (q * op.constant) @ k.mT + mask
            probabilities = xp.exp(scores - xp.amax(scores, axis=-1, keepdims=True))
            attended = probabilities @ v / probabilities.sum(axis=-1, keepdims=True)
            windows.append(xp.moveaxis(attended, 2, 0).reshape(tokens, -1))
        return xp.stack(windows)


def linear(x: Array, matrix: Array) -> Array:
    """Computes `x @ matrix.T` as one matmul, which NumPy would otherwise do window by window."""
    return (x.reshape(-1, x.shape[-1]) @ matrix.T).reshape(*x.shape[:-1], -1)
