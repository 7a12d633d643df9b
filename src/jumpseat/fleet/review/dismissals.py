"""Dismissals: the wordings that reviewers decided not to answer. Only their hashes are stored."""

from collections.abc import Collection

from sqlalchemy import Connection, select

from jumpseat.fleet import staleness
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import audit_log, dismissals


def list_dismissed(db: Connection, product: str) -> set[str]:
    return set(db.scalars(select(dismissals.c.wording).filter_by(product=product, dismissed=True)))


def dismiss(db: Connection, product: str, keys: list[str], by: str, seen: int | None) -> int:
    """Dismisses exactly these wordings. Returns the number of that change, for `undo`."""
    _require_unchanged(db, product, keys, seen)
    change = log_action(db, by, "dismiss", keys[0], {"wordings": len(keys)})
    record(db, product, keys, True, change)
    return change


def restore(db: Connection, product: str, keys: list[str], by: str, seen: int | None) -> None:
    _require_unchanged(db, product, keys, seen)
    record(
        db, product, keys, False, log_action(db, by, "restore", keys[0], {"wordings": len(keys)})
    )


def undo(db: Connection, change: int, by: str) -> int:
    """Restores the wordings that still owe their dismissal to `change`. Returns how many."""
    rows = db.execute(select(dismissals).filter_by(change=change, dismissed=True)).all()
    if not rows:
        raise staleness.StaleFormError(
            "Nothing was changed, because those questions have since been restored or answered."
        )
    restore(db, rows[0].product, [row.wording for row in rows], by, None)
    return len(rows)


def record(
    db: Connection, product: str, keys: Collection[str], dismissed: bool, change: int
) -> None:
    """Notes the latest decision on these wordings, which is entry `change` of the log."""
    common = {"product": product, "dismissed": dismissed, "change": change}
    if rows := [common | {"wording": key} for key in keys]:
        old = dismissals.delete().filter_by(product=product)
        db.execute(old.where(dismissals.c.wording.in_(list(keys))))
        db.execute(dismissals.insert(), rows)


def _require_unchanged(db: Connection, product: str, keys: list[str], seen: int | None) -> None:
    if seen is None:
        return
    later = select(audit_log).join(dismissals, dismissals.c.change == audit_log.c.id)
    own = (dismissals.c.product == product) & dismissals.c.wording.in_(keys)
    if entry := db.execute(later.where(own, audit_log.c.id > seen).limit(1)).first():
        is_verdict = entry.action in ("dismiss", "restore")
        what = "this question" if is_verdict else f"correction {entry.subject}"
        raise staleness.describe_change(entry, what)
