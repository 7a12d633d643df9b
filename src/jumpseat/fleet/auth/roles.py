"""The roles of the dashboard's users."""

from enum import StrEnum

from sqlalchemy import Connection, func, select

from jumpseat.fleet.storage.tables import users


class Role(StrEnum):
    """What a user may do. Each role includes those before it."""

    VIEWER = "viewer"  # reads every page
    REVIEWER = "reviewer"  # dismisses questions; writes, approves and withdraws corrections
    RELEASER = "releaser"  # builds releases, and starts and controls rollouts
    ADMIN = "admin"  # wipes devices

    def includes(self, other: str) -> bool:
        ranks = list(Role)
        return ranks.index(self) >= ranks.index(Role(other))


def needs_second_person(db: Connection) -> bool:
    """Whether a correction needs the approval of someone other than its author."""
    return db.execute(select(func.count()).select_from(users)).scalar_one() > 1
