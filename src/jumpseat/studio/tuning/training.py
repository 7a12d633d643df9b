"""The training loop, on one process or several, with a checkpoint to resume from."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from jumpseat.engine.lower_layers import LowerLayers
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.plan.adapter import LoraUpdate
from jumpseat.progress import Progress
from jumpseat.studio.tuning.collate import EncodedExample
from jumpseat.studio.tuning.lora_model import LoraModel

_SCRATCH_LR, _CONTINUED_LR = 8e-4, 2e-4  # for a new adapter, and for one already trained
_WARMUP_STEPS = 8
_GROUP_TIMEOUT = timedelta(days=7)  # the others wait while the main process writes examples
_SECONDS_BETWEEN_CHECKPOINTS = 20


@dataclass(frozen=True)
class TrainingResult:
    """The trained LoRA factors, by matrix name, and the loss curve."""

    updates: dict[str, LoraUpdate]
    losses: list[float]  # of each step


def get_process_group() -> PartialState:
    """Returns the processes that `accelerate launch` started, or this one alone."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=_GROUP_TIMEOUT)


def train(
    model: Path,
    initial: Mapping[str, LoraUpdate],
    steps: Sequence[Sequence[EncodedExample]],
    checkpoint: Path,
    seed: int,
    threads: int,
    progress: Progress,
    must_stop: Callable[[], bool] = lambda: False,
) -> TrainingResult:
    """Trains the adapter on `steps`, one batch each, resuming from `checkpoint` if it exists.

    Every process calls it, and takes its shard of each batch. It takes at least one step, whatever
    `must_stop` says.
    """
    group = get_process_group()
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    lora_model = LoraModel(GgufFile(model), initial, group.device)
    lower = LowerLayers(model, lora_model.first_layer, threads)
    learned = {name: value for name, value in lora_model.named_parameters() if value.requires_grad}
    optimizer = torch.optim.AdamW(learned.values(), betas=(0.9, 0.98), weight_decay=0)
    losses: list[float] = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=group.device)
        lora_model.load_state_dict(saved["learned"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        losses = saved["losses"]

    saved_at, ended = time.monotonic(), len(losses) >= len(steps)
    while not ended:
        batch, done = steps[len(losses)], len(losses)
        shard = batch[group.process_index :: group.num_processes]
        optimizer.zero_grad()
        loss = _compute_loss(lora_model, lower, shard, group.device) / sum(
            sum(one.weights) for one in batch
        )
        if shard:
            loss.backward()  # type: ignore[no-untyped-call]
        for value in learned.values():
            value.grad = reduce(value.grad if shard else torch.zeros_like(value), "sum")
        total, stops = reduce(loss.new_tensor([loss.item(), must_stop()]), "sum").tolist()
        if not torch.nn.utils.clip_grad_norm_(learned.values(), 1.0).isfinite():
            raise JumpseatError(f"Training overflowed at step {done + 1}. Try another --seed.")
        rate = _CONTINUED_LR if initial else _SCRATCH_LR
        optimizer.param_groups[0]["lr"] = rate * _compute_lr_scale(done, len(steps))
        optimizer.step()
        losses.append(total)
        progress(len(losses), len(steps))

        ended = bool(stops) or len(losses) == len(steps)
        due = ended or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
        if due and group.is_main_process:
            with write_atomically(checkpoint) as partial:
                state = {"learned": learned, "optimizer": optimizer.state_dict(), "losses": losses}
                torch.save(state, partial)
            saved_at = time.monotonic()
    return TrainingResult(lora_model.export_updates(), losses)


def _compute_lr_scale(step: int, steps: int) -> float:
    """The learning rate's schedule: warm-up, constant, and linear decay over the second half."""
    return min((step + 1) / _WARMUP_STEPS, 1.0, 2 * (steps - step) / steps)


def _compute_loss(
    lora_model: LoraModel,
    lower: LowerLayers,
    examples: Sequence[EncodedExample],
    device: torch.device,
) -> torch.Tensor:
    if not examples:
        return torch.zeros((), device=device)
    states, targets, weights = (
        pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)
        for rows in (
            [lower.hidden_states(one.ids[:-1]) for one in examples],
            [one.ids[1:] for one in examples],
            [one.weights[1:] for one in examples],
        )
    )
    mask = weights > 0
    return cross_entropy(lora_model(states, mask), targets[mask], reduction="none") @ weights[mask]
