"""What a rollout would change: the approved answers, and the answers to the commonest questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.review import answers, contents, corrections, published
from jumpseat.fleet.review.answers import AnswerChange
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.plans import RolloutPlan
from jumpseat.fleet.storage.tables import AnyRow, devices, releases

QUESTIONS_COMPARED = 20


@dataclass(frozen=True)
class RolloutPreview:
    """How a release differs from one that its devices run now."""

    release: AnyRow
    against: AnyRow | None  # None if the product has sent out no other
    running: dict[str, int]  # the targeted devices on each other release, the commonest first
    changes: list[AnswerChange]
    outdated: list[AnswerChange]  # where it differs from the corrections as they now stand
    warnings: Sequence[str]


@dataclass(frozen=True)
class AskedQuestion:
    """A frequent question, with what each of two releases says to it."""

    question: str
    times: int
    before: str | None
    after: str

    @property
    def differs(self) -> bool:
        return self.before != self.after


def make_preview(
    fleet: Fleet, version: str, plan: RolloutPlan, against: str | None = None
) -> RolloutPreview:
    """Compares a release with `against`, by default the one that most targeted devices run."""
    with fleet.database.reading() as db:
        release = publishing.find_release(db, version)
        others = {
            row.version: row
            for row in published.list_releases(db, release.product)
            if row.version != version
        }
        counts = _count_running(db, control.select_targets(db, release.product, plan))
        running = {name: count for name, count in counts.items() if name in others}
        if against and against not in others:
            raise JumpseatError(f"{against!r} is not another release of {release.product}.")
    sent = sorted((row for row in others.values() if row.order), key=lambda row: -row.order)
    old = others[against or next(iter(running))] if against or running else next(iter(sent), None)
    new = contents.load(fleet, release)
    changes = answers.compare(contents.load(fleet, old).answers if old else {}, new.answers)
    with fleet.database.reading() as db:
        outdated = new.list_due_changes(corrections.list_all(db, release.product))
    return RolloutPreview(release, old, running, changes, outdated, new.warnings)


def ask_release(
    fleet: Fleet, backend: ReviewBackend, release: AnyRow, questions: Sequence[str]
) -> list[str]:
    """Returns what a device that runs the release says to each question."""
    with published.open_scratch(fleet, "previewing") as scratch:
        published.check_out(fleet, release, scratch, lambda _: True)
        return backend.ask(scratch, questions)


def pair_answers(
    asked: dict[str, int], before: Sequence[str] | None, after: Sequence[str]
) -> list[AskedQuestion]:
    """Joins the questions with both releases' answers. Those whose answer changes come first."""
    earlier = [None] * len(asked) if before is None else before
    rows = zip(asked, asked.values(), earlier, after, strict=True)
    return sorted((AskedQuestion(*row) for row in rows), key=lambda one: not one.differs)


def count_devices(db: Connection, product: str) -> dict[str, int]:
    """Returns how many of the product's devices run each release, the commonest first."""
    return _count_running(db, (devices.c.product == product) & devices.c.token.is_not(None))


def _count_running(db: Connection, condition: ColumnElement[bool]) -> dict[str, int]:
    counting = select(releases.c.version, func.count()).where(condition)
    counting = counting.join_from(devices, releases, devices.c.version == releases.c.version)
    rows = db.execute(counting.group_by(releases.c.version)).all()
    return dict(sorted(rows, key=lambda row: (-row[1], row[0])))
