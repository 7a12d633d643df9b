"""Lays out SVG charts. Coordinates are percentages of the plot, so one drawing fits any screen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

Values = Sequence[float | None]  # one for each slot
_TICKS = 4
_LABELS = 4


@dataclass(frozen=True)
class ChartSeries:
    """One series as SVG path data: its line or bars, and its dots."""

    name: str
    path: str
    dots: str = ""


@dataclass(frozen=True)
class SvgChart:
    """All that the `chart` macro needs to draw a chart."""

    title: str
    bars: bool
    series: list[ChartSeries]
    ticks: list[tuple[float, str]]  # from the top
    labels: list[tuple[float, str]]  # from the left
    readings: list[str]  # each slot's values in words


def draw(
    title: str,
    slots: Sequence[str],
    values: Mapping[str, Values],
    format_value: Callable[[float], str],
    bars: bool = False,
) -> SvgChart:
    """Lays out a line chart, or stacked bars, with one value of each series for each time slot.

    A line has a gap for a missing value, and a dot for a lone one. The axis shows a slot's name up
    to its first comma.
    """
    columns = [[series[at] or 0 for series in values.values()] or [0] for at in range(len(slots))]
    highest = max(map(sum if bars else max, columns))
    step = round_step(max(highest, _TICKS * bars) / _TICKS)
    count, width = max(math.ceil(highest / step), 1), 100 / len(slots)

    def to_y(value: float) -> float:
        return round(100 - 100 * value / (count * step), 2)

    def draw_bar(at: int, index: int) -> str:
        low, high = (to_y(sum(columns[at][:end])) for end in (index, index + 1))
        return f"M{(at + 0.12) * width:.2f} {low}V{high}h{0.76 * width:.2f}V{low}z"

    def draw_series(index: int, name: str, series: Values) -> ChartSeries:
        if bars:
            return ChartSeries(
                name, "".join(draw_bar(at, index) for at, value in enumerate(series) if value)
            )
        points = (
            v is not None and f"{(at + 0.5) * width:.2f} {to_y(v)}" for at, v in enumerate(series)
        )
        runs = [list(map(str, run)) for there, run in groupby(points, bool) if there]
        dots = "".join(f"M{run[-1]}h0" for run in runs if len(run) == 1 or run is runs[-1])
        return ChartSeries(name, "".join(f"M{'L'.join(run)}" for run in runs), dots)

    def describe_slot(at: int) -> str:
        known = {
            name: value for name, series in values.items() if (value := series[at]) is not None
        }
        words = [f"{name}: {format_value(value)}" for name, value in known.items()]
        return " · ".join([slots[at], *(words or ["No answers"])])

    labelled = range(len(slots) // (2 * _LABELS), len(slots), math.ceil(len(slots) / _LABELS))
    return SvgChart(
        title,
        bars,
        [draw_series(index, *named) for index, named in enumerate(values.items())],
        [(to_y(n * step), format_value(n * step).replace(".0%", "%")) for n in range(count + 1)],
        [(round((at + 0.5) * width, 2), slots[at].partition(",")[0]) for at in labelled],
        [describe_slot(at) for at in range(len(slots))],
    )


def round_step(least: float) -> float:
    """Returns the smallest axis step from `least` up that is 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least or 1))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
