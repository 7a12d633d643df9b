"""Refuses an action that was decided on an earlier state of the fleet.

The audit log is the fleet's clock. Every form carries `seen`, the number of the log's last entry
when its page was drawn, and its action first looks for later entries about the same thing. A
command acts on the fleet as it is, and passes None.
"""

from collections.abc import Iterable

from sqlalchemy import Connection, func, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.storage.tables import AnyRow, audit_log

_PAST_TENSES = {
    "advance": "advanced",
    "approve": "approved",
    "build": "started to build",
    "cancel": "canceled",
    "correct": "saved",
    "discard-change": "discarded a change to",
    "dismiss": "dismissed",
    "halt": "halted",
    "hold": "held",
    "pause": "paused",
    "publish": "published",
    "restore": "restored",
    "resume": "resumed",
    "rollout": "started",
    "wipe": "wiped",
    "withdraw": "withdrew",
}


class StaleFormError(JumpseatError):
    """The form's subject has changed since its page was drawn, so its action was not taken."""


def read_clock(db: Connection) -> int:
    return db.scalar(select(func.max(audit_log.c.id))) or 0


def require_unchanged(
    db: Connection, seen: int | None, actions: Iterable[str], noun: str, subjects: Iterable[object]
) -> None:
    """Raises if the log has one of `actions` on one of `subjects`, each a `noun`, after `seen`."""
    if seen is None:
        return
    names = set(map(str, subjects))
    later = select(audit_log).where(audit_log.c.id > seen, audit_log.c.action.in_(list(actions)))
    for entry in db.execute(later.order_by(audit_log.c.id.desc())).all():
        if entry.subject in names:
            raise describe_change(entry, f"{noun} {entry.subject}")


def describe_change(entry: AnyRow, what: str) -> StaleFormError:
    """Returns the error for a form that is older than this entry of the log."""
    return StaleFormError(
        f"Nothing was changed, because {entry.by} {_PAST_TENSES[entry.action]} {what} after this "
        "page was drawn."
    )
