"""Distillation: the scale of every block, and the norms, are tuned so that the rounded model
predicts what the full one does. The integers stay. The full model runs on the engine.
"""

import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np

from jumpseat.engine.model import Model
from jumpseat.extras import needs
from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.progress import Progress
from jumpseat.quantize.arrays import Array, fetched
from jumpseat.quantize.calibration import Windows
from jumpseat.quantize.network import TABLE, Network, linear
from jumpseat.quantize.work import Work

with needs("tune"):
    import torch

log = logging.getLogger(__name__)

# How far a gain can travel by chance in the whole run, as a share of a block's precision,
# 2 ** -bits, since errors are of that size. A short run takes longer steps.
_REACH = 0.1
_VECTOR_RATE = 1.5  # times the blocks'
_WARM_STEPS = 3
_STEPS_BETWEEN_SAVES = 8
_HELD_OUT = 16  # one window in so many, and at least one, decides whether the result is kept


class _Product(torch.autograd.Function):
    """Builds its scaled matrix again for the gradients, so that only halves stay in memory."""

    @staticmethod
    def forward(ctx: Any, x: Array, blocks: Array, gains: Array) -> Array:
        ctx.save_for_backward(x, blocks, gains)
        return linear(x, blocks.float().mul_(gains[..., None]).flatten(1))

    @staticmethod
    def backward(ctx: Any, pull: Array) -> tuple[Array, None, Array]:
        x, blocks, gains = ctx.saved_tensors
        blocks = blocks.float()
        by_weight = (pull.flatten(0, 1).T @ x.flatten(0, 1)).view_as(blocks).mul_(blocks)
        return pull @ blocks.mul_(gains[..., None]).flatten(1), None, by_weight.sum(-1)


class Student:
    """A rounded model with a gain on each block of its layers and on each value of its vectors."""

    def __init__(self, network: Network) -> None:
        self.network, put, tensors = network, network.arrays.put, network.file.tensors
        self._table = network.tensor(TABLE)
        self._head = put(self._table if network.head == TABLE else network.tensor(network.head))
        self._fixed: dict[str, Array] = {}
        self.gains: dict[str, Array] = {}
        for name, info in tensors.items():
            if name.startswith("blk.") or name == "output_norm.weight":
                values = put(network.tensor(name))
                if values.ndim == 2:
                    columns = info.shape[1]
                    quantized = info.type.block > 1
                    block = codec.codec_for(info.type, columns).block if quantized else columns
                    values = values.half().view(len(values), -1, block)
                self._fixed[name] = values
                self.gains[name] = torch.ones(
                    values.shape[:2], device=values.device, requires_grad=True
                )

    def loss(self, window: Windows, teacher: Model) -> Array:
        """The mean KL divergence from the teacher."""
        x = self.network.embed(window[None], self._table)
        for index in range(self.network.shape.layers):
            x = self._layer(index, x)
        logits = linear(self.network.finish(x, self._vector("output_norm.weight")), self._head)[0]
        wanted = self.network.arrays.put(teacher.session(len(window)).feed_all(window))
        return torch.nn.functional.kl_div(
            logits.log_softmax(-1), wanted.log_softmax(-1), reduction="batchmean", log_target=True
        )

    def stored(self, name: str) -> Bytes:
        info = self.network.file.tensors[name]
        data = self.network.file.read(info)
        if name not in self.gains:
            return data
        gains = fetched(self.gains[name])
        if info.type.block == 1:
            return codec.encode(codec.decode(data, info.type) * gains, info.type)
        coder = codec.codec_for(info.type, info.shape[1])
        integers, grid = coder.unpack(data)
        grid = replace(grid, scales=grid.scales * gains, offsets=grid.offsets * gains)
        return coder.pack(integers, grid)

    def _vector(self, name: str) -> Array:
        return self._fixed[name] * self.gains[name]

    def _layer(self, index: int, x: Array) -> Array:
        names = self.network.names(index)
        vectors = {short: self._vector(n) for short, n in names.items() if self._fixed[n].ndim == 1}

        def multiply(short: str, x: Array, onto: Array | None) -> Array:
            blocks, gains = self._fixed[names[short]], self.gains[names[short]]
            return _Product.apply(x, blocks, gains)  # type: ignore[no-untyped-call]

        return self.network.run(index, x, vectors, multiply)


def tune(
    student: Student, teacher: Model, windows: Windows, work: Work, progress: Progress
) -> None:
    """One step for each window. The gains end at one if no held-out text is the better for them."""
    held, windows = np.split(windows, [max(1, len(windows) // _HELD_OUT)])

    def judged() -> float:
        with torch.no_grad():
            return float(np.mean([student.loss(window, teacher).item() for window in held]))

    optimizer, rates = _optimizer(student, _REACH / math.sqrt(len(windows)))
    # Everything that a step changes, by the name under which it is saved.
    state = {
        f"{name} {key}": values
        for name, gains in student.gains.items()
        for key, values in {"gains": gains.data, **optimizer.state[gains]}.items()
    }
    saved = work.kept("distill", lambda: {"done": 0, "before": judged()})
    done, before = int(saved.pop("done")), float(saved.pop("before"))
    while saved:
        name, values = saved.popitem()
        state[name].copy_(torch.from_numpy(values))
    for step in range(done + 1, len(windows) + 1):
        share = min(step / _WARM_STEPS, 1) * (1 - (step - 1) / len(windows))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * share
        student.loss(windows[step - 1], teacher).backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % _STEPS_BETWEEN_SAVES == 0:
            arrays = {name: fetched(values) for name, values in state.items()}
            work.save("distill", arrays | {"done": step, "before": before})
        progress(step, len(windows))
    if not (after := judged()) < before:
        log.warning("Distilling did not help (KL %.4f, from %.4f), and is left out.", after, before)
        for gains in student.gains.values():
            gains.data.fill_(1)


def _optimizer(student: Student, rate: float) -> tuple[torch.optim.Adam, list[float]]:
    """Adam, with its state in place from the start, and the highest rate of each of its groups."""
    tensors = student.network.file.tensors
    rates = {
        name: rate / 2 ** (8 * tensors[name].type.block_bytes / tensors[name].type.block)
        for name, gains in student.gains.items()
        if gains.ndim == 2
    }
    vector_rate = _VECTOR_RATE * float(np.median(list(rates.values())))
    optimizer = torch.optim.Adam([{"params": [g]} for g in student.gains.values()], eps=1e-12)
    for gains in student.gains.values():
        moments = {key: torch.zeros_like(gains) for key in ("exp_avg", "exp_avg_sq")}
        optimizer.state[gains] = {"step": torch.tensor(0.0), **moments}
    return optimizer, [rates.get(name, vector_rate) for name in student.gains]
