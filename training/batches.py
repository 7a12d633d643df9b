"""What the two encoders' training loops share: batches with little padding, and the optimizer."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

_TOKENS_A_PASS = 1200  # few enough that activations stay in the CPU's cache


def run_sorted(
    forward: Callable[[dict[str, torch.Tensor]], torch.Tensor], rows: Sequence[Any], pad: int = 0
) -> torch.Tensor:
    """Runs tokenized rows in groups of like length, and returns the results in the rows' order."""
    order = sorted(range(len(rows)), key=lambda at: len(rows[at]["input_ids"]))
    groups: list[list[int]] = [[]]
    for at in order:
        if groups[-1] and (len(groups[-1]) + 1) * len(rows[at]["input_ids"]) > _TOKENS_A_PASS:
            groups.append([])
        groups[-1].append(at)

    def collate(group: list[int], key: str) -> torch.Tensor:
        tensors = [torch.tensor(rows[at][key]) for at in group]
        return torch.nn.utils.rnn.pad_sequence(tensors, True, pad if key == "input_ids" else 0)

    results = [forward({key: collate(group, key) for key in rows[0]}) for group in groups]
    return torch.cat(results)[torch.tensor(order).argsort()]


class Optimizer:
    """AdamW with a warm-up and a linear decay, over all but the embedding tables."""

    def __init__(self, model: torch.nn.Module, rate: float, steps: int) -> None:
        for module in model.modules():
            if isinstance(module, torch.nn.Embedding):
                module.requires_grad_(False)
        self._parameters = [each for each in model.parameters() if each.requires_grad]
        self.adam = torch.optim.AdamW(self._parameters, rate, weight_decay=0, fused=True)
        self._rate, self._steps = rate, steps

    def step(self, loss: torch.Tensor, number: int) -> None:
        share = min((number + 1) / (0.05 * self._steps), 1 - number / self._steps)
        self.adam.param_groups[0]["lr"] = self._rate * share
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self.adam.step()
        self.adam.zero_grad()
