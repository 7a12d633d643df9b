"""Draws an engine report as a bar chart, in the terminal or as an image."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from jumpseat.bench.engine.measure import OURS, EngineReport
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.files import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BAR_WIDTH = 36


def as_text(report: EngineReport) -> str:
    labels, ours = label_engines(report.tokens_per_second), report.tokens_per_second[OURS]
    width = max(map(len, labels.values()))
    lines = [
        f"{report.kernels} kernels, {report.threads} threads. The file is "
        f"{report.file_bytes / 2**20:.0f} MiB, "
        f"and its weights take {report.resident_bytes / 2**20:.0f} MiB."
    ]
    for case in ours:
        lines.append(f"\n{case}, tokens a second")
        longest = max(speeds[case] for speeds in report.tokens_per_second.values())
        for engine, speeds in report.tokens_per_second.items():
            bar = "#" * round(_BAR_WIDTH * speeds[case] / longest)
            ratio = "" if engine == OURS else f"  ({OURS}: {ours[case] / speeds[case]:.2f}x)"
            lines.append(
                f"  {labels[engine]:{width}} {bar:{_BAR_WIDTH}} {speeds[case]:7.1f}{ratio}"
            )
    limits, shares = report.limits, report.shares
    lines += [
        f"\nDecode uses {shares['memory']:.0%} of the {limits['memory_gb_per_second']} GB/s "
        "that this machine reads.",
        f"Prefill uses {shares['int8']:.0%} of its {limits['int8_gmac_per_second']} int8 GMAC/s.",
        f"Checking 4 draft tokens takes {report.check_4_in_decode_steps} decode steps.",
        *(f"{label} is {engine}" for engine, label in labels.items() if label != engine),
    ]
    return "\n".join(lines)


def check_target(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise JumpseatError(f"A chart is a .png, .svg or .pdf file, and {path} is none of them.")
    with require_extras("studio"):
        import matplotlib  # noqa: F401


def draw(report: EngineReport, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes, labels = figure.subplots(), label_engines(report.tokens_per_second)
    cases, width = list(report.tokens_per_second[OURS]), 0.8 / len(labels)
    for index, (engine, speeds) in enumerate(report.tokens_per_second.items()):
        places = [place - 0.4 + (index + 0.5) * width for place in range(len(cases))]
        bars = axes.bar(places, list(speeds.values()), width, label=labels[engine])
        axes.bar_label(bars, fmt="%.0f", fontsize=8)
    axes.set_xticks(range(len(cases)), [case.replace("_", " ") for case in cases])
    axes.set_ylabel("tokens a second")
    axes.set_title(f"{title}, {report.kernels}, {report.threads} threads", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    save(figure, path)


def save(figure: "Figure", path: Path) -> None:
    with write_atomically(path) as partial:
        figure.savefig(partial, format=path.suffix[1:].lower(), dpi=110)


def label_engines(engines: Iterable[str]) -> dict[str, str]:
    """Gives each engine a short label, since a peer's path may not fit beside a bar."""
    return {
        name: name if len(name) <= 24 else f"peer {index}" for index, name in enumerate(engines)
    }
