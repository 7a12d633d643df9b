"""CSV files of what the pages show, and of the events themselves. They stream."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from jumpseat.fleet import views
from jumpseat.fleet.csv_export import csv_chunks, csv_of
from jumpseat.fleet.dashboard import periods
from jumpseat.fleet.dashboard.context import Pages, Visit
from jumpseat.fleet.dashboard.review_pages import groups_of, topics_of
from jumpseat.fleet.events.columns import BITS
from jumpseat.fleet.events.lake import Lake
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries import figures
from jumpseat.fleet.review import corrections
from jumpseat.fleet.review.queue import Group

_EVENT_COLUMNS = [
    *("time", "id", "device", "device_group", "hardware", "release", "is_answer", "flagged"),
    *("reasons", "declined", "origin", "relevance", "support", "latency_ms", "question", "answer"),
    *("passage", "file", "section", "page"),
]
_ROWS_AT_ONCE = 8192


def export(visit: Visit) -> Response:
    if not (chunks := _FILES.get(name := visit.part("name"))):
        raise HTTPException(404, "There is no such file.")
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(chunks(visit), headers=headers, media_type="text/csv")


def _events(visit: Visit) -> Iterator[bytes]:
    scope = periods.chosen(visit)[1]
    wanted = pc.field("asked_ms") >= scope.since
    filters = {
        "release": scope.release,
        "device_group": scope.group,
        "device": visit.query("device"),
    }
    for column, value in filters.items():
        wanted &= pc.field(column) == value if value else pc.scalar(True)
    reasons = pa.array(" ".join(figures.reasons_in(bits)) for bits in range(1 << len(BITS)))

    def shown(batch: pa.RecordBatch) -> pa.Table:
        rows = pa.table(batch).filter(wanted)
        time = rows["asked_ms"].cast(pa.timestamp("ms"))
        named = {"time": time, "reasons": reasons.take(rows["reasons"])}
        return pa.table(dict(zip(rows.column_names, rows.columns, strict=True)) | named)

    return csv_chunks(_EVENT_COLUMNS, map(shown, _stored(visit.fleet, scope.since)))


def _stored(fleet: Fleet, since: int) -> Iterator[pa.RecordBatch]:
    """From copies, since a download that stalled in a snapshot would keep wiped files on disk.

    No event moves to another day's files, so each day may come from a snapshot of its own.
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
                yield from pq.ParquetFile(copy).iter_batches(_ROWS_AT_ONCE, use_threads=False)


def _figures(visit: Visit) -> Iterator[bytes]:
    (period, scope), split = periods.chosen(visit), visit.query("split")
    split = "group" if split == "group" else "release"
    found = figures.over_time(visit.site.watcher.engine, scope, period.slots.step, split)
    names = ["answers", "flagged", "declined", "median_ms", "p95_ms"]
    rows = (
        [f"{figures.moment(at):%Y-%m-%d %H:%M}", part, *(getattr(own, name) for name in names)]
        for part, slots in found.items()
        for at, own in slots.items()
    )
    return csv_of(["time", split, *names], rows)


def _groups(groups: list[Group]) -> Iterator[bytes]:
    latest = ["question", "answer", "passage", "section", "page", "release"]
    rows = (
        [
            *(group.times, group.refusals, group.standing.value, " ".join(group.reasons)),
            *(getattr(group.lead, name) for name in latest),
            " | ".join([one.question for one in group.members.values()][1:]),
        ]
        for group in groups
    )
    return csv_of(["flagged", "declined", "standing", "reasons", *latest, "other_wordings"], rows)


def _corrections(visit: Visit) -> Iterator[bytes]:
    with visit.fleet.database.reading() as db:
        return csv_of(["question", "answer"], corrections.pairs(corrections.every(db)).items())


def _devices(visit: Visit) -> Iterator[bytes]:
    def rows() -> Iterator[list[object]]:
        after = ""
        while True:
            with visit.fleet.database.reading() as db:
                found = views.devices_after(db, after, _ROWS_AT_ONCE)
            if not found:
                return
            yield from ([row[name] for name in names] for row in found)
            after = found[-1]["name"]

    names = ["name", "group", "hardware", "version", "seen", "problem", "revoked"]
    return csv_of(names, rows())


_FILES: dict[str, Callable[[Visit], Iterator[bytes]]] = {
    "events": _events,
    "figures": _figures,
    "review": lambda visit: _groups(groups_of(visit.site)),
    "topics": lambda visit: _groups(topics_of(visit.site)),
    "corrections": _corrections,
    "devices": _devices,
}
PAGES: Pages = {"GET /export/{name}.csv": export}
