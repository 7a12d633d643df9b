"""Streamed CSV downloads of what the pages show, and of the events themselves."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from jumpseat.fleet import views
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.csv_export import rows_to_csv, tables_to_csv
from jumpseat.fleet.dashboard import periods
from jumpseat.fleet.dashboard.context import PageContext, PageRoutes
from jumpseat.fleet.dashboard.review_pages import filter_groups
from jumpseat.fleet.dashboard.rollout_pages import read_device_search
from jumpseat.fleet.events.columns import REASON_BITS
from jumpseat.fleet.events.lake import Lake
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries import metrics
from jumpseat.fleet.review import corrections
from jumpseat.fleet.review.queue import QuestionGroup

_EVENT_COLUMNS = [
    *("time", "id", "device", "device_group", "hardware", "release", "is_answer", "flagged"),
    *("reasons", "declined", "origin", "relevance", "support", "latency_ms", "question", "answer"),
    *("passage", "file", "section", "page"),
]
_BATCH_ROWS = 8192


def export_csv(ctx: PageContext) -> Response:
    if not (chunks := _EXPORTERS.get(name := ctx.path_param("name"))):
        raise HTTPException(404, "There is no such file.")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(chunks(ctx), headers=headers, media_type="text/csv")


def _export_events(ctx: PageContext) -> Iterator[bytes]:
    scope = periods.read_filters(ctx)[1]
    wanted = pc.field("asked_ms") >= scope.since
    filters = {
        "release": scope.release,
        "device_group": scope.group,
        "device": ctx.query("device"),
    }
    for column, value in filters.items():
        wanted &= pc.field(column) == value if value else pc.scalar(True)
    reasons = pa.array(
        " ".join(metrics.decode_reasons(bits)) for bits in range(1 << len(REASON_BITS))
    )

    def to_csv_columns(batch: pa.RecordBatch) -> pa.Table:
        rows = pa.table(batch).filter(wanted)
        time = rows["asked_ms"].cast(pa.timestamp("ms"))
        named = {"time": time, "reasons": reasons.take(rows["reasons"])}
        return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | named)

    return tables_to_csv(
        _EVENT_COLUMNS, map(to_csv_columns, _read_event_batches(ctx.fleet, scope.since))
    )


def _read_event_batches(fleet: Fleet, since: int) -> Iterator[pa.RecordBatch]:
    """Yields the events of the files that reach past `since`, a day at a time.

    It reads temporary copies, since a download that stalled inside a snapshot would keep wiped
    files on disk. No event moves to another day's files, so each day may come from its own
    snapshot.
    """
    with Lake(fleet).snapshot() as snapshot:
        days = sorted({file.day for file in snapshot.files if file.last_ms >= since})
    for day in days:
        with ExitStack() as stack:
            with Lake(fleet).snapshot() as snapshot:
                files = [f for f in snapshot.files if f.day == day and f.last_ms >= since]
                copies = [stack.enter_context(TemporaryFile(dir=fleet.folder)) for _ in files]
                for file, copy in zip(sorted(files, key=lambda f: f.first_ms), copies, strict=True):
                    fleet.store.get(file.name, copy)
            for copy in copies:
                yield from pq.ParquetFile(copy).iter_batches(_BATCH_ROWS, use_threads=False)


def _export_metrics(ctx: PageContext) -> Iterator[bytes]:
    (period, scope), split = periods.read_filters(ctx), ctx.query("split")
    split = "group" if split == "group" else "release"
    found = metrics.query_over_time(ctx.site.refresher.engine, scope, period.slots.step, split)
    names = ["answers", "flagged", "declined", "median_ms", "p95_ms"]
    rows = (
        [
            f"{metrics.to_datetime(at):%Y-%m-%d %H:%M}",
            part,
            *(getattr(values, name) for name in names),
        ]
        for part, slots in found.items()
        for at, values in slots.items()
    )
    return rows_to_csv(["time", split, *names], rows)


def _export_groups(groups: list[QuestionGroup]) -> Iterator[bytes]:
    latest = ["question", "answer", "passage", "section", "page", "release"]
    rows = (
        [
            *(group.times, group.refusals, group.status.value, " ".join(group.reasons)),
            *(getattr(group.lead, name) for name in latest),
            " | ".join([one.question for one in group.members.values()][1:]),
        ]
        for group in groups
    )
    return rows_to_csv(
        ["flagged", "declined", "standing", "reasons", *latest, "other_wordings"], rows
    )


def _export_corrections(ctx: PageContext) -> Iterator[bytes]:
    with ctx.fleet.database.reading() as db:
        return rows_to_csv(
            ["question", "answer"],
            corrections.to_pairs(corrections.list_all(db, ctx.product)).items(),
        )


def _export_devices(ctx: PageContext) -> Iterator[bytes]:
    def rows() -> Iterator[list[object]]:
        after = ""
        while True:
            with ctx.fleet.database.reading() as db:
                found = views.devices_after(db, search, after, _BATCH_ROWS)
            if not found:
                return
            yield from ([row[name] for name in names] for row in found)
            after = found[-1]["name"]

    names = ["name", "group", "hardware", "version", "seen", "problem", "revoked", "product"]
    search = read_device_search(ctx)
    names += ["reason"] * ("reason" in search.selected_columns)
    return rows_to_csv(names, rows())


_EXPORTERS: dict[str, Callable[[PageContext], Iterator[bytes]]] = {
    "events": _export_events,
    "figures": _export_metrics,
    "review": lambda ctx: _export_groups(filter_groups(ctx, ctx.queue.list_groups())),
    "topics": lambda ctx: _export_groups(ctx.queue.list_topics()),
    "corrections": _export_corrections,
    "devices": _export_devices,
}
PAGES: PageRoutes = {"GET /export/{name}.csv": (Role.VIEWER, export_csv)}
