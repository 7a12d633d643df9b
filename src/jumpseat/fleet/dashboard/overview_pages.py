"""The overview page, and the page that compares releases."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from sqlalchemy import bindparam, desc, func, select
from starlette.responses import Response

from jumpseat.fleet import views
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard import charts, periods
from jumpseat.fleet.dashboard.context import PageContext, PageRoutes
from jumpseat.fleet.dashboard.rendering import format_duration, format_number, format_percent
from jumpseat.fleet.events.tables import dead_letters
from jumpseat.fleet.queries import metrics, sql
from jumpseat.fleet.queries.metrics import AnswerMetrics
from jumpseat.fleet.rollouts.control import RolloutState, is_replaced
from jumpseat.fleet.storage import tables

_MAX_SERIES = 6
_RELEASES_PER_PAGE = 4
_SPLITS = ("release", "group")
_REJECTED = (
    select(dead_letters.c.reason, func.count().label("events"))
    .where(dead_letters.c.received_ms >= bindparam("since"))
    .group_by(dead_letters.c.reason)
    .order_by(desc("events"), dead_letters.c.reason)
)


def overview_page(ctx: PageContext) -> Response:
    engine, (period, scope) = ctx.site.refresher.engine, periods.read_filters(ctx)
    split = ctx.query("split") if ctx.query("split") in _SPLITS else ""
    parts = {by: _sort_by_answers(metrics.query_by(engine, scope, by)) for by in _SPLITS}
    timed = metrics.query_over_time(engine, scope, period.slots.step, split)
    drawn = {part: timed[part] for part in [*parts[split]][:_MAX_SERIES]} if split else timed
    cohorts = engine.fetch_rows(sql.COHORTS)
    with ctx.fleet.database.reading() as db:
        halted = db.execute(select(tables.rollouts).filter_by(state=RolloutState.HALTED)).all()
        halted = [rollout for rollout in halted if not is_replaced(db, rollout)]
        rejected = db.execute(_REJECTED, {"since": scope.since}).all()
    return ctx.render(
        "overview",
        period=period,
        periods=periods.NAMES,
        choices={
            by: sorted({row[column] for row in cohorts} - {""})
            for by, column in zip(_SPLITS, ("release", "device_group"), strict=True)
        },
        total=metrics.query_total(engine, scope),
        parts=parts,
        charts=_draw_charts(period, drawn, split),
        undrawn=len(timed) - len(drawn),
        halted=halted,
        rejected=rejected,
    )


def releases_page(ctx: PageContext) -> Response:
    engine, (period, scope) = ctx.site.refresher.engine, periods.read_filters(ctx)
    with ctx.fleet.database.reading() as db:
        releases = views.published(db, scope.group)
    listed = [row for row in releases[::-1] if row["product"] == ctx.product]
    return ctx.render(
        "releases",
        period=period,
        periods=periods.NAMES,
        choices={
            "group": sorted({r["device_group"] for r in engine.fetch_rows(sql.COHORTS)} - {""})
        },
        page=ctx.paginate(len(listed), _RELEASES_PER_PAGE, lambda offset: listed[offset:]),
        before={new["version"]: old["version"] for new, old in pairwise(listed)},
        by_release=metrics.query_by(engine, scope, "release"),
        blank=AnswerMetrics(),
    )


def _sort_by_answers(parts: dict[str, AnswerMetrics]) -> dict[str, AnswerMetrics]:
    return dict(sorted(parts.items(), key=lambda part: -part[1].answers))


def _draw_charts(
    period: periods.Period, timed: Mapping[str, Mapping[int, AnswerMetrics]], split: str
) -> list[charts.SvgChart]:
    def values(name: str, of: Callable[[AnswerMetrics], float | None]) -> dict[str, charts.Values]:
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
        charts.draw(
            "Answers", labels, values("Answers", lambda f: f.answers), format_number, bars=True
        ),
        charts.draw(
            "Flagged share", labels, values("Flagged", lambda f: f.flagged_share), format_percent
        ),
        charts.draw(
            "Declined share", labels, values("Declined", lambda f: f.declined_share), format_percent
        ),
        charts.draw("Median latency" if split else "Latency", labels, latencies, format_duration),
    ]


PAGES: PageRoutes = {
    "GET /": (Role.VIEWER, overview_page),
    "GET /releases": (Role.VIEWER, releases_page),
}
