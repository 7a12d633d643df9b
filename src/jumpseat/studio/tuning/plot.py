"""Plots the loss of a training run as a PNG file."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from jumpseat.files import write_atomically

_SMOOTHING = 10  # steps


def write_loss_plot(path: Path, losses: Sequence[float]) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes, steps = figure.subplots(), range(1, len(losses) + 1)
    means = [fmean(losses[max(0, step - _SMOOTHING) : step]) for step in steps]
    axes.plot(steps, losses, ".", color="0.7", label="each step")
    axes.plot(steps, means, label=f"mean of the last {_SMOOTHING}")
    axes.set(xlabel="step", ylabel="loss, nats a token", ylim=(0, None))
    axes.locator_params("x", integer=True, min_n_ticks=1)
    axes.legend(frameon=False)
    with write_atomically(path) as partial:
        figure.savefig(partial, format="png", dpi=120)
