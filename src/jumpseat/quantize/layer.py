"""One layer as the methods see it: its weights, and its matrices' inputs in the float model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from jumpseat.formats.codec import QuantGrid
from jumpseat.formats.types import StoredType
from jumpseat.quantize.arrays import Array, ArrayBackend, Floats, to_numpy
from jumpseat.quantize.network import FloatNetwork, LayerWeights, linear


@dataclass(frozen=True)
class MatrixGroup:
    """Matrices that read the same input, and the module (`source`) that produces that input."""

    matrices: tuple[str, ...]
    source: str

    @property
    def name(self) -> str:
        return self.matrices[0].removesuffix(".weight")


QKV = MatrixGroup(("attn_q.weight", "attn_k.weight", "attn_v.weight"), "attn_norm")
ATTN_OUTPUT = MatrixGroup(("attn_output.weight",), "attn_v")
GATE_UP = MatrixGroup(("ffn_gate.weight", "ffn_up.weight"), "ffn_norm")
FFN_DOWN = MatrixGroup(("ffn_down.weight",), "ffn_up")
GROUPS = QKV, ATTN_OUTPUT, GATE_UP, FFN_DOWN
GROUP_OF = {name: group for group in GROUPS for name in group.matrices}


@dataclass(frozen=True)
class GroupInputs:
    """The calibration inputs of a matrix group, with a weight for each token's output error."""

    backend: ArrayBackend
    values: Array  # [windows, tokens, columns]
    token_weights: Array  # [windows, tokens, 1]

    @cached_property
    def peaks(self) -> Floats:
        xp = self.backend.xp
        return to_numpy(xp.amax(xp.stack([xp.amax(abs(x), axis=0) for x in self.values]), axis=0))

    @cached_property
    def gram(self) -> Floats:
        """The mean outer product of the token-weighted inputs: the squared error's Hessian."""
        rows = (self.values * self.token_weights).reshape(-1, self.values.shape[-1])
        return to_numpy(rows.T @ rows) / np.float32(len(rows))

    @property
    def tokens(self) -> int:
        return int(self.values.shape[0] * self.values.shape[1])

    def mean_squares(self, weighted: bool = False) -> Floats:
        """The mean square of each channel."""
        pairs = zip(self.values, self.token_weights, strict=True)
        total = sum((e * e if weighted else e**0).T @ (x * x) for x, e in pairs)
        return to_numpy(total).reshape(-1) / np.float32(self.tokens)


@dataclass
class Layer:
    """A decoder layer under quantization. `trace` fills in its inputs, and methods edit it."""

    network: FloatNetwork
    index: int
    weights: dict[str, Floats]
    types: Mapping[str, StoredType]
    importance: dict[str, Floats] = field(default_factory=dict)  # of each matrix's columns
    grids: dict[str, QuantGrid] = field(default_factory=dict)  # where a method has learned one
    inputs: dict[MatrixGroup, GroupInputs] = field(default_factory=dict)
    residuals: dict[MatrixGroup, Array] = field(default_factory=dict)  # added to a group's output
    output: Array = None

    @classmethod
    def load(cls, network: FloatNetwork, index: int, types: Mapping[str, StoredType]) -> "Layer":
        """`types` is keyed by the tensors' full names in the file."""
        layer_types = {
            short: types[name] for short, name in network.map_tensor_names(index).items()
        }
        return cls(network, index, network.read_layer(index), layer_types)

    def trace(self, layer_input: Array) -> None:
        """Runs the layer, and records each group's inputs and the layer's output."""
        backend, group_inputs = self.network.backend, {}

        def matmul(name: str, x: Array, residual: Array | None) -> Array:
            group_inputs[GROUP_OF[name]], self.residuals[GROUP_OF[name]] = x, residual
            return linear(x, backend.to_device(self.weights[name]))

        self.output = self.network.run_layer(self.index, layer_input, self.weights, matmul)
        # Later layers normalize the residual stream, so an error added to it matters less where
        # the stream is large. At a text's first token it can be a thousand times its usual size.
        sizes = [(x * x).mean(axis=-1, keepdims=True) for x in (layer_input, self.output)]
        relative = (sizes[0] + sizes[1] + 1e-12) ** -0.5
        for group, x in group_inputs.items():
            token_weights = (
                relative if group in (ATTN_OUTPUT, FFN_DOWN) else backend.xp.ones_like(relative)
            )
            self.inputs[group] = GroupInputs(backend, x, token_weights)
            self.importance |= dict.fromkeys(group.matrices, self.inputs[group].mean_squares())

    def map_source_channels(self, group: MatrixGroup) -> NDArray[np.intp]:
        """Returns the source's output channel for each column of the group's matrices.

        With grouped-query attention, the heads that share values share channels.
        """
        channels = np.arange(len(self.weights[f"{group.source}.weight"]))
        return self.repeat_for_query_heads(channels) if group == ATTN_OUTPUT else channels

    def repeat_for_query_heads(self, channels: NDArray[np.intp]) -> NDArray[np.intp]:
        shape = self.network.shape
        heads = channels.reshape(shape.key_heads, -1)
        return heads.repeat(shape.heads // shape.key_heads, axis=0).reshape(-1)

    def scale_channels(
        self, weights: LayerWeights, group: MatrixGroup, scales: Array
    ) -> dict[str, Array]:
        """Returns equivalent weights, in which the group's input is divided by `scales`."""
        columns = scales[self.map_source_channels(group)]
        consumers = {name: weights[name] * columns for name in group.matrices}
        return {**weights, **consumers, **scale_outputs(weights, group.source, 1 / scales)}

    def fold_scales(self, group: MatrixGroup, scales: Floats) -> None:
        """Applies `scale_channels` to this layer, and updates its inputs and importance."""
        self.weights = self.scale_channels(self.weights, group, scales)
        columns, old = scales[self.map_source_channels(group)], self.inputs[group]
        self.inputs[group] = GroupInputs(
            old.backend, old.values / old.backend.to_device(columns), old.token_weights
        )
        self.importance |= {name: self.importance[name] / columns**2 for name in group.matrices}


def scale_outputs(weights: LayerWeights, module: str, scales: Array) -> dict[str, Array]:
    """Returns a module's weight, and its bias if it has one, with each output channel scaled."""
    names = [name for name in (f"{module}.weight", f"{module}.bias") if name in weights]
    return {n: weights[n] * (scales[:, None] if weights[n].ndim == 2 else scales) for n in names}
