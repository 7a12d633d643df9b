"""The state machine of rollouts and their executions, of which each targeted device has one.

A rollout cancels at once what earlier ones still had for its devices. So a device has at most one
open execution.
"""

import time
from dataclasses import asdict
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select, true

from jumpseat.errors import JumpseatError
from jumpseat.fleet import products, staleness
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.rollouts import plans
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import AnyRow, audit_log, devices, executions, releases, rollouts
from jumpseat.protocol import jobs
from jumpseat.protocol.jobs import JobStatus
from jumpseat.protocol.stored import Json

WAITING = "WAITING"  # its stage has not opened; devices never see this status
SUPERSEDED = "SUPERSEDED"  # the device has a later release; it sees this as REJECTED
OPEN_STATUSES = (JobStatus.QUEUED, JobStatus.IN_PROGRESS)
FAILED_STATUSES = (JobStatus.FAILED, JobStatus.REJECTED)
_SYSTEM_ACTOR = "the fleet"

_SELECT_ROLLOUT = select(rollouts).where(rollouts.c.id == bindparam("rollout_id"))
_UPDATE_ROLLOUT = rollouts.update().where(rollouts.c.id == bindparam("rollout_id"))
_UPDATE_EXECUTION = executions.update().where(
    executions.c.device == bindparam("device_name"), executions.c.rollout == bindparam("rollout_id")
)


class RolloutState(StrEnum):
    """The stored state of a rollout. A finished one stays running, since new devices may join."""

    RUNNING = "running"
    PAUSED = "paused"
    HALTED = "halted"
    CANCELED = "canceled"


class RolloutAction(StrEnum):
    """What an operator can do to a rollout."""

    PAUSE = "pause"
    RESUME = "resume"
    ADVANCE = "advance"
    CANCEL = "cancel"


_ACTIONS = ("rollout", "halt", *RolloutAction)  # in the log


def start(
    fleet: Fleet, version: str, plan: plans.RolloutPlan, by: str, seen: int | None = None
) -> int:
    """Creates a rollout and opens its first stage. Returns its number."""
    with fleet.lock():
        with fleet.database.reading() as db:
            release = publishing.find_release(db, version)
            same = select(rollouts.c.id).join(releases).where(releases.c.product == release.product)
            staleness.require_unchanged(db, seen, _ACTIONS, "rollout", db.scalars(same))
            is_target = select_targets(db, release.product, plan)
        order = publishing.advance_order(fleet, version)
        with fleet.database.writing() as db:
            unsettled = devices.update().where(is_target, devices.c.product.is_(None))
            db.execute(unsettled.values(product=release.product))
            targeted = select(devices.c.name, devices.c.version).where(is_target)
            running = dict(db.execute(targeted).all())
            plan = plan.fill_defaults(len(running))
            row = asdict(plan) | {"version": version, "state": RolloutState.RUNNING, "forgiven": 0}
            row |= {"order": order, "weighed": _find_forgiven_flags(db, version)}
            number: int = db.execute(rollouts.insert().returning(rollouts.c.id), row).scalar_one()
            cancel_executions(db, executions.c.device.in_(select(devices.c.name).where(is_target)))
            _add_executions(db, number, plans.assign_stages(running, version, plan.stages or []))
            log_action(db, by, "rollout", number, asdict(plan) | {"version": version})
            _open_stage(db, number, 0)
    return number


def _find_forgiven_flags(db: Connection, version: str) -> Json | None:
    """Returns the flags on a release that an operator last forgave, by resuming after a halt."""
    earlier = select(rollouts).filter_by(version=version).order_by(rollouts.c.id.desc())
    for rollout in db.execute(earlier).all():
        entries = select(audit_log.c.action).filter_by(subject=str(rollout.id))
        entries = entries.where(audit_log.c.action.in_(["halt", RolloutAction.RESUME]))
        if rollout.weighed and db.scalar(entries.order_by(audit_log.c.id.desc())) != "halt":
            return dict(rollout.weighed)
    return None


def is_replaced(db: Connection, rollout: AnyRow) -> bool:
    """Whether later rollouts took over all that this one had left to do."""
    own = select(executions.c.device).join(devices).where(executions.c.rollout == rollout.id)
    own = own.where(devices.c.token.is_not(None))
    if rollout.state == RolloutState.RUNNING:
        own = own.where(executions.c.status.in_((WAITING, *OPEN_STATUSES, JobStatus.CANCELED)))
    later = executions.alias()
    taken = exists().where(later.c.device == executions.c.device, later.c.rollout > rollout.id)
    return bool(db.scalar(own.limit(1))) and not db.scalar(own.where(~taken).limit(1))


