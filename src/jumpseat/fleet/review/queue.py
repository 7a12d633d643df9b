"""The review queue: groups of like questions, and where each stands."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from operator import or_

from sqlalchemy import Connection, select

from jumpseat.fleet.queries.figures import reasons_in
from jumpseat.fleet.review import published
from jumpseat.fleet.review.wordings import Wording
from jumpseat.fleet.storage.database import note
from jumpseat.fleet.storage.tables import corrections, verdicts


class Standing(StrEnum):
    OPEN = "open"
    CORRECTED = "corrected"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Verdict:
    correction: int | None  # None if it was dismissed
    releases: frozenset[str] = frozenset()  # those published since the correction went out

    def standing(self, wording: Wording) -> Standing:
        """A question that is flagged again in spite of its correction is open again."""
        if self.correction is None:
            return Standing.DISMISSED
        return Standing.OPEN if wording.release in self.releases else Standing.CORRECTED


@dataclass(frozen=True)
class Group:
    members: dict[str, Wording]  # by key, the most frequent first
    standing: Standing
    correction: int | None

    @property
    def key(self) -> str:
        return next(iter(self.members))

    @property
    def lead(self) -> Wording:
        return self.members[self.key]

    @property
    def times(self) -> int:
        return sum(wording.times for wording in self.members.values())

    @property
    def refusals(self) -> int:
        return sum(wording.refusals for wording in self.members.values())

    @property
    def last_ms(self) -> int:
        return max(wording.last_ms for wording in self.members.values())

    @property
    def reasons(self) -> list[str]:
        return reasons_in(reduce(or_, (wording.reasons for wording in self.members.values())))


def read_verdicts(db: Connection) -> dict[str, Verdict]:
    versions = published.versions(db)[::-1]
    shipped = select(corrections.c.release).where(corrections.c.release.is_not(None)).distinct()
    since = {first: frozenset(versions[versions.index(first) :]) for first in db.scalars(shipped)}
    rows = db.execute(select(verdicts, corrections.c.release).outerjoin(corrections))
    return {r.wording: Verdict(r.correction, since.get(r.release, frozenset())) for r in rows}


def groups(
    wordings: Mapping[str, Wording], leaders: Mapping[str, str], decided: Mapping[str, Verdict]
) -> list[Group]:
    """The most frequent first. A verdict covers only the wordings that its reviewer had."""
    found: dict[tuple[str, Standing, int | None], dict[str, Wording]] = {}
    for key, wording in wordings.items():
        verdict = decided.get(key)
        state = (
            (verdict.standing(wording), verdict.correction) if verdict else (Standing.OPEN, None)
        )
        found.setdefault((leaders.get(key, key), *state), {})[key] = wording
    listed = (Group(members, *place[1:]) for place, members in found.items())
    return sorted(listed, key=lambda group: (-group.times, -group.last_ms))


def topics(
    wordings: Mapping[str, Wording], leaders: Mapping[str, str], decided: Mapping[str, Verdict]
) -> list[Group]:
    """What the guide declined, the most frequent first, but for what was dismissed."""
    declined = {key: wording for key, wording in wordings.items() if wording.refusals}
    found = (g for g in groups(declined, leaders, decided) if g.standing != Standing.DISMISSED)
    return sorted(found, key=lambda group: -group.refusals)


def dismiss(db: Connection, group: Group, by: str) -> None:
    decide(db, group.members, None)
    note(db, by, "dismiss", group.key, {"wordings": len(group.members)})


def restore(db: Connection, group: Group, by: str) -> None:
    _forget(db, group.members)
    note(db, by, "restore", group.key, {"wordings": len(group.members)})


def decide(db: Connection, keys: Collection[str], correction: int | None) -> None:
    if rows := [{"wording": key, "correction": correction} for key in set(keys)]:
        _forget(db, keys)
        db.execute(verdicts.insert(), rows)


def _forget(db: Connection, keys: Collection[str]) -> None:
    db.execute(verdicts.delete().where(verdicts.c.wording.in_(list(keys))))
