"""Builds the next release from a published one and the corrections that it lacks."""

import fcntl
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet, validate_name
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.review import corrections, published
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.storage.tables import AnyRow
from jumpseat.progress import Stages
from jumpseat.protocol.stored import lock_path


@dataclass(frozen=True)
class AmendPlan:
    """What to build: the base release, the new version, and the corrections to add."""

    base: AnyRow
    version: str
    corrections: list[AnyRow]


@dataclass(frozen=True)
class AmendResult:
    """A published amendment's bytes that were new to the store, and its build warnings."""

    new_bytes: int
    warnings: list[str]


def next_version(db: Connection, version: str) -> str:
    """Increments the version's last number until no release has that name."""
    taken = set(published.list_versions(db))
    version = version if re.search(r"\d", version) else f"{version}.1"
    while version in taken:
        version = re.sub(r"\d+(?=\D*$)", lambda n: str(int(n[0]) + 1).zfill(len(n[0])), version)
    return version


def plan_release(db: Connection, base: str | None, version: str | None) -> AmendPlan:
    """Plans the next release. By default its base is the one that was published last."""
    row = publishing.find_release(db, base) if base else published.find_latest(db)
    if not row:
        raise JumpseatError("The fleet has no release to start from. Publish a bundle first.")
    version = validate_name(version or next_version(db, row.version), "a version", "._+-")
    if version in published.list_versions(db):
        raise JumpseatError(f"Release {version} exists. Name a new version.")
    if not (due := corrections.list_missing_from(db, row)):
        raise JumpseatError(f"No correction has come since release {row.version}. Write one first.")
    return AmendPlan(row, version, due)


def build_release(
    fleet: Fleet, backend: ReviewBackend, plan: AmendPlan, by: str, stages: Stages
) -> AmendResult:
    """Builds, validates and publishes the planned release. No device gets it before a rollout."""
    retired = [question for row in plan.corrections for question in row.retired]
    with _scratch_folder(fleet) as scratch:
        source, target = scratch / "base", scratch / "next"
        stages(f"Fetching release {plan.base.version}")
        wheels = published.check_out(fleet, plan.base, source)
        earlier = published.fetch_reports(fleet, plan.base, source)
        answers = corrections.to_pairs(plan.corrections)
        warnings = backend.amend(source, target, answers, retired, stages)
        for device in fleet.settings.require or ["host"]:
            baseline = earlier.get(device) or next(iter(earlier.values()))
            backend.validate(target, device, stages, baseline)
        added = publishing.publish(fleet, target, plan.version, by, wheels, stages)
    with fleet.database.writing() as db:
        corrections.mark_released(db, plan.corrections, plan.version)
    return AmendResult(added, warnings)


@contextmanager
def _scratch_folder(fleet: Fleet) -> Iterator[Path]:
    """Yields the build folder, under a lock that allows one build at a time.

    The lock ends with its process, so the next build clears what a killed one left.
    """
    lock, scratch = fleet.folder / "locks" / "amending", fleet.folder / "amending"
    lock.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(lock_path(lock, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise JumpseatError("Another release is being built. Wait for it to end.") from error
        shutil.rmtree(scratch, ignore_errors=True)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch
