"""Layer-by-layer quantization: transform a layer, round it, and pass its outputs to the next."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.formats.types import StoredType
from jumpseat.progress import Progress
from jumpseat.quantize.arrays import Array, Floats, to_numpy
from jumpseat.quantize.calibration import Windows
from jumpseat.quantize.layer import GROUP_OF, GROUPS, GroupInputs, Layer
from jumpseat.quantize.methods import gptq, imatrix, refit, rtn, smoothkeys, smoothquant
from jumpseat.quantize.network import EMBEDDING, FloatNetwork, linear
from jumpseat.quantize.work import WorkFolder

_ROUNDINGS = {
    "rtn": rtn.round_matrices,
    "imatrix": imatrix.round_matrices,
    "gptq": gptq.round_matrices,
}
_NEED_ROUNDED_STATES = {"refit", "omniquant"}  # as well as the float model's


@dataclass(frozen=True)
class LayerwiseQuantizer:
    """Quantizes a model one layer at a time, and resumes after the last finished layer.

    It saves in `work` each tensor's bytes and importance, and each layer's input ranges.
    """

    network: FloatNetwork
    types: Mapping[str, StoredType]
    methods: tuple[str, ...]
    activations: str
    given_importance: Mapping[str, Floats]  # from an imatrix file
    work: WorkFolder

    def run(self, windows: Windows, progress: Progress) -> None:
        layers, to_device = self.network.shape.layers, self.network.backend.to_device
        saved = self.work.load_or_compute("states", lambda: self._quantize_ends(windows))
        done = int(saved.pop("layers"))
        states = {name: to_device(x) for name, x in saved.items()}
        del saved
        progress(done, layers)
        for index in range(done, layers):
            states = self._quantize_layer(index, states)
            self.work.save(
                "states", {n: to_numpy(x) for n, x in states.items()} | {"layers": index + 1}
            )
            progress(index + 1, layers)

    def read_tensor(self, name: str) -> Bytes:
        return self.work.read(_get_part_name(name), name)

    def read_importance(self) -> dict[str, Floats]:
        names = [name for name in self.types if name.split(".", 2)[-1] in GROUP_OF]
        return {name: self.work.read(_get_part_name(name), f"{name} importance") for name in names}

    def read_ranges(self) -> Floats:
        layers = range(self.network.shape.layers)
        return np.concatenate([self.work.read(f"blk.{index}", "ranges") for index in layers])

    def _quantize_ends(self, windows: Windows) -> dict[str, Any]:
        """Saves the tensors outside the layers, and returns the first layer's input states."""
        network, importance = self.network, {}
        if "rtn" not in self.methods:
            # The final norm gives the importance of the head's columns. In the embedding table,
            # all columns count equally.
            norm_squares = network.read_tensor("output_norm.weight") ** 2
            importance = {
                EMBEDDING: np.ones_like(norm_squares),
                network.head: norm_squares + norm_squares.mean(),
            }
        ends = {
            name: codec.encode(network.read_tensor(name), stored, importance.get(name))
            for name, stored in self.types.items()
            if _get_part_name(name) == "ends"
        }
        self.work.save("ends", ends)
        states = {}
        if len(windows):
            states["full"] = network.embed(windows, network.read_tensor(EMBEDDING))
            if _NEED_ROUNDED_STATES.intersection(self.methods):
                table = codec.decode(ends[EMBEDDING], self.types[EMBEDDING])
                states["rounded"] = network.embed(windows, table)
        return {name: to_numpy(x) for name, x in states.items()} | {"layers": 0}

    def _quantize_layer(self, index: int, states: dict[str, Array]) -> dict[str, Array]:
        names, next_states = self.network.map_tensor_names(index), {}
        layer = Layer.load(self.network, index, self.types)
        if states:
            layer.trace(states["full"])
            next_states["full"] = layer.output
            if not np.isfinite(to_numpy(layer.output)).all():
                raise JumpseatError(f"Layer {index} overflows on this text: the model is damaged.")
        layer.importance |= {
            short: self.given_importance[n]
            for short, n in names.items()
            if n in self.given_importance
        }
        results = {f"{names[short]} importance": row for short, row in layer.importance.items()}
        self._transform(layer, states.get("rounded"))
        if "rounded" in states:
            data, next_states["rounded"] = self._round_sequentially(layer, states["rounded"])
        else:
            data = {}
            for group in GROUPS:
                matrices = {name: layer.weights[name] for name in group.matrices}
                data |= self._round(layer, matrices, layer.inputs.get(group))
        for short in names.keys() - data.keys():
            data[short] = codec.encode(layer.weights[short], layer.types[short])
        if states:
            results["ranges"] = np.array([layer.inputs[group].peaks.max() for group in GROUPS])
        self.work.save(f"blk.{index}", results | {names[short]: data[short] for short in names})
        return next_states

    def _transform(self, layer: Layer, layer_input: Array) -> None:
        if "smoothkeys" in self.methods:
            smoothkeys.smooth(layer)
        if "smoothquant" in self.methods:
            smoothquant.smooth(layer, self.activations, compensated="gptq" in self.methods)
        if "omniquant" in self.methods:
            from jumpseat.quantize.methods import omniquant

            omniquant.learn(layer, layer_input, self.activations)

    def _round(
        self, layer: Layer, matrices: dict[str, Floats], inputs: GroupInputs | None
    ) -> dict[str, Bytes]:
        (rounding,) = (_ROUNDINGS[name] for name in self.methods if name in _ROUNDINGS)
        return rounding(layer, matrices, inputs)

    def _round_sequentially(
        self, layer: Layer, layer_input: Array
    ) -> tuple[dict[str, Bytes], Array]:
        """Rounds each group when the rounded model reaches it, on the inputs that it gets there."""
        backend = self.network.backend
        data: dict[str, Bytes] = {}

        def matmul(name: str, x: Array, residual: Array | None) -> Array:
            if name not in data:
                group = GROUP_OF[name]
                inputs = GroupInputs(backend, x, layer.inputs[group].token_weights)
                matrices = {name: layer.weights[name] for name in group.matrices}
                if "refit" in self.methods:
                    matrices = refit.refit_matrices(layer, group, inputs, residual)
                data.update(self._round(layer, matrices, inputs))
            return linear(x, backend.to_device(codec.decode(data[name], layer.types[name])))

        return data, self.network.run_layer(layer.index, layer_input, layer.weights, matmul)


def _get_part_name(name: str) -> str:
    """Returns the part of the work folder that holds a tensor: its layer's, or "ends"."""
    return ".".join(name.split(".")[:2]) if name.startswith("blk.") else "ends"
