"""Storage of validation reports: one per device, in the bundle's folder but outside its digest.

A report names the digest that it was made for, so one left over from an earlier build is ignored.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from jumpseat.bundle.manifest import bundle_digest
from jumpseat.files import write_atomically
from jumpseat.versioned import decode_versioned

FORMAT = "jumpseat-validation"
VERSION = 1
DEVICES = ("host", "pi5", "pi4")
_MAX_BYTES = 1 << 24


@dataclass(frozen=True)
class ReferenceAnswer:
    """A question with the answer that the host gave, for a device's health check to ask again."""

    question: str
    answer: str
    declined: bool


@dataclass(frozen=True)
class ValidationStep:
    """The result of one step of validation."""

    name: str
    passed: bool
    summary: str  # one line, for people
    details: dict[str, Any]


@dataclass(frozen=True)
class ValidationReport:
    """The results of validating one bundle for one kind of device."""

    digest: str
    device: str
    created: str  # ISO 8601, in UTC
    application: str  # the version of Jumpseat that ran
    numerics: int
    kernels: dict[str, str]  # by device: the host's, and an emulated device's
    steps: list[ValidationStep]
    checks: list[ReferenceAnswer]

    @property
    def passed(self) -> bool:
        return bool(self.steps) and all(step.passed for step in self.steps)

    def to_json(self) -> str:
        head = {"format": FORMAT, "version": VERSION, "passed": self.passed}
        return json.dumps(head | asdict(self)) + "\n"


def report_path(folder: Path, device: str) -> Path:
    return folder / f"validation-{device}.json"


def write_report(folder: Path, report: ValidationReport) -> None:
    with write_atomically(report_path(folder, report.device)) as partial:
        partial.write_text(report.to_json(), "utf-8")


def read_reports(folder: Path) -> dict[str, ValidationReport]:
    """Returns the reports for the bundle's current digest, passing or not, by device."""
    digest, paths = (
        bundle_digest(folder),
        {device: report_path(folder, device) for device in DEVICES},
    )
    reports = {device: _read_report(path) for device, path in paths.items() if path.exists()}
    return {name: r for name, r in reports.items() if (r.device, r.digest) == (name, digest)}


def passing_reports(folder: Path) -> dict[str, ValidationReport]:
    return {device: report for device, report in read_reports(folder).items() if report.passed}


def _read_report(path: Path) -> ValidationReport:
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    complaint = "is not a validation report. Remove it, and run `jumpseat validate` again."
    return decode_versioned(data, path, VERSION, _parse_report, name=FORMAT, complaint=complaint)


def _parse_report(fields: dict[str, Any]) -> ValidationReport:
    stated = fields.pop("passed")
    fields["steps"] = [ValidationStep(**step) for step in fields["steps"]]
    fields["checks"] = [ReferenceAnswer(**check) for check in fields["checks"]]
    report = ValidationReport(**fields)
    if stated is not report.passed:
        raise ValueError(stated)
    return report
