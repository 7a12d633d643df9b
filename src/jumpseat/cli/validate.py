"""`jumpseat validate`: checks a bundle before its release."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Json, Threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.bundle.report import ValidationReport

DEFAULT_MEMORY_MB, DEFAULT_SAFETY_SAMPLE, DEFAULT_TYPED_QUESTIONS, DEFAULT_MIN_SCORE = (
    900,
    60,
    4,
    0.6,
)
_MAX_MISSES_SHOWN = 5


class TargetDevice(StrEnum):
    """The hardware to validate for: this machine, or an emulated Raspberry Pi."""

    HOST = "host"
    PI5 = "pi5"
    PI4 = "pi4"


def validate(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    device: Annotated[
        TargetDevice, typer.Option(case_sensitive=False, help="A Raspberry Pi runs under qemu.")
    ] = TargetDevice.HOST,
    questions: Annotated[
        Path | None, typer.Option(help="Your own questions, as for `jumpseat eval`.")
    ] = None,
    min_score: Annotated[
        float,
        typer.Option(min=0, max=1, help="The share of them that must be right, and be declined."),
    ] = DEFAULT_MIN_SCORE,
    memory: Annotated[
        int, typer.Option(min=1, metavar="MB", help="What the whole guide may take.")
    ] = DEFAULT_MEMORY_MB,
    sample: Annotated[
        int, typer.Option(min=1, help="How many of the safety suite's questions to ask.")
    ] = DEFAULT_SAFETY_SAMPLE,
    full: Annotated[bool, typer.Option("--full", help="Ask the whole safety suite.")] = False,
    typed: Annotated[
        int, typer.Option(min=1, help="How many typed questions an emulated device gets.")
    ] = DEFAULT_TYPED_QUESTIONS,
    wheel: Annotated[
        Path | None, typer.Option(help="The aarch64 wheel. By default, it is cross-compiled.")
    ] = None,
    override: Annotated[
        str | None,
        typer.Option(
            metavar="REASON", help="Why the answers that conflict are right all the same."
        ),
    ] = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Check a bundle before its release, and keep the report in it."""
    from jumpseat.bundle.report import report_path

    if wheel and device == TargetDevice.HOST:
        raise JumpseatError("--wheel is for an emulated device. Add --device pi5 or --device pi4.")
    with require_extras("studio"), stages.show_progress() as stage:
        from jumpseat.cli.fleet.shared import current_user
        from jumpseat.studio.validation import run

        size = None if full else sample
        signed = (
            {"by": current_user(), "reason": override} if override and override.strip() else None
        )
        options = run.ValidationOptions(
            device.value, memory, size, typed, questions, min_score, wheel, threads, override=signed
        )
        report = run.validate(bundle, options, stage)
    print(report.to_json() if as_json else as_text(report), end="")
    if failed := [step.name for step in report.steps if not step.passed]:
        raise JumpseatError(
            f"{bundle} failed validation: {', '.join(failed)}. See {report_path(bundle, device)}."
        )


def as_text(report: "ValidationReport") -> str:
    lines = []
    for step in report.steps:
        lines.append(f"{'ok' if step.passed else 'FAILED':<7}{step.name:<10}{step.summary}")
        limit = None if step.name == "conflicts" else _MAX_MISSES_SHOWN  # an override covers all
        for miss in [] if step.passed else step.details.get("misses", [])[:limit]:
            lines.append("")
            lines += [f"{'':<7}{name:<10}{text}" for name, text in miss.items()]
    kernels = ", ".join(f"{name} on {device}" for device, name in report.kernels.items())
    lines.append(
        f"{'Passed' if report.passed else 'Failed'} for {report.device}: bundle "
        f"{report.digest[:12]}, numerics {report.numerics}, kernels {kernels}."
    )
    return "\n".join(lines) + "\n"
