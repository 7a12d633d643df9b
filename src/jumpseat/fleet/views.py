"""Read-only views of the fleet's state, as JSON for the commands, the API and the dashboard."""

from datetime import UTC, datetime

from sqlalchemy import Connection, func, or_, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.tables import (
    AnyRow,
    Query,
    audit_log,
    devices,
    executions,
    history,
    releases,
)
from jumpseat.protocol.stored import Json

_TIME_COLUMNS = {"published", "seen", "since", "reported", "time", "updated"}


def overview(db: Connection) -> Json:
    """The number of enrolled devices, with every release and rollout."""
    rollouts = db.execute(select(tables.rollouts).order_by("id")).all()
    return {
        "devices": db.scalar(select(func.count()).where(devices.c.token.is_not(None))),
        "releases": published(db),
        "rollouts": [_describe_rollout(db, row) for row in rollouts],
    }


def published(db: Connection, group: str = "") -> list[Json]:
    """Every release, the earliest first, with how many devices, or a group's, run it."""
    enrolled = select(devices.c.version, func.count()).where(devices.c.token.is_not(None))
    enrolled = enrolled.where(devices.c.group == group) if group else enrolled
    running = dict(db.execute(enrolled.group_by("version")).all())
    names = "version", "digest", "bundle_digest", "application", "published", "by", "validations"
    columns = releases.c[*names, "product"]
    listed = _fetch_rows(db, select(*columns).order_by(releases.c.published))
    return [row | {"devices": running.get(row["version"], 0)} for row in listed]


def rollout(db: Connection, number: int) -> Json:
    return _describe_rollout(db, db.execute(select(tables.rollouts).filter_by(id=number)).one())


def all_devices(db: Connection) -> list[Json]:
    return _fetch_rows(db, _select_devices().order_by(devices.c.name))


def search_devices(words: str = "", failed_in: int | None = None) -> Query:
    """Selects devices by name. With `failed_in`, only that rollout's failures, with their reasons.

    `words` may be any part of a label, but only the whole of a version.
    """
    query = _select_devices().order_by(devices.c.name)
    if words:
        labels = devices.c["name", "group", "hardware", "product"]
        found = (column.icontains(words, autoescape=True) for column in labels)
        query = query.where(or_(*found, func.lower(devices.c.version) == words.lower()))
    if failed_in:
        reason = executions.c.details["reason"].as_string().label("reason")
        query = query.join(executions).add_columns(reason)
        query = query.where(
            executions.c.rollout == failed_in, executions.c.status.in_(control.FAILED_STATUSES)
        )
    return query


def devices_after(db: Connection, search: Query, name: str, count: int) -> list[Json]:
    """Up to `count` devices whose names sort after `name`, for keyset pagination."""
    return _fetch_rows(db, search.where(devices.c.name > name).limit(count))


def failures(db: Connection, number: int | None) -> list[Json]:
    """The devices on which a rollout, by default the latest, has failed."""
    return _fetch_rows(db, search_devices(failed_in=control.find_rollout(db, number).id))


def device(db: Connection, name: str) -> Json:
    """One device, with its version history and its jobs."""
    found = _fetch_rows(db, _select_devices().where(devices.c.name == name))
    if not found:
        raise JumpseatError(f"The fleet has no device {name!r}.")
    versions = select(*history.c["version", "since", "reported"]).filter_by(device=name)
    jobs = select(*executions.c["rollout", "status", "details", "updated"]).filter_by(device=name)
    return found[0] | {
        "history": _fetch_rows(db, versions.order_by(history.c.id)),
        "jobs": _fetch_rows(db, jobs.order_by(executions.c.rollout)),
    }


def log(db: Connection) -> list[Json]:
    """The audit log, the earliest entry first."""
    columns = audit_log.c["time", "by", "action", "subject", "details"]
    return _fetch_rows(db, select(*columns).order_by(audit_log.c.id))


def _select_devices() -> Query:
    columns = devices.c["name", "group", "hardware", "version", "problem", "seen", "product"]
    return select(*columns, devices.c.token.is_(None).label("revoked"))


def _describe_rollout(db: Connection, row: AnyRow) -> Json:
    counts = control.count_statuses(db, row.id)
    all_ended = not counts.keys() & {control.WAITING, *control.OPEN_STATUSES}
    names = "id", "version", "groups", "hardware", "stages", "halt_percent", "soak_minutes"
    state = "finished" if all_ended and counts and row.state == "running" else row.state
    if all_ended and row.state != control.RolloutState.CANCELED and control.is_replaced(db, row):
        state = "replaced"
    return {name: getattr(row, name) for name in names} | {
        "state": state,
        "reason": row.reason if row.state == control.RolloutState.HALTED else None,
        "stage": row.stage + 1,
        "product": db.scalar(select(releases.c.product).filter_by(version=row.version)),
        "devices": {status.lower(): count for status, count in counts.items()},
    }


def _fetch_rows(db: Connection, query: Query) -> list[Json]:
    return [
        {name: _to_iso(value) if name in _TIME_COLUMNS else value for name, value in row.items()}
        for row in db.execute(query).mappings()
    ]


def _to_iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC).isoformat()
