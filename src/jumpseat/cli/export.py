"""`jumpseat export`: writes a model's plan and weights for a C program."""

from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import AdapterFile, ModelArgument, refuse_overwriting


def export(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    adapter: AdapterFile = None,
) -> None:
    """Write a model's plan and weights for a C program. A checkpoint is exported as Q8_0."""
    from jumpseat.engine.export import export_plan
    from jumpseat.models.source import as_gguf

    with stages.show_progress() as stage:
        source = as_gguf(model, "q8_0", stage)
    refuse_overwriting(source, output)
    if adapter and adapter.exists():
        refuse_overwriting(adapter, output)
    for number, name in enumerate(export_plan(source, output, adapter)):
        print(f"program {number}: {name}")
