"""Halts a rollout whose release is flagged clearly more often than the one before it."""

from collections import Counter

from sqlalchemy import Connection, select

from jumpseat.fleet.queries import sql
from jumpseat.fleet.queries.engines import QueryEngine
from jumpseat.fleet.review import published
from jumpseat.fleet.rollouts import control, plans
from jumpseat.fleet.storage import tables
from jumpseat.fleet.storage.database import Database
from jumpseat.fleet.storage.tables import AnyRow
from jumpseat.protocol.stored import Json

_FEW_DEVICES = 2  # a rollout this small can only be judged by single devices, so none is left out


def halt_regressions(database: Database, engine: QueryEngine) -> None:
    cohorts, top_devices = engine.fetch_rows(sql.COHORTS), engine.fetch_rows(sql.TOP_DEVICES)
    with database.reading() as db:
        if not _find_regressions(db, cohorts, top_devices):
            return
    with database.writing() as db:
        for number, found in _find_regressions(db, cohorts, top_devices).items():
            reason = (
                f"{found['flagged']:,} of its {found['answers']:,} answers were flagged "
                f"({found['flagged'] / found['answers']:.0%}), against "
                f"{found['old_flagged'] / found['old_answers']:.0%} on {found['old']}."
            )
            db.execute(tables.rollouts.update().filter_by(id=number), {"weighed": found})
            control.halt(db, number, reason, found)


def _find_regressions(
    db: Connection, cohorts: list[Json], top_devices: list[Json]
) -> dict[int, Json]:
    """Returns the running rollouts that should halt, by number, with the counts that say so."""
    rollouts = db.execute(select(tables.rollouts).order_by(tables.rollouts.c.id.desc())).all()
    products = {row.version: row.product for row in published.list_releases(db)}
    regressions = {}
    for index, rollout in enumerate(rollouts):
        if rollout.state != control.RolloutState.RUNNING:
            continue
        # Only older releases count, or a return to one would halt for the corrections it lacks.
        versions = [v for v, product in products.items() if product == products[rollout.version]]
        older = versions[versions.index(rollout.version) + 1 :]
        baselines = [
            earlier.version for earlier in rollouts[index + 1 :] if earlier.version in older
        ]
        baselines += older  # a release can also have come on a stick, with no rollout
        if found := _compare_with_baseline(rollout, baselines, cohorts, top_devices):
            regressions[rollout.id] = found
    return regressions


def _compare_with_baseline(
    rollout: AnyRow, baselines: list[str], cohorts: list[Json], top_devices: list[Json]
) -> Json | None:
    """Returns the counts if the release is clearly worse than its baseline, or else None.

    The baseline is the first of `baselines` with enough answers. Only the rollout's own groups and
    hardware count, on both sides. Answers from before its last halt are left out, and so are the
    flagged answers of the device that has most, so that one driver cannot halt it.
    """
    answers, flagged = Counter[str](), Counter[str]()
    for row in cohorts:
        if control.is_targeted(rollout, row["device_group"], row["hardware"]):
            answers[row["release"]] += row["answers"]
            flagged[row["release"]] += row["flagged"]
    new = rollout.version
    old = next((v for v in baselines if answers[v] >= plans.MIN_SAMPLE_SIZE), None)
    forgiven = rollout.weighed or {"answers": 0, "flagged": 0}
    busiest = (
        _count_flags_by_device(rollout, top_devices)
        if rollout.offered > _FEW_DEVICES
        else Counter()
    )
    ignored = max((busiest - Counter(forgiven.get("busiest"))).values(), default=0)
    since_last_halt = (
        answers[new] - forgiven["answers"] - ignored,
        flagged[new] - forgiven["flagged"] - ignored,
    )
    if not old or not plans.is_clearly_worse(*since_last_halt, answers[old], flagged[old]):
        return None
    old_counts = {"old": old, "old_answers": answers[old], "old_flagged": flagged[old]}
    new_counts = {"answers": answers[new], "flagged": flagged[new]}
    return new_counts | old_counts | {"busiest": dict(busiest.most_common(1))}


def _count_flags_by_device(rollout: AnyRow, top_devices: list[Json]) -> Counter[str]:
    """Counts the flags on the rollout's release, for the devices that have most."""
    flags = Counter[str]()
    for row in top_devices:
        reached = control.is_targeted(rollout, row["device_group"], row["hardware"])
        if reached and row["release"] == rollout.version:
            flags[row["device"]] += row["flagged"]
    return flags
