"""The LoRA model: a language model's upper layers in torch, over its quantized weights.

The engine runs the lower layers, which have no adapter and so need no gradient.
"""

from collections.abc import Mapping

import peft
import torch
from torch import Tensor, nn

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan.adapter import LoraUpdate
from jumpseat.quantize.arrays import ArrayBackend
from jumpseat.quantize.network import FloatNetwork

RANK = 16
_SCALE = 2
_LAYER_DIVISOR = 4  # the top quarter of the layers has an adapter


class LoraModel(nn.Module):
    """The adapted layers and the output head. Only the LoRA factors are trainable."""

    def __init__(
        self, file: GgufFile, initial: Mapping[str, LoraUpdate], device: torch.device
    ) -> None:
        """Continues from the adapter `initial`, with its layers and rank, unless that is empty."""
        super().__init__()
        self._network = network = FloatNetwork(file, ArrayBackend(torch, str(device)))
        layers = network.shape.layers
        adapted = [int(name.split(".")[1]) for name in initial]
        self.first_layer = min(adapted, default=layers - max(1, layers // _LAYER_DIVISOR))
        self._vectors: dict[int, dict[str, Tensor]] = {}
        self.blk = nn.ModuleDict()
        for layer in range(self.first_layer, layers):
            weights = {
                k: torch.tensor(v, device=device) for k, v in network.read_layer(layer).items()
            }
            self._vectors[layer] = {k: v for k, v in weights.items() if v.ndim == 1}
            self.blk[str(layer)] = nn.ModuleDict(
                {
                    k.removesuffix(".weight"): _to_frozen_linear(v)
                    for k, v in weights.items()
                    if v.ndim == 2
                }
            )
        self._norm, self._head = (
            torch.from_numpy(network.read_tensor(name)).to(device)
            for name in ("output_norm.weight", network.head)
        )
        names = [name for name, module in self.named_modules() if isinstance(module, nn.Linear)]
        rank = max((len(update.a) for update in initial.values()), default=RANK)
        config = peft.LoraConfig(r=rank, lora_alpha=_SCALE * rank, target_modules=names)
        peft.inject_adapter_in_model(config, self)
        self._adapted = names
        with torch.no_grad():
            for name, update in initial.items():
                a, b = self._get_factors(name)
                a[: len(update.a)] = torch.tensor(update.a / _SCALE)
                b[:, : len(update.a)] = torch.tensor(update.b)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Maps hidden states [examples, tokens, width] to logits at the positions in `mask`."""
        for layer, vectors in self._vectors.items():

            def multiply(name: str, x: Tensor, _: Tensor | None, layer: int = layer) -> Tensor:
                module = self.get_submodule(f"blk.{layer}.{name.removesuffix('.weight')}")
                product: Tensor = module(x)
                return product

            states = self._network.run_layer(layer, states, vectors, multiply)
        return nn.functional.linear(
            self._network.apply_final_norm(states[mask], self._norm), self._head
        )

    def export_updates(self) -> dict[str, LoraUpdate]:
        factors = {name: self._get_factors(name) for name in self._adapted}
        return {
            name: LoraUpdate(_SCALE * a.numpy(force=True), b.numpy(force=True).copy())
            for name, (a, b) in factors.items()
        }

    def _get_factors(self, name: str) -> tuple[Tensor, Tensor]:
        a, b = (self.get_parameter(f"{name}.lora_{side}.default.weight") for side in "AB")
        return a, b


def _to_frozen_linear(matrix: Tensor) -> nn.Linear:
    linear = nn.Linear(matrix.shape[1], len(matrix), bias=False, device="meta")
    linear.weight = nn.Parameter(matrix, requires_grad=False)
    return linear
