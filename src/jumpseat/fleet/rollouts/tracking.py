"""Records devices' status reports, and reconciles their executions with what they really run."""

import time

from sqlalchemy import Connection, bindparam, select

from jumpseat.fleet.rollouts import control
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.tables import devices, executions, history, releases
from jumpseat.protocol.jobs import JobStatus

DEVICE_EXECUTIONS = (  # of the device `name`
    select(executions, tables.rollouts.c.version)
    .join_from(executions, tables.rollouts)
    .where(executions.c.device == bindparam("name"))
)
_WITH_RELEASES = DEVICE_EXECUTIONS.join(releases).add_columns(releases.c.digest, releases.c.order)
_LATEST_EXECUTION = (
    _WITH_RELEASES.where(executions.c.status != control.WAITING)
    .order_by(executions.c.rollout.desc())
    .limit(1)
)
_SELECT_DEVICE = select(devices).where(devices.c.name == bindparam("name"))
_UPDATE_DEVICE = devices.update().where(devices.c.name == bindparam("device_name"))
_INSERT_HISTORY = history.insert()


def is_enrolled(db: Connection, device: str) -> bool:
    row = db.execute(_SELECT_DEVICE, {"name": device}).first()
    return bool(row and row.token)


def record_contact(db: Connection, device: str, problem: str | None) -> None:
    db.execute(_UPDATE_DEVICE, {"device_name": device, "seen": time.time(), "problem": problem})


def record_version(db: Connection, device: str, version: str | None, since: float | None) -> bool:
    """Stores the version that a device runs, and returns whether it changed."""
    old = db.execute(_SELECT_DEVICE, {"name": device}).one()
    if old.version == version:
        return False
    # A stick may have brought its first release.
    product = old.product or db.scalar(select(releases.c.product).filter_by(version=version))
    db.execute(_UPDATE_DEVICE, {"device_name": device, "version": version, "product": product})
    row = {"device": device, "version": version, "since": since, "reported": time.time()}
    db.execute(_INSERT_HISTORY, row)
    return True


def record_rollbacks(db: Connection, device: str, failed: dict[str, str]) -> None:
    """Fails the executions whose release was installed, but later did not start.

    `failed` holds the device's reasons, by release digest.
    """
    undone = (executions.c.status == JobStatus.SUCCEEDED) & releases.c.digest.in_(failed)
    for row in db.execute(_WITH_RELEASES.where(undone), {"name": device}).all():
        control.update_execution(db, row, JobStatus.FAILED, {"reason": failed[row.digest]})


def requeue_if_restored(db: Connection, device: str, version: str | None) -> None:
    """Queues a device's latest job again, if it succeeded but the device now runs an older release.

    That happens when a device is restored from an earlier image.
    """
    latest = db.execute(_LATEST_EXECUTION, {"name": device}).first()
    if latest and latest.status == JobStatus.SUCCEEDED and latest.version != version:
        order = db.scalar(select(releases.c.order).where(releases.c.version == version))
        if (order or 0) < latest.order:
            control.update_execution(db, latest, JobStatus.QUEUED, {})
