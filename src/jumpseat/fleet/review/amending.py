"""The next release: a published one, with the corrections that it lacks."""

import fcntl
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from jumpseat.errors import JumpseatError
from jumpseat.fleet.folder import Fleet, checked_name
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.review import corrections, published
from jumpseat.fleet.review.tools import Tools
from jumpseat.fleet.storage.tables import AnyRow
from jumpseat.progress import Stages
from jumpseat.protocol.stored import locked


@dataclass(frozen=True)
class Order:
    base: AnyRow
    version: str
    corrections: list[AnyRow]


@dataclass(frozen=True)
class Amended:
    new_bytes: int
    warnings: list[str]


def next_version(db: Connection, version: str) -> str:
    """Counts its last number up, to a name that is free."""
    taken = set(published.versions(db))
    version = version if re.search(r"\d", version) else f"{version}.1"
    while version in taken:
        version = re.sub(r"\d+(?=\D*$)", lambda n: str(int(n[0]) + 1).zfill(len(n[0])), version)
    return version


def order(db: Connection, base: str | None, version: str | None) -> Order:
    """By default it starts from the release that was published last."""
    row = publishing.find(db, base) if base else published.latest(db)
    if not row:
        raise JumpseatError("The fleet has no release to start from. Publish a bundle first.")
    version = checked_name(version or next_version(db, row.version), "a version", "._+-")
    if version in published.versions(db):
        raise JumpseatError(f"Release {version} exists. Name a new version.")
    if not (due := corrections.due(db, row)):
        raise JumpseatError(f"No correction has come since release {row.version}. Write one first.")
    return Order(row, version, due)


def carry_out(fleet: Fleet, tools: Tools, order: Order, by: str, stages: Stages) -> Amended:
    """Builds, validates and publishes. Nothing goes to a device before a rollout."""
    retired = [question for row in order.corrections for question in row.retired]
    with _scratch(fleet) as scratch:
        source, target = scratch / "base", scratch / "next"
        stages(f"Fetching release {order.base.version}")
        wheels = published.check_out(fleet, order.base, source)
        earlier = published.reports(fleet, order.base, source)
        answers = corrections.pairs(order.corrections)
        warnings = tools.amend(source, target, answers, retired, stages)
        for device in fleet.settings.require or ["host"]:
            like = earlier.get(device) or next(iter(earlier.values()))
            tools.validate(target, device, stages, like)
        added = publishing.publish(fleet, target, order.version, by, wheels, stages)
    with fleet.database.writing() as db:
        corrections.mark_released(db, order.corrections, order.version)
    return Amended(added, warnings)


@contextmanager
def _scratch(fleet: Fleet) -> Iterator[Path]:
    """The lock dies with its process, so what a killed build left is cleared by the next."""
    lock, scratch = fleet.folder / "locks" / "amending", fleet.folder / "amending"
    lock.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(lock, fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise JumpseatError("Another release is being built. Wait for it to end.") from error
        shutil.rmtree(scratch, ignore_errors=True)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        yield scratch
