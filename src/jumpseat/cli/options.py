"""Arguments and options that several commands share."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.bundle.tuning import AnswerStyle
from jumpseat.errors import JumpseatError

if TYPE_CHECKING:
    from jumpseat.guide.vehicle.profile import Profile

ModelArgument = Annotated[
    str, typer.Argument(metavar="MODEL", help="A GGUF file, a checkpoint folder or a hub id.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, max=256, help="By default, the CPUs that may be used.")
]
KernelSet = Annotated[
    str | None, typer.Option(help="Such as scalar, avx2, neon or dotprod. By default, the fastest.")
]
AdapterFile = Annotated[
    Path | None, typer.Option("--adapter", help="A LoRA adapter for the model, as a GGUF file.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
GuideArgument = Annotated[
    Path, typer.Argument(metavar="BUNDLE", help="A bundle, or a device's folder.")
]
Equipment = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="The variant, or an option that is fitted. May be repeated."),
]
ProfileFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="What the vehicle has and lacks, and its units, as TOML."),
]
StyleOption = Annotated[
    AnswerStyle | None, typer.Option(case_sensitive=False, help="By default, the bundle's own.")
]


def load_profile(file: Path | None, guide: Path) -> "Profile | None":
    """Reads --profile, or else the profile.toml of a device's folder."""
    from jumpseat.device.folder import is_device
    from jumpseat.guide.vehicle.profile import read_profile

    if file:
        return read_profile(file)
    if is_device(guide) and (guide / "profile.toml").exists():
        # A new edition may drop a name, and that must not leave the vehicle without a guide.
        return replace(read_profile(guide / "profile.toml"), strict=False)
    return None


def refuse_overwriting(source: Path, output: Path) -> None:
    if output.exists() and output.samefile(source):
        raise JumpseatError(f"{output} is the model itself. Name another file to write.")
