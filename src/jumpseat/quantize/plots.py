"""A sweep's two plots: loss against bits per weight, and activation outliers."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from jumpseat.files import write_atomically
from jumpseat.formats.codecs.grid import Floats
from jumpseat.quantize.sweep_results import PEER, SweepResult

Outliers = Mapping[str, tuple[Floats, Floats]]  # by "blk.LAYER.INPUT": before and after smoothing

_MIN_LOSS, _MIN_KL = 1e-4, 1e-6  # a log scale has no place for zero or less
_INPUTS = {
    "attn_q": "attention",
    "attn_output": "attention's output",
    "ffn_gate": "feed-forward",
    "ffn_down": "feed-forward's output",
}
_STAGES = (("before smoothing", "tab:red"), ("after", "tab:blue"))


def plot_loss(results: Sequence[SweepResult], title: str) -> Figure:
    figure = Figure(figsize=(12, 5.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharex=True)
    _plot(left, results, lambda result: result.loss, _MIN_LOSS)
    _plot(right, results, lambda result: result.score.kl or 0, _MIN_KL)
    _set_log_scale(left, "rise in perplexity", lambda share: f"{100 * share:g}%")
    _set_log_scale(right, "KL divergence, nats", "{:g}".format)
    if any(result.loss < _MIN_LOSS for result in results):
        left.set_title(f"A rise of less than {_MIN_LOSS:.2%} is drawn at that.", fontsize=9)
    right.legend(frameon=False)
    tokens = results[0].score.tokens
    figure.suptitle(f"{title}, against its unquantized self on {tokens:,} tokens", parse_math=False)
    return figure


def plot_outliers(outliers: Outliers, title: str) -> Figure:
    """The top row shows each input's channels in its worst layer. The bottom row shows the largest
    outlier of each layer."""
    figure = Figure(figsize=(13, 6), layout="constrained")
    panels = figure.subplots(2, len(_INPUTS), sharey="row")
    for (above, below), (role, description) in zip(panels.T, _INPUTS.items(), strict=True):
        layers = {int(n.split(".")[1]): pair for n, pair in outliers.items() if n.endswith(role)}
        worst = max(layers, key=lambda layer: _divide_by_median(layers[layer][0]).max())
        for stage, (label, colour) in enumerate(_STAGES):
            above.plot(
                _divide_by_median(layers[worst][stage]), ".", color=colour, markersize=3, alpha=0.7
            )
            peaks = [_divide_by_median(pair[stage]).max() for pair in layers.values()]
            below.plot(list(layers), peaks, ".-", color=colour, label=label)
        above.set(title=f"Into {description}, layer {worst}", xlabel="channel")
        below.set_xlabel("layer")
        below.locator_params("x", integer=True)
        for axes in (above, below):
            _set_log_scale(axes, "", "{:g}".format)
    panels[0, 0].set_ylabel("peak / median peak")
    panels[1, 0].set_ylabel("highest peak / median peak")
    panels[1, 0].legend(frameon=False)
    figure.suptitle(f"{title}: activation outliers per channel", parse_math=False)
    return figure


def save(figure: Figure, path: Path) -> None:
    with write_atomically(path) as partial:
        figure.savefig(partial, format="png", dpi=110)


def _divide_by_median(peaks: Floats) -> Floats:
    return peaks / max(float(np.median(peaks)), 1e-20)


def _plot(
    axes: Axes,
    results: Sequence[SweepResult],
    value: Callable[[SweepResult], float],
    minimum: float,
) -> None:
    def to_point(result: SweepResult) -> tuple[float, float]:
        return result.bits_per_weight, max(value(result), minimum)

    methods = dict.fromkeys(result.method for result in results)
    for method, marker in zip(methods, cycle("os^Dv<>")):
        points = sorted(to_point(result) for result in results if result.method == method)
        style, colour = ("x", "black") if method == PEER else (f"{marker}-", None)
        axes.plot(*np.transpose(points), style, color=colour, label=method, lw=0.7, markersize=5)
    for name in dict.fromkeys(result.type for result in results):
        named = [result for result in results if result.type == name]
        is_peer = named[0].method == PEER
        axes.annotate(
            name,
            max(map(to_point, named), key=lambda place: place[1]),
            (7, -3) if is_peer else (4, 5),
            textcoords="offset points",
            fontsize=8,
            style="italic" if is_peer else "normal",
            parse_math=False,
        )
    axes.set_xlabel("bits per weight, with scales and the head")
    axes.margins(0.1)


def _set_log_scale(axes: Axes, label: str, format_tick: Callable[[float], str]) -> None:
    axes.set(yscale="log", ylabel=label)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=20))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: format_tick(value)))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
