"""The overview, and releases side by side."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from sqlalchemy import select
from starlette.responses import Response

from jumpseat.fleet import views
from jumpseat.fleet.dashboard import charts, periods
from jumpseat.fleet.dashboard.context import Pages, Visit
from jumpseat.fleet.dashboard.rendering import duration, number, percent
from jumpseat.fleet.queries import figures, sql
from jumpseat.fleet.queries.figures import Figures
from jumpseat.fleet.rollouts.control import State
from jumpseat.fleet.storage import tables

_MOST_SERIES = 6
_SIDE_BY_SIDE = 4
_SPLITS = ("release", "group")


def overview(visit: Visit) -> Response:
    engine, (period, scope) = visit.site.watcher.engine, periods.chosen(visit)
    split = visit.query("split") if visit.query("split") in _SPLITS else ""
    parts = {by: _busiest_first(figures.split_by(engine, scope, by)) for by in _SPLITS}
    timed = figures.over_time(engine, scope, period.slots.step, split)
    drawn = {part: timed[part] for part in [*parts[split]][:_MOST_SERIES]} if split else timed
    populations = engine.rows(sql.POPULATIONS)
    with visit.fleet.database.reading() as db:
        halted = db.execute(select(tables.rollouts).filter_by(state=State.HALTED)).all()
    return visit.show(
        "overview",
        period=period,
        periods=periods.NAMES,
        choices={
            by: sorted({row[column] for row in populations} - {""})
            for by, column in zip(_SPLITS, ("release", "device_group"), strict=True)
        },
        total=figures.total(engine, scope),
        parts=parts,
        charts=_charts(period, drawn, split),
        undrawn=len(timed) - len(drawn),
        halted=halted,
    )


def releases(visit: Visit) -> Response:
    engine, (period, scope) = visit.site.watcher.engine, periods.chosen(visit)
    with visit.fleet.database.reading() as db:
        listed = views.published(db)[::-1]
    return visit.show(
        "releases",
        period=period,
        periods=periods.NAMES,
        choices={"group": sorted({r["device_group"] for r in engine.rows(sql.POPULATIONS)} - {""})},
        page=visit.paged(len(listed), _SIDE_BY_SIDE, lambda offset: listed[offset:]),
        before={new["version"]: old["version"] for new, old in pairwise(listed)},
        figures=figures.split_by(engine, scope, "release"),
        blank=Figures(),
    )


def _busiest_first(parts: dict[str, Figures]) -> dict[str, Figures]:
    return dict(sorted(parts.items(), key=lambda part: -part[1].answers))


def _charts(
    period: periods.Period, timed: Mapping[str, Mapping[int, Figures]], split: str
) -> list[charts.Chart]:
    def values(name: str, of: Callable[[Figures], float | None]) -> dict[str, charts.Values]:
        return {
            (part or f"No {split}") if split else name: [
                of(slots[at]) if at in slots else None for at in period.slots
            ]
            for part, slots in sorted(timed.items())
        }

    labels = [period.label(slot) for slot in period.slots]
    latencies = values("Median", lambda f: f.median_ms)
    if not split:
        latencies |= values("95th percentile", lambda f: f.p95_ms)
    return [
        charts.draw("Answers", labels, values("Answers", lambda f: f.answers), number, bars=True),
        charts.draw("Flagged share", labels, values("Flagged", lambda f: f.flagged_share), percent),
        charts.draw(
            "Declined share", labels, values("Declined", lambda f: f.declined_share), percent
        ),
        charts.draw("Median latency" if split else "Latency", labels, latencies, duration),
    ]


PAGES: Pages = {"GET /": overview, "GET /releases": releases}