def select_targets(db: Connection, product: str, plan: plans.RolloutPlan) -> ColumnElement[bool]:
    """Checks a plan, and returns the SQL condition for the devices that it would reach.

    A device of no known product counts if the fleet has no other, or the plan names its group.
    """
    plan.check()
    is_own = devices.c.product == product
    if plan.groups or products.list_products(db) == [product]:
        is_own |= devices.c.product.is_(None)
    condition = is_own & devices.c.token.is_not(None)
    for column, wanted in ((devices.c.group, plan.groups), (devices.c.hardware, plan.hardware)):
        condition &= column.in_(wanted) if wanted else true()
        present = set(db.scalars(select(column).distinct())) - {None}
        if absent := set(wanted) - present:
            raise JumpseatError(
                f"No device has the {column.name} {min(absent)!r}. "
                f"The fleet has: {', '.join(sorted(present)) or 'none'}."
            )
        if absent := set(wanted) - set(db.scalars(select(column).where(is_own).distinct())):
            raise JumpseatError(
                f"No device with the {column.name} {min(absent)!r} is of the product {product}."
            )
    return condition


def find_rollout(db: Connection, number: int | None) -> AnyRow:
    """Returns a rollout, by default the latest."""
    number = number or db.scalar(select(func.max(rollouts.c.id)))
    if rollout := db.execute(_SELECT_ROLLOUT, {"rollout_id": number}).first():
        return rollout
    raise JumpseatError("The fleet has no such rollout. `jumpseat fleet status` lists them.")


def apply_action(
    db: Connection, number: int | None, action: RolloutAction, by: str, seen: int | None = None
) -> int:
    """Applies an operator's action to a rollout, by default the latest. Returns its number."""
    rollout = find_rollout(db, number)
    number = int(rollout.id)
    # A stage that opened meanwhile is no reason to refuse a stop.
    is_stop = action in (RolloutAction.PAUSE, RolloutAction.CANCEL)
    relevant = [name for name in _ACTIONS if not (is_stop and name == RolloutAction.ADVANCE)]
    staleness.require_unchanged(db, seen, relevant, "rollout", [number])
    if rollout.state == RolloutState.CANCELED:
        raise JumpseatError(f"Rollout {number} was canceled. Start a new one.")
    if not is_stop and is_replaced(db, rollout):
        raise JumpseatError(f"A later rollout has replaced rollout {number}. Start a new one.")
    log_action(db, by, action, number, {})
    match action:
        case RolloutAction.PAUSE | RolloutAction.ADVANCE if rollout.state != RolloutState.RUNNING:
            raise JumpseatError(f"Rollout {number} is {rollout.state}. Resume it first.")
        case RolloutAction.PAUSE:
            _update_rollout(db, number, state=RolloutState.PAUSED)
        case RolloutAction.RESUME:
            forgiven = rollout.failed if rollout.state == RolloutState.HALTED else rollout.forgiven
            _update_rollout(db, number, state=RolloutState.RUNNING, forgiven=forgiven)
            _queue_due_executions(db, number)
        case RolloutAction.ADVANCE if rollout.stage + 1 == len(rollout.stages):
            raise JumpseatError(f"Rollout {number} is at its last stage.")
        case RolloutAction.ADVANCE:
            _open_stage(db, number, rollout.stage + 1)
        case RolloutAction.CANCEL:
            _update_rollout(db, number, state=RolloutState.CANCELED)
            cancel_executions(db, executions.c.rollout == number)
    return number


def is_targeted(rollout: AnyRow, group: str | None, hardware: str | None) -> bool:
    """Whether the rollout covers devices of this group and hardware."""
    return group in (rollout.groups or [group]) and hardware in (rollout.hardware or [hardware])


def join_rollouts(
    db: Connection, name: str, group: str | None, hardware: str | None, product: str | None
) -> None:
    """Adds a new device to the last stage of the newest rollout that targets it.

    Until that stage opens, it gets the release that similar devices have, from the newest rollout
    that is running at its last stage, unless the fleet has returned from that release. A device of
    no known product takes that of the first.
    """
    live = select(rollouts, releases.c.product, releases.c.published).join(releases)
    live = live.where(rollouts.c.state != RolloutState.CANCELED)
    newer: AnyRow | None = None
    for rollout in db.execute(live.order_by(rollouts.c.id.desc())).all():
        if is_targeted(rollout, group, hardware) and product in (None, rollout.product):
            is_open = (
                rollout.state == RolloutState.RUNNING and rollout.stage == len(rollout.stages) - 1
            )
            if newer and (rollout.published > newer.published or not is_open):
                continue
            newer = rollout
            if product is None:
                product = rollout.product
                db.execute(devices.update().filter_by(name=name), {"product": product})
            earlier = (executions.c.device == name) & (executions.c.rollout == rollout.id)
            db.execute(executions.delete().where(earlier))  # from before it was revoked
            _add_executions(db, rollout.id, {name: len(rollout.stages) - 1})
            if is_open:
                _queue_due_executions(db, rollout.id)
                return


def cancel_executions(db: Connection, *conditions: Any) -> None:
    """Cancels the unfinished executions that match the SQL conditions."""
    unfinished = executions.update().where(
        executions.c.status.in_((WAITING, *OPEN_STATUSES)), *conditions
    )
    canceling = unfinished.values(
        status=JobStatus.CANCELED, number=executions.c.number + 1, updated=time.time()
    )
    for number in set(db.scalars(canceling.returning(executions.c.rollout))):
        _recount(db, number)


