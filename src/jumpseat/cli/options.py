"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from jumpseat.bundle.tuning import AnswerStyle
from jumpseat.errors import JumpseatError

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
StyleOption = Annotated[
    AnswerStyle | None, typer.Option(case_sensitive=False, help="By default, the bundle's own.")
]


def refuse_overwriting(source: Path, output: Path) -> None:
    if output.exists() and output.samefile(source):
        raise JumpseatError(f"{output} is the model itself. Name another file to write.")
