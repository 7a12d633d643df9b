"""The upper layers of a language model in torch, with LoRA on the weights as the file rounds them.

The engine runs the lower layers, which have no adapter and so need no gradient.
"""

from collections.abc import Mapping

import peft
import torch
from torch import Tensor, nn

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.adapter import Update
from jumpseat.quantize.arrays import Arrays
from jumpseat.quantize.network import Network

RANK = 16
_SCALE = 2
_SHARE_OF_LAYERS = 4  # one in so many has an adapter


class Upper(nn.Module):
    def __init__(self, file: GgufFile, start: Mapping[str, Update], device: torch.device) -> None:
        """Goes on from the updates in `start`, if there are any, with their layers and rank."""
        super().__init__()
        self._network = network = Network(file, Arrays(torch, str(device)))
        layers = network.shape.layers
        adapted = [int(name.split(".")[1]) for name in start]
        self.first = min(adapted, default=layers - max(1, layers // _SHARE_OF_LAYERS))
        self._vectors: dict[int, dict[str, Tensor]] = {}
        self.blk = nn.ModuleDict()
        for layer in range(self.first, layers):
            weights = {k: torch.tensor(v, device=device) for k, v in network.weights(layer).items()}
            self._vectors[layer] = {k: v for k, v in weights.items() if v.ndim == 1}
            self.blk[str(layer)] = nn.ModuleDict(
                {k.removesuffix(".weight"): _linear(v) for k, v in weights.items() if v.ndim == 2}
            )
        self._norm, self._head = (
            torch.from_numpy(network.tensor(name)).to(device)
            for name in ("output_norm.weight", network.head)
        )
        names = [name for name, module in self.named_modules() if isinstance(module, nn.Linear)]
        rank = max((len(update.a) for update in start.values()), default=RANK)
        config = peft.LoraConfig(r=rank, lora_alpha=_SCALE * rank, target_modules=names)
        peft.inject_adapter_in_model(config, self)
        self._adapted = names
        with torch.no_grad():
            for name, update in start.items():
                a, b = self._factors(name)
                a[: len(update.a)] = torch.tensor(update.a / _SCALE)
                b[:, : len(update.a)] = torch.tensor(update.b)

    def forward(self, states: Tensor, wanted: Tensor) -> Tensor:
        """From [examples, tokens, width], the logits after the tokens that `wanted` marks."""
        for layer, vectors in self._vectors.items():

            def multiply(name: str, x: Tensor, _: Tensor | None, layer: int = layer) -> Tensor:
                module = self.get_submodule(f"blk.{layer}.{name.removesuffix('.weight')}")
                product: Tensor = module(x)
                return product

            states = self._network.run(layer, states, vectors, multiply)
        return nn.functional.linear(self._network.finish(states[wanted], self._norm), self._head)

    def updates(self) -> dict[str, Update]:
        factors = {name: self._factors(name) for name in self._adapted}
        return {
            name: Update(_SCALE * a.numpy(force=True), b.numpy(force=True).copy())
            for name, (a, b) in factors.items()
        }

    def _factors(self, name: str) -> tuple[Tensor, Tensor]:
        a, b = (self.get_parameter(f"{name}.lora_{side}.default.weight") for side in "AB")
        return a, b


def _linear(matrix: Tensor) -> nn.Linear:
    linear = nn.Linear(matrix.shape[1], len(matrix), bias=False, device="meta")
    linear.weight = nn.Parameter(matrix, requires_grad=False)
    return linear
