"""The review queue: groups of similar flagged questions, each with its status."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from itertools import islice
from operator import or_

from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries.metrics import decode_reasons
from jumpseat.fleet.review import contents, corrections, dismissals, published
from jumpseat.fleet.review.contents import ReleaseContents
from jumpseat.fleet.review.corrections import Correction
from jumpseat.fleet.review.flagged_questions import FlaggedQuestion, merge_flags

MAX_SHOWN = 100  # wordings of one group, on a page


class ReviewStatus(StrEnum):
    """Where a flagged question stands in the review."""

    OPEN = "open"
    CORRECTED = "corrected"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class ReviewState:
    """What decides the status of one product's flagged questions."""

    corrections: Mapping[
        str, Correction
    ]  # by the key of each question that their latest texts have
    dismissed: Collection[str]
    releases: Mapping[str, ReleaseContents]  # by version

    def judge(self, key: str, question: FlaggedQuestion) -> tuple[ReviewStatus, FlaggedQuestion]:
        """Returns the question's status, and the flags that a reviewer should see.

        A corrected question is open if it was flagged on a release that gives the corrected answer.
        Flags from other releases say nothing of the correction, however late they come.
        """
        correction, status = self.corrections.get(key), ReviewStatus.OPEN
        if correction:
            complaints = [
                part
                for part in question.by_release
                if (release := self.releases.get(part.release or ""))
                and release.spoken.get(key) == correction.latest.answer
            ]
            status = ReviewStatus.OPEN if complaints else ReviewStatus.CORRECTED
            question = merge_flags(complaints) if complaints else question
        return ReviewStatus.DISMISSED if key in self.dismissed else status, question


@dataclass(frozen=True)
class QuestionGroup:
    """Similar questions that share a status and a correction. The most frequent is the lead."""

    members: dict[str, FlaggedQuestion]  # by key, the most frequent first
    status: ReviewStatus
    correction: Correction | None

    @property
    def key(self) -> str:
        return next(iter(self.members))

    @property
    def lead(self) -> FlaggedQuestion:
        return self.members[self.key]

    @property
    def shown(self) -> dict[str, FlaggedQuestion]:
        """The wordings that a page lists, which are all that its buttons act on."""
        return dict(islice(self.members.items(), MAX_SHOWN))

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


def read_state(fleet: Fleet, product: str, questions: Mapping[str, FlaggedQuestion]) -> ReviewState:
    with fleet.database.reading() as db:
        listed = corrections.list_all(db, product)
        dismissed = dismissals.list_dismissed(db, product)
        releases = published.list_releases(db, product)
    by_key = {key: correction for correction in listed for key in correction.latest.questions}
    corrected = by_key.keys() & questions.keys()
    flagged_on = {part.release for key in corrected for part in questions[key].by_release}
    held = contents.load_readable(fleet, (row for row in releases if row.version in flagged_on))
    return ReviewState(by_key, dismissed, held)


def group_questions(
    questions: Mapping[str, FlaggedQuestion], leaders: Mapping[str, str], state: ReviewState
) -> list[QuestionGroup]:
    """Groups questions by cluster, status and correction, the most frequent group first.

    A correction or a dismissal covers only the wordings that it names, so a new one is open.
    """
    found: dict[tuple[str, ReviewStatus, int], QuestionGroup] = {}
    for key, question in questions.items():
        (status, shown), correction = state.judge(key, question), state.corrections.get(key)
        place = leaders.get(key, key), status, correction.number if correction else 0
        if place not in found:
            found[place] = QuestionGroup({}, status, correction)
        found[place].members[key] = shown
    return sorted(found.values(), key=lambda group: (-group.times, -group.last_ms))


def group_topics(
    questions: Mapping[str, FlaggedQuestion], leaders: Mapping[str, str], state: ReviewState
) -> list[QuestionGroup]:
    """Groups the declined questions, the most often declined first, leaving out dismissed ones."""
    declined = {key: question for key, question in questions.items() if question.refusals}
    groups = group_questions(declined, leaders, state)
    found = (g for g in groups if g.refusals and g.status != ReviewStatus.DISMISSED)
    return sorted(found, key=lambda group: -group.refusals)
