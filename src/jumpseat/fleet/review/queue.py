"""The review queue: groups of similar flagged questions, each with its status."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from operator import or_

from sqlalchemy import Connection, select

from jumpseat.fleet.queries.metrics import decode_reasons
from jumpseat.fleet.review import published
from jumpseat.fleet.review.flagged_questions import FlaggedQuestion
from jumpseat.fleet.storage.database import log_action
from jumpseat.fleet.storage.tables import corrections, verdicts


class ReviewStatus(StrEnum):
    """Where a flagged question stands in the review."""

    OPEN = "open"
    CORRECTED = "corrected"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class ReviewVerdict:
    """A reviewer's decision on one question: a correction, or a dismissal."""

    correction: int | None  # None if it was dismissed
    releases: frozenset[str] = frozenset()  # those published since the correction went out

    def status_for(self, question: FlaggedQuestion) -> ReviewStatus:
        """The question's status. It reopens if flagged on a release that has its correction."""
        if self.correction is None:
            return ReviewStatus.DISMISSED
        return ReviewStatus.OPEN if question.release in self.releases else ReviewStatus.CORRECTED


@dataclass(frozen=True)
class QuestionGroup:
    """Similar questions that share a status and a correction. The most frequent is the lead."""

    members: dict[str, FlaggedQuestion]  # by key, the most frequent first
    status: ReviewStatus
    correction: int | None

    @property
    def key(self) -> str:
        return next(iter(self.members))

    @property
    def lead(self) -> FlaggedQuestion:
        return self.members[self.key]

    @property
    def times(self) -> int:
        return sum(question.times for question in self.members.values())

    @property
    def refusals(self) -> int:
        return sum(question.refusals for question in self.members.values())

    @property
    def last_ms(self) -> int:
        return max(question.last_ms for question in self.members.values())

    @property
    def reasons(self) -> list[str]:
        return decode_reasons(reduce(or_, (question.reasons for question in self.members.values())))


def read_verdicts(db: Connection) -> dict[str, ReviewVerdict]:
    """Returns the reviewers' verdicts, by question key."""
    versions = published.list_versions(db)[::-1]
    shipped = select(corrections.c.release).where(corrections.c.release.is_not(None)).distinct()
    since = {first: frozenset(versions[versions.index(first) :]) for first in db.scalars(shipped)}
    rows = db.execute(select(verdicts, corrections.c.release).outerjoin(corrections))
    return {r.wording: ReviewVerdict(r.correction, since.get(r.release, frozenset())) for r in rows}


def group_questions(
    questions: Mapping[str, FlaggedQuestion],
    leaders: Mapping[str, str],
    verdicts_by_key: Mapping[str, ReviewVerdict],
) -> list[QuestionGroup]:
    """Groups questions by cluster and verdict, the most frequent group first.

    A verdict covers only the questions that its reviewer saw, so a new paraphrase is open.
    """
    found: dict[tuple[str, ReviewStatus, int | None], dict[str, FlaggedQuestion]] = {}
    for key, question in questions.items():
        verdict = verdicts_by_key.get(key)
        state = (
            (verdict.status_for(question), verdict.correction)
            if verdict
            else (ReviewStatus.OPEN, None)
        )
        found.setdefault((leaders.get(key, key), *state), {})[key] = question
    listed = (QuestionGroup(members, *group_key[1:]) for group_key, members in found.items())
    return sorted(listed, key=lambda group: (-group.times, -group.last_ms))


def group_topics(
    questions: Mapping[str, FlaggedQuestion],
    leaders: Mapping[str, str],
    verdicts_by_key: Mapping[str, ReviewVerdict],
) -> list[QuestionGroup]:
    """Groups the declined questions, the most often declined first, leaving out dismissed ones."""
    declined = {key: question for key, question in questions.items() if question.refusals}
    found = (
        g
        for g in group_questions(declined, leaders, verdicts_by_key)
        if g.status != ReviewStatus.DISMISSED
    )
    return sorted(found, key=lambda group: -group.refusals)


def dismiss(db: Connection, group: QuestionGroup, by: str) -> None:
    record_verdicts(db, group.members, None)
    log_action(db, by, "dismiss", group.key, {"wordings": len(group.members)})


def restore(db: Connection, group: QuestionGroup, by: str) -> None:
    _delete_verdicts(db, group.members)
    log_action(db, by, "restore", group.key, {"wordings": len(group.members)})


def record_verdicts(db: Connection, keys: Collection[str], correction: int | None) -> None:
    """Marks the questions as answered by `correction`, or as dismissed if that is None."""
    if rows := [{"wording": key, "correction": correction} for key in set(keys)]:
        _delete_verdicts(db, keys)
        db.execute(verdicts.insert(), rows)


def _delete_verdicts(db: Connection, keys: Collection[str]) -> None:
    db.execute(verdicts.delete().where(verdicts.c.wording.in_(list(keys))))
