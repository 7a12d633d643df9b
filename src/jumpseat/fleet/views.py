"""What operators see, as plain data for the commands and the routes."""

from datetime import UTC, datetime

from sqlalchemy import Connection, func, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.tables import (
    AnyRow,
    Query,
    devices,
    executions,
    history,
    records,
    releases,
)
from jumpseat.protocol.stored import Json

_TIMES = {"published", "seen", "since", "reported", "time", "updated"}


def overview(db: Connection) -> Json:
    every = db.execute(select(tables.rollouts).order_by("id")).all()
    return {
        "devices": db.scalar(select(func.count()).where(devices.c.token.is_not(None))),
        "releases": published(db),
        "rollouts": [_rollout(db, row) for row in every],
    }


def published(db: Connection) -> list[Json]:
    """The earliest first."""
    enrolled = select(devices.c.version, func.count()).where(devices.c.token.is_not(None))
    running = dict(db.execute(enrolled.group_by("version")).all())
    names = "version", "digest", "bundle_digest", "application", "published", "by", "validations"
    listed = _rows(db, select(*releases.c[*names]).order_by(releases.c.published))
    return [row | {"devices": running.get(row["version"], 0)} for row in listed]


def rollout(db: Connection, number: int) -> Json:
    return _rollout(db, db.execute(select(tables.rollouts).filter_by(id=number)).one())


def all_devices(db: Connection) -> list[Json]:
    return _rows(db, _devices().order_by(devices.c.name))


def devices_after(db: Connection, name: str, count: int) -> list[Json]:
    return _rows(db, _devices().where(devices.c.name > name).order_by(devices.c.name).limit(count))


def device(db: Connection, name: str) -> Json:
    found = _rows(db, _devices().where(devices.c.name == name))
    if not found:
        raise JumpseatError(f"The fleet has no device {name!r}.")
    ran = select(*history.c["version", "since", "reported"]).filter_by(device=name)
    jobs = select(*executions.c["rollout", "status", "details", "updated"]).filter_by(device=name)
    return found[0] | {
        "history": _rows(db, ran.order_by(history.c.id)),
        "jobs": _rows(db, jobs.order_by(executions.c.rollout)),
    }


def log(db: Connection) -> list[Json]:
    columns = records.c["time", "by", "action", "subject", "details"]
    return _rows(db, select(*columns).order_by(records.c.id))


def _devices() -> Query:
    columns = devices.c["name", "group", "hardware", "version", "problem", "seen"]
    return select(*columns, devices.c.token.is_(None).label("revoked"))


def _rollout(db: Connection, row: AnyRow) -> Json:
    counts = control.counts(db, row.id)
    over = not counts.keys() & {control.WAITING, *control.OPEN}
    names = "id", "version", "groups", "hardware", "stages", "halt_percent", "soak_minutes"
    return {name: getattr(row, name) for name in names} | {
        "state": "finished" if over and counts and row.state == "running" else row.state,
        "reason": row.reason if row.state == control.State.HALTED else None,
        "stage": row.stage + 1,
        "devices": {status.lower(): count for status, count in counts.items()},
    }


def _rows(db: Connection, query: Query) -> list[Json]:
    return [
        {name: _iso(value) if name in _TIMES else value for name, value in row.items()}
        for row in db.execute(query).mappings()
    ]


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC).isoformat()
