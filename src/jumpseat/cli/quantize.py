from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import ModelArgument, refuse_overwriting


def quantize(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The GGUF file to write.")],
    stored: Annotated[str, typer.Option("--type", help="q4_0, q8_0, f16 or f32.")] = "q4_0",
) -> None:
    """Write a model as a GGUF file, with its weights rounded to the nearest."""
    from jumpseat.formats.gguf_file import GgufFile
    from jumpseat.models.convert import bits_per_weight, convert, recipe_named
    from jumpseat.models.source import locate

    recipe, source = recipe_named(stored), locate(model)
    refuse_overwriting(source, output)
    with stages.shown() as stage:
        convert(source, output, recipe, stage, Path(model).name)
    file = GgufFile(output)
    print(f"{output}: {file.bytes / 1e6:.1f} MB, {bits_per_weight(file):.2f} bits per weight")
