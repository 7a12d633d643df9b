"""Through the model a layer at a time: transform, round, and pass the calibration text on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from jumpseat.errors import JumpseatError
from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.formats.types import StoredType
from jumpseat.progress import Progress
from jumpseat.quantize.arrays import Array, Floats, fetched
from jumpseat.quantize.calibration import Windows
from jumpseat.quantize.layer import GROUP_OF, GROUPS, Inputs, Layer
from jumpseat.quantize.methods import gptq, imatrix, refit, rtn, smoothkeys, smoothquant
from jumpseat.quantize.network import TABLE, Network, linear
from jumpseat.quantize.work import Work

_ROUNDINGS = {"rtn": rtn.rounded, "imatrix": imatrix.rounded, "gptq": gptq.rounded}
_FOLLOW_ROUNDED = {"refit", "omniquant"}  # these need the rounded model's states too


@dataclass(frozen=True)
class Walk:
    """It leaves in `work` each tensor's bytes, its importance, and each layer's input ranges."""

    network: Network
    types: Mapping[str, StoredType]
    methods: tuple[str, ...]
    activations: str
    given: Mapping[str, Floats]  # importance from a file
    work: Work

    def run(self, windows: Windows, progress: Progress) -> None:
        layers, put = self.network.shape.layers, self.network.arrays.put
        saved = self.work.kept("states", lambda: self._start(windows))
        done = int(saved.pop("layers"))
        states = {name: put(x) for name, x in saved.items()}
        del saved
        progress(done, layers)
        for index in range(done, layers):
            states = self._layer(index, states)
            self.work.save(
                "states", {n: fetched(x) for n, x in states.items()} | {"layers": index + 1}
            )
            progress(index + 1, layers)

    def stored(self, name: str) -> Bytes:
        return self.work.read(_part(name), name)

    def importance(self) -> dict[str, Floats]:
        names = [name for name in self.types if name.split(".", 2)[-1] in GROUP_OF]
        return {name: self.work.read(_part(name), f"{name} importance") for name in names}

    def ranges(self) -> Floats:
        layers = range(self.network.shape.layers)
        return np.concatenate([self.work.read(f"blk.{index}", "ranges") for index in layers])

    def _start(self, windows: Windows) -> dict[str, Any]:
        network, importance = self.network, {}
        if "rtn" not in self.methods:
            # The last norm says which columns of the head carry most. A table needs them all.
            carried = network.tensor("output_norm.weight") ** 2
            importance = {TABLE: np.ones_like(carried), network.head: carried + carried.mean()}
        ends = {
            name: codec.encode(network.tensor(name), stored, importance.get(name))
            for name, stored in self.types.items()
            if _part(name) == "ends"
        }
        self.work.save("ends", ends)
        states = {}
        if len(windows):
            states["full"] = network.embed(windows, network.tensor(TABLE))
            if _FOLLOW_ROUNDED.intersection(self.methods):
                table = codec.decode(ends[TABLE], self.types[TABLE])
                states["rounded"] = network.embed(windows, table)
        return {name: fetched(x) for name, x in states.items()} | {"layers": 0}

    def _layer(self, index: int, states: dict[str, Array]) -> dict[str, Array]:
        names, after = self.network.names(index), {}
        layer = Layer.of(self.network, index, self.types)
        if states:
            layer.trace(states["full"])
            after["full"] = layer.leaving
            if not np.isfinite(fetched(layer.leaving)).all():
                raise JumpseatError(f"Layer {index} overflows on this text: the model is damaged.")
        layer.importance |= {short: self.given[n] for short, n in names.items() if n in self.given}
        results = {f"{names[short]} importance": row for short, row in layer.importance.items()}
        self._transform(layer, states.get("rounded"))
        if "rounded" in states:
            data, after["rounded"] = self._round_in_turn(layer, states["rounded"])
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
        return after

    def _transform(self, layer: Layer, entering: Array) -> None:
        if "smoothkeys" in self.methods:
            smoothkeys.smooth(layer)
        if "smoothquant" in self.methods:
            smoothquant.smooth(layer, self.activations, compensated="gptq" in self.methods)
        if "omniquant" in self.methods:
            from jumpseat.quantize.methods import omniquant

            omniquant.learn(layer, entering, self.activations)

    def _round(
        self, layer: Layer, matrices: dict[str, Floats], inputs: Inputs | None
    ) -> dict[str, Bytes]:
        (rounding,) = (_ROUNDINGS[name] for name in self.methods if name in _ROUNDINGS)
        return rounding(layer, matrices, inputs)

    def _round_in_turn(self, layer: Layer, entering: Array) -> tuple[dict[str, Bytes], Array]:
        """Each group is rounded as the rounded model reaches it, and so sees its true inputs."""
        arrays = self.network.arrays
        data: dict[str, Bytes] = {}

        def multiply(name: str, x: Array, onto: Array | None) -> Array:
            if name not in data:
                group = GROUP_OF[name]
                inputs = Inputs(arrays, x, layer.inputs[group].emphasis)
                matrices = {name: layer.weights[name] for name in group.matrices}
                if "refit" in self.methods:
                    matrices = refit.aimed(layer, group, inputs, onto)
                data.update(self._round(layer, matrices, inputs))
            return linear(x, arrays.put(codec.decode(data[name], layer.types[name])))

        return data, self.network.run(layer.index, entering, layer.weights, multiply)


def _part(name: str) -> str:
    return ".".join(name.split(".")[:2]) if name.startswith("blk.") else "ends"
