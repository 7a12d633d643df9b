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

from jumpseat.engine.lower import LowerLayers
from jumpseat.errors import JumpseatError
from jumpseat.files import replacing
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.adapter import Update
from jumpseat.progress import Progress
from jumpseat.studio.tuning.collate import Lesson
from jumpseat.studio.tuning.lora_model import Upper

FRESH_RATE, FURTHER_RATE = 8e-4, 2e-4  # for a new adapter, and for one that has the skill
_WARM_UP = 8  # steps
_LONGEST_WAIT = timedelta(days=7)  # of the others, while the first process writes examples
_SECONDS_BETWEEN_CHECKPOINTS = 20


@dataclass(frozen=True)
class Trained:
    updates: dict[str, Update]
    losses: list[float]  # of each step


def processes() -> PartialState:
    """Those that `accelerate launch` started, or this one alone."""
    return PartialState(cpu=not torch.cuda.is_available(), timeout=_LONGEST_WAIT)


def train(
    model: Path,
    start: Mapping[str, Update],
    steps: Sequence[Sequence[Lesson]],
    checkpoint: Path,
    seed: int,
    threads: int,
    progress: Progress,
    must_stop: Callable[[], bool] = lambda: False,
) -> Trained:
    """Takes at least one step. Every process calls it, and takes its share of each step."""
    group = processes()
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    upper = Upper(GgufFile(model), start, group.device)
    lower = LowerLayers(model, upper.first, threads)
    learned = {name: value for name, value in upper.named_parameters() if value.requires_grad}
    optimizer = torch.optim.AdamW(learned.values(), betas=(0.9, 0.98), weight_decay=0)
    losses: list[float] = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=group.device)
        upper.load_state_dict(saved["learned"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        losses = saved["losses"]

    saved_at, ended = time.monotonic(), len(losses) >= len(steps)
    while not ended:
        batch, done = steps[len(losses)], len(losses)
        share = batch[group.process_index :: group.num_processes]
        optimizer.zero_grad()
        loss = _loss(upper, lower, share, group.device) / sum(sum(one.weights) for one in batch)
        if share:
            loss.backward()  # type: ignore[no-untyped-call]
        for value in learned.values():
            value.grad = reduce(value.grad if share else torch.zeros_like(value), "sum")
        total, stops = reduce(loss.new_tensor([loss.item(), must_stop()]), "sum").tolist()
        if not torch.nn.utils.clip_grad_norm_(learned.values(), 1.0).isfinite():
            raise JumpseatError(f"Training overflowed at step {done + 1}. Try another --seed.")
        rate = FURTHER_RATE if start else FRESH_RATE
        optimizer.param_groups[0]["lr"] = rate * _schedule(done, len(steps))
        optimizer.step()
        losses.append(total)
        progress(len(losses), len(steps))

        ended = bool(stops) or len(losses) == len(steps)
        due = ended or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS
        if due and group.is_main_process:
            with replacing(checkpoint) as partial:
                state = {"learned": learned, "optimizer": optimizer.state_dict(), "losses": losses}
                torch.save(state, partial)
            saved_at = time.monotonic()
    return Trained(upper.updates(), losses)


def _schedule(step: int, steps: int) -> float:
    """Up, level, and down over the second half."""
    return min((step + 1) / _WARM_UP, 1.0, 2 * (steps - step) / steps)


def _loss(
    upper: Upper, lower: LowerLayers, lessons: Sequence[Lesson], device: torch.device
) -> torch.Tensor:
    if not lessons:
        return torch.zeros((), device=device)
    states, targets, weights = (
        pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)
        for rows in (
            [lower.states(one.ids[:-1]) for one in lessons],
            [one.ids[1:] for one in lessons],
            [one.weights[1:] for one in lessons],
        )
    )
    wanted = weights > 0
    return cross_entropy(upper(states, wanted), targets[wanted], reduction="none") @ weights[wanted]
