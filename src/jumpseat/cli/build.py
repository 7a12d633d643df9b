from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Threads
from jumpseat.extras import needs


def build(
    manuals: Annotated[
        list[Path],
        typer.Argument(
            metavar="MANUAL...", help="Markdown, PDF, HTML, DOCX or text: files or folders."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="BUNDLE", help="The folder to write.")
    ],
    model: Annotated[
        str | None,
        typer.Option(
            help="A GGUF file, checkpoint folder or hub id. By default, SmolLM2-360M-Instruct."
        ),
    ] = None,
    approved: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your questions and answers: CSV, XLSX or JSON Lines."),
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option(
            metavar="BUNDLE", help="The last edition, so that the guide knows what is new."
        ),
    ] = None,
    language: Annotated[str, typer.Option(metavar="CODE", help="en, de or zh.")] = "en",
    voice: Annotated[
        str | None, typer.Option(help="A Piper voice: its name, or its .onnx file.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Turn a manual into a bundle that answers questions offline."""
    with needs("studio"):
        from jumpseat.studio.build import build_bundle

    with stages.shown() as stage:
        built = build_bundle(
            manuals,
            output,
            model,
            threads,
            stage,
            language=language,
            approved=approved,
            previous=previous,
            voice=voice,
        )
    counts = [f"{built.passages:,} passages"]
    if built.approved:
        counts.append(f"{built.approved:,} approved answers ({built.held:,} held for review)")
    if built.changes is not None:
        counts.append(f"{built.changes:,} changes")
    print(f"{output}: {', '.join(counts)}")
