"""Distillation: tunes each block's scale, and the norms, so that the rounded model predicts what
the float model does. The integers are frozen. The float model, the teacher, runs on the engine."""

import logging
import math
from dataclasses import replace
from typing import Any

import numpy as np

from jumpseat.engine.model import Model
from jumpseat.extras import require_extras
from jumpseat.formats import codec
from jumpseat.formats.codecs.grid import Bytes
from jumpseat.progress import Progress
from jumpseat.quantize.arrays import Array, to_numpy
from jumpseat.quantize.calibration import Windows
from jumpseat.quantize.network import EMBEDDING, FloatNetwork, linear
from jumpseat.quantize.work import WorkFolder

with require_extras("tune"):
    import torch

log = logging.getLogger(__name__)

# Sets the learning rate: how far a random walk would move a gain over the whole run. The unit is a
# block's precision, 2 ** -bits, since errors are of that size. A short run takes larger steps.
_RANDOM_WALK_DISTANCE = 0.1
_VECTOR_RATE = 1.5  # times the blocks' learning rate
_WARMUP_STEPS = 3
_STEPS_BETWEEN_SAVES = 8
_HELD_OUT_EVERY = 16  # one window in 16, and at least one, decides whether the result is kept


class _ScaledMatmul(torch.autograd.Function):
    """A matmul with a gain on each block of the matrix.

    The backward pass rebuilds the scaled matrix, so that only its F16 blocks stay in memory.
    """

    @staticmethod
    def forward(ctx: Any, x: Array, blocks: Array, gains: Array) -> Array:
        ctx.save_for_backward(x, blocks, gains)
        return linear(x, blocks.float().mul_(gains[..., None]).flatten(1))

    @staticmethod
    def backward(ctx: Any, grad_output: Array) -> tuple[Array, None, Array]:
        x, blocks, gains = ctx.saved_tensors
        blocks = blocks.float()
        grad_gains = (grad_output.flatten(0, 1).T @ x.flatten(0, 1)).view_as(blocks).mul_(blocks)
        return grad_output @ blocks.mul_(gains[..., None]).flatten(1), None, grad_gains.sum(-1)


class Student:
    """The rounded model, with a trainable gain on each matrix block and each vector element."""

    def __init__(self, network: FloatNetwork) -> None:
        self.network, to_device, tensors = network, network.backend.to_device, network.file.tensors
        self._table = network.read_tensor(EMBEDDING)
        self._head = to_device(
            self._table if network.head == EMBEDDING else network.read_tensor(network.head)
        )
        self._frozen: dict[str, Array] = {}
        self.gains: dict[str, Array] = {}
        for name, info in tensors.items():
            if name.startswith("blk.") or name == "output_norm.weight":
                values = to_device(network.read_tensor(name))
                if values.ndim == 2:
                    columns = info.shape[1]
                    quantized = info.type.block > 1
                    block = codec.codec_for(info.type, columns).block if quantized else columns
                    values = values.half().view(len(values), -1, block)
                self._frozen[name] = values
                self.gains[name] = torch.ones(
                    values.shape[:2], device=values.device, requires_grad=True
                )

    def loss(self, window: Windows, teacher: Model) -> Array:
        """The mean KL divergence from the teacher."""
        x = self.network.embed(window[None], self._table)
        for index in range(self.network.shape.layers):
            x = self._run_layer(index, x)
        x = self.network.apply_final_norm(x, self._scale_vector("output_norm.weight"))
        logits = linear(x, self._head)[0]
        teacher_logits = self.network.backend.to_device(
            teacher.session(len(window)).feed_all(window)
        )
        return torch.nn.functional.kl_div(
            logits.log_softmax(-1),
            teacher_logits.log_softmax(-1),
            reduction="batchmean",
            log_target=True,
        )

    def encode_tensor(self, name: str) -> Bytes:
        """Returns a tensor's stored bytes, with its gains folded in."""
        info = self.network.file.tensors[name]
        data = self.network.file.read(info)
        if name not in self.gains:
            return data
        gains = to_numpy(self.gains[name])
        if info.type.block == 1:
            return codec.encode(codec.decode(data, info.type) * gains, info.type)
        coder = codec.codec_for(info.type, info.shape[1])
        integers, grid = coder.unpack(data)
        grid = replace(grid, scales=grid.scales * gains, offsets=grid.offsets * gains)
        return coder.pack(integers, grid)

    def _scale_vector(self, name: str) -> Array:
        return self._frozen[name] * self.gains[name]

    def _run_layer(self, index: int, x: Array) -> Array:
        names = self.network.map_tensor_names(index)
        vectors = {
            short: self._scale_vector(n) for short, n in names.items() if self._frozen[n].ndim == 1
        }

        def matmul(short: str, x: Array, residual: Array | None) -> Array:
            blocks, gains = self._frozen[names[short]], self.gains[names[short]]
            return _ScaledMatmul.apply(x, blocks, gains)  # type: ignore[no-untyped-call]

        return self.network.run_layer(index, x, vectors, matmul)


def tune(
    student: Student, teacher: Model, windows: Windows, work: WorkFolder, progress: Progress
) -> None:
    """Trains the gains, one step per window. Resets them if the held-out loss does not fall."""
    held_out, windows = np.split(windows, [max(1, len(windows) // _HELD_OUT_EVERY)])

    def measure_held_out() -> float:
        with torch.no_grad():
            return float(np.mean([student.loss(window, teacher).item() for window in held_out]))

    optimizer, rates = _create_optimizer(student, _RANDOM_WALK_DISTANCE / math.sqrt(len(windows)))
    # Everything that a step changes, by the name under which it is saved.
    state = {
        f"{name} {key}": values
        for name, gains in student.gains.items()
        for key, values in {"gains": gains.data, **optimizer.state[gains]}.items()
    }
    saved = work.load_or_compute("distill", lambda: {"done": 0, "before": measure_held_out()})
    done, before = int(saved.pop("done")), float(saved.pop("before"))
    while saved:
        name, values = saved.popitem()
        state[name].copy_(torch.from_numpy(values))
    for step in range(done + 1, len(windows) + 1):
        schedule = min(step / _WARMUP_STEPS, 1) * (1 - (step - 1) / len(windows))
        for group, rate in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * schedule
        student.loss(windows[step - 1], teacher).backward()
        optimizer.step()
        optimizer.zero_grad()
        if step % _STEPS_BETWEEN_SAVES == 0:
            arrays = {name: to_numpy(values) for name, values in state.items()}
            work.save("distill", arrays | {"done": step, "before": before})
        progress(step, len(windows))
    if not (after := measure_held_out()) < before:
        log.warning("Distilling did not help (KL %.4f, from %.4f), and is left out.", after, before)
        for gains in student.gains.values():
            gains.data.fill_(1)


def _create_optimizer(student: Student, rate: float) -> tuple[torch.optim.Adam, list[float]]:
    """Returns Adam, and the peak learning rate of each of its parameter groups.

    Its state is created at once, so that a saved state can be copied into it.
    """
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
