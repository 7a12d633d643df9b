"""Halting a rollout whose release is flagged clearly more often than the one before it."""

from collections import Counter

from sqlalchemy import Connection, select

from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import Engine
from jumpseat.fleet.review import published
from jumpseat.fleet.rollouts import control, plans
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.database import Database
from jumpseat.fleet.storage.tables import AnyRow
from jumpseat.protocol.stored import Json

_FEW_DEVICES = 2  # a rollout to no more has nothing but single devices to be judged by


def halt_worse(database: Database, engine: Engine) -> None:
    populations, complainers = engine.rows(sql.POPULATIONS), engine.rows(sql.COMPLAINERS)
    with database.reading() as db:
        if not _worse(db, populations, complainers):
            return
    with database.writing() as db:
        for number, found in _worse(db, populations, complainers).items():
            reason = (
                f"{found['flagged']:,} of its {found['answers']:,} answers were flagged "
                f"({found['flagged'] / found['answers']:.0%}), against "
                f"{found['old_flagged'] / found['old_answers']:.0%} on {found['old']}."
            )
            db.execute(tables.rollouts.update().filter_by(id=number), {"weighed": found})
            control.halt(db, number, reason, found)


def _worse(db: Connection, populations: list[Json], complainers: list[Json]) -> dict[int, Json]:
    every = db.execute(select(tables.rollouts).order_by(tables.rollouts.c.id.desc())).all()
    versions = published.versions(db)
    worse = {}
    for place, rollout in enumerate(every):
        if rollout.state != control.State.RUNNING:
            continue
        # Only older releases count, or a return to one would halt for the corrections it lacks.
        older = versions[versions.index(rollout.version) + 1 :]
        before = [earlier.version for earlier in every[place + 1 :] if earlier.version in older]
        before += older  # a release can also have come on a stick, with no rollout
        if found := _compared(rollout, before, populations, complainers):
            worse[rollout.id] = found
    return worse


def _compared(
    rollout: AnyRow, before: list[str], populations: list[Json], complainers: list[Json]
) -> Json | None:
    """Only the rollout's own groups and hardware count, on both sides. The flagged answers of its
    busiest device are left out, so that one driver cannot halt it."""
    answers, flagged = Counter[str](), Counter[str]()
    for row in populations:
        if control.reaches(rollout, row["device_group"], row["hardware"]):
            answers[row["release"]] += row["answers"]
            flagged[row["release"]] += row["flagged"]
    new = rollout.version
    old = next((v for v in before if answers[v] >= plans.ENOUGH_TO_JUDGE), None)
    forgiven = rollout.weighed or {"answers": 0, "flagged": 0}
    busiest = _busiest(rollout, complainers) if rollout.offered > _FEW_DEVICES else Counter()
    ignored = max((busiest - Counter(forgiven.get("busiest"))).values(), default=0)
    since = (
        answers[new] - forgiven["answers"] - ignored,
        flagged[new] - forgiven["flagged"] - ignored,
    )
    if not old or not plans.is_clearly_worse(*since, answers[old], flagged[old]):
        return None
    olds = {"old": old, "old_answers": answers[old], "old_flagged": flagged[old]}
    news = {"answers": answers[new], "flagged": flagged[new]}
    return news | olds | {"busiest": dict(busiest.most_common(1))}


def _busiest(rollout: AnyRow, complainers: list[Json]) -> Counter[str]:
    """The flags on the rollout's release, for the devices that have most."""
    flags = Counter[str]()
    for row in complainers:
        reached = control.reaches(rollout, row["device_group"], row["hardware"])
        if reached and row["release"] == rollout.version:
            flags[row["device"]] += row["flagged"]
    return flags
