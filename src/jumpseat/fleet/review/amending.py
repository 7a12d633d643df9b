"""Builds the next release: a published one, changed to say the live corrections and no others."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sqlalchemy import Connection

from jumpseat.bundle.report import ValidationReport
from jumpseat.errors import JumpseatError
from jumpseat.fleet import products
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.review import answers, conflicts, contents, corrections, published
from jumpseat.fleet.review.answers import AnswerChange, Answers
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.review.contents import ReleaseContents
from jumpseat.fleet.review.corrections import Correction
from jumpseat.fleet.storage.tables import AnyRow
from jumpseat.progress import Stages

BUILD_FOLDER = "amending"  # whoever holds it is the only one to add a release


@dataclass(frozen=True)
class AmendPlan:
    """What to build: the base release, the new version, and how their answers differ."""

    base: AnyRow
    contents: ReleaseContents  # the base's
    version: str
    live: Answers  # the corrections to give
    changes: list[AnswerChange]
    added: list[Correction]  # those that the base lacks
    latest: str  # the product's latest version, when the plan was made


@dataclass(frozen=True)
class AmendResult:
    """A published amendment's bytes that were new to the store, and its build warnings."""

    new_bytes: int
    warnings: Sequence[str]


def next_version(db: Connection, version: str) -> str:
    """Increments the version's last number until no release has that name."""
    taken = set(published.list_versions(db))
    version = version if re.search(r"\d", version) else f"{version}.1"
    while version in taken:
        version = re.sub(r"\d+(?=\D*$)", lambda n: str(int(n[0]) + 1).zfill(len(n[0])), version)
    return version


def plan_release(
    fleet: Fleet, base: str | None, version: str | None, product: str | None = None
) -> AmendPlan:
    """Plans the next release. By default its base is the product's latest."""
    with fleet.database.reading() as db:
        row = publishing.find_release(db, base) if base else None
        product = products.choose_product(db, product or (row.product if row else None))
        latest = published.find_latest(db, product)
        if not latest:
            raise JumpseatError("The fleet has no release to start from. Publish a bundle first.")
        row = row or latest
        if row.product != product:
            raise JumpseatError(f"Release {base} is of {row.product}, and not of {product}.")
        version = publishing.validate_version(version or next_version(db, row.version))
        if version in published.list_versions(db):
            raise JumpseatError(f"Release {version} exists. Name a new version.")
    held = contents.load(fleet, row)
    with fleet.database.reading() as db:
        listed = corrections.list_all(db, product)
    if not (changes := held.list_due_changes(listed)):
        waiting = [str(c.number) for c in listed if c.is_proposed or c.held]
        raise JumpseatError(
            f"Release {row.version} has every approved correction. "
            + (f"These await approval: {', '.join(waiting)}." if waiting else "Write one first.")
        )
    keys = {change.key for change in changes}
    added = [c for c in listed if c.live and keys & c.live.questions.keys()]
    return AmendPlan(
        row, held, version, answers.collect_live(listed), changes, added, latest.version
    )


def build_release(
    fleet: Fleet, backend: ReviewBackend, plan: AmendPlan, by: str, stages: Stages
) -> AmendResult:
    """Builds, validates and publishes the planned release. No device gets it before a rollout."""
    busy, base = "Another release is being built or published. Wait for it to end.", plan.contents
    with published.open_scratch(fleet, BUILD_FOLDER, busy) as scratch:
        with fleet.database.reading() as db:
            if (latest := published.list_versions(db, plan.base.product)[0]) != plan.latest:
                raise JumpseatError(f"Release {latest} has just been published. Build again.")
        publishing.remove_partial_files(fleet)
        source, target = scratch / "base", scratch / "next"
        stages(f"Fetching release {plan.base.version}")
        # Only the maker's bundle has a replaced answer whole, with its grounds and any hold.
        restores = any(c.key in base.own and c.key not in plan.live for c in plan.changes)
        wheels = published.check_out(
            fleet, plan.base, source, None, base.origin if restores else None
        )
        if found := conflicts.find_unsettled(fleet, backend, source, plan.added):
            lines = [f"Correction {number} conflicts. {why}" for number, why in found.items()]
            advice = (
                "Change each in the dashboard, or save it there with a reason to override this."
            )
            raise JumpseatError("\n".join([*lines, advice]))
        earlier = published.fetch_reports(fleet, plan.base, scratch / "reports")
        wanted = {**base.own, **plan.live}
        new = write_amended(fleet, backend, source, target, wanted, earlier, stages)
        changed = [f"“{change.question}”" for change in plan.changes]
        kept = [text for text in base.warnings if not any(q in text for q in changed)]
        warnings = [*dict.fromkeys(kept + new)]
        built = replace(base, answers=answers.read_answers(target), warnings=warnings)
        packed = publishing.pack(fleet, target, wheels, plan.base.product)
        added = publishing.publish_packed(
            fleet,
            packed,
            plan.version,
            by,
            stages,
            on_commit=lambda db: contents.store(db, plan.version, built),
        )
    return AmendResult(added, warnings)


def write_amended(
    fleet: Fleet,
    backend: ReviewBackend,
    source: Path,
    target: Path,
    wanted: Answers,
    earlier: Mapping[str, ValidationReport],
    stages: Stages,
) -> list[str]:
    """Writes and validates a copy of a bundle that gives the `wanted` answers. Returns warnings."""
    present = answers.read_answers(source)
    changes = answers.compare(present, wanted)
    added = {change.question: change.after for change in changes if change.after}
    retired = [present[change.key].question for change in changes if change.key in present]
    warnings = backend.amend(source, target, added, retired, stages)
    for device in fleet.settings.require or ["host"]:
        backend.validate(
            target, device, stages, earlier.get(device) or next(iter(earlier.values()))
        )
    return warnings