def update_execution(db: Connection, execution: AnyRow, status: str, details: Json) -> None:
    """Sets an execution's status and details, then halts or advances its rollout if due."""
    if status == JobStatus.REJECTED and details.get("reason", "").startswith(jobs.SUPERSEDED):
        status = SUPERSEDED
    now = time.time()
    key = {"device_name": execution.device, "rollout_id": execution.rollout}
    times = {"started": execution.started or now, "updated": now}
    changes = {"status": status, "details": details, "number": execution.number + 1}
    db.execute(_UPDATE_EXECUTION, key | times | changes)
    if status != JobStatus.IN_PROGRESS:
        rollout = db.execute(_SELECT_ROLLOUT, {"rollout_id": execution.rollout}).one()
        was_success = execution.status == JobStatus.SUCCEEDED
        _update_rollout(
            db,
            rollout.id,
            offered=rollout.offered - (status in (JobStatus.CANCELED, SUPERSEDED)),
            succeeded=rollout.succeeded + (status == JobStatus.SUCCEEDED) - was_success,
            failed=rollout.failed + (status in FAILED_STATUSES),
        )
        _evaluate(db, rollout.id)


def halt(db: Connection, number: int, reason: str, details: Json) -> None:
    _update_rollout(db, number, state=RolloutState.HALTED, reason=reason)
    log_action(db, _SYSTEM_ACTOR, "halt", number, details)


def evaluate_rollouts(db: Connection) -> None:
    """Evaluates every running rollout, which opens the stages that waited only for a soak."""
    for number in db.scalars(
        select(rollouts.c.id).where(rollouts.c.state == RolloutState.RUNNING)
    ).all():
        _evaluate(db, number)


def _evaluate(db: Connection, number: int) -> None:
    """Halts a running rollout that has too many failures, or opens its next stage if due."""
    row = db.execute(_SELECT_ROLLOUT, {"rollout_id": number}).one()
    if row.state != RolloutState.RUNNING:
        return
    minutes = (time.time() - row.stage_opened) / 60
    if plans.must_halt(row.offered, row.succeeded, row.failed - row.forgiven, row.halt_percent):
        reason = f"It failed on {row.failed:,} devices, and succeeded on {row.succeeded:,}."
        halt(db, number, reason, {"succeeded": row.succeeded, "failed": row.failed})
    elif (
        row.stage + 1 < len(row.stages)
        and plans.may_advance(
            row.offered, row.succeeded + row.failed, max(minutes, 0), row.soak_minutes
        )
        and not is_replaced(db, row)
    ):
        log_action(db, _SYSTEM_ACTOR, RolloutAction.ADVANCE, number, {})
        _open_stage(db, number, row.stage + 1)


def _open_stage(db: Connection, number: int, stage: int) -> None:
    _update_rollout(db, number, stage=stage, stage_opened=time.time())
    _queue_due_executions(db, number)


def _queue_due_executions(db: Connection, number: int) -> None:
    """Queues the waiting executions of all open stages, in place of older rollouts' executions."""
    stage = db.execute(_SELECT_ROLLOUT, {"rollout_id": number}).one().stage
    own, now = executions.alias(), time.time()

    def is_due(table: Any) -> Any:
        return (table.c.rollout == number) & (table.c.status == WAITING) & (table.c.stage <= stage)

    names = select(own.c.device).where(is_due(own))
    cancel_executions(db, executions.c.rollout < number, executions.c.device.in_(names))
    offering = executions.update().where(is_due(executions))
    db.execute(offering.values(status=JobStatus.QUEUED, queued=now, updated=now))
    _recount(db, number)
    _evaluate(db, number)


def _add_executions(db: Connection, number: int, stages: dict[str, int]) -> None:
    common = {"rollout": number, "status": WAITING, "number": 1, "details": {}}
    if rows := [common | {"device": name, "stage": stage} for name, stage in stages.items()]:
        db.execute(executions.insert(), rows)


def count_statuses(db: Connection, number: int) -> dict[str, int]:
    counting = select(executions.c.status, func.count()).where(executions.c.rollout == number)
    return dict(db.execute(counting.group_by(executions.c.status)).all())


def _recount(db: Connection, number: int) -> None:
    found = count_statuses(db, number)
    succeeded, failed = (
        found.get(JobStatus.SUCCEEDED, 0),
        sum(found.get(s, 0) for s in FAILED_STATUSES),
    )
    offered = succeeded + failed + sum(found.get(status, 0) for status in OPEN_STATUSES)
    _update_rollout(db, number, offered=offered, succeeded=succeeded, failed=failed)


def _update_rollout(db: Connection, number: int, **values: Any) -> None:
    db.execute(_UPDATE_ROLLOUT, values | {"rollout_id": number})
