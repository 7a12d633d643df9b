"""Decides how each matmul runs: how its input is quantized, and any LoRA update."""

from typing import NamedTuple

import numpy as np

from jumpseat.models.plan import adapter
from jumpseat.models.plan.ops import NONE, BufferForm
from jumpseat.models.plan.options import PlanOptions, read_activation_ranges, resolve_activations
from jumpseat.models.plan.tensors import TensorTable


class MatmulOperands(NamedTuple):
    """The tensors of one matmul, as indices in the plan, and the form of its input."""

    weight: int
    up: int
    form: BufferForm
    clip: float | None  # as JS_ROUND's constant; None where no row has a single scale
    lora_a: int  # the adapter's A for `weight`, above its A for `up`; or NONE


class MatmulPlanner:
    """Chooses the operands of each matmul, from the activation scheme and the adapter."""

    def __init__(self, weights: TensorTable, options: PlanOptions) -> None:
        self._weights, file = weights, weights.file
        self._activations = resolve_activations(file, options.activations)
        self._ranges = read_activation_ranges(file) if self._activations == "tensor" else {}
        self._updates = adapter.read_adapter(options.adapter, file) if options.adapter else {}

    def operands(self, name: str, up: str | None) -> MatmulOperands:
        """Adds the matmul's tensors to the plan. A matrix is followed by its LoRA B, if any."""
        weights, names = self._weights, [name, up] if up else [name]
        updates = [self._updates[each].a for each in names if each in self._updates]
        indices = []
        for each in names:
            indices.append(weights.matrix(f"{each}.weight"))
            if each in self._updates:
                weights.add(adapter.as_float_tensor(self._updates[each].b))
            elif updates:
                weights.add(
                    adapter.as_float_tensor(np.zeros((weights.table[-1].rows, 1), np.float16))
                )

        quantized = all(weights.table[index].type.block > 1 for index in indices)
        int8 = quantized and self._activations != "float"
        lora_a = NONE
        if updates:
            lora_a = weights.add(
                (adapter.as_q8_0_tensor if int8 else adapter.as_float_tensor)(np.vstack(updates))
            )
        form, clip = (BufferForm.INT8, self._clip_range(name)) if int8 else (BufferForm.FLOAT, None)
        return MatmulOperands(indices[0], indices[1] if up else NONE, form, clip, lora_a)

    def _clip_range(self, name: str) -> float | None:
        """The input's clip range: 0 for a scale per token, or None for a scale per block.

        As in the papers, only the layers use token or tensor scales. The output head keeps blocks.
        """
        if self._activations == "token" and name.startswith("blk."):
            return 0.0
        return self._ranges.get(name)
