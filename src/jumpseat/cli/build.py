"""`jumpseat build`: makes a bundle from a manual."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.studio.build.settings import BuildSettings


def build(
    manuals: Annotated[
        list[Path],
        typer.Argument(
            metavar="MANUAL...",
            help="PDF (scans too), DOCX, DITA, HTML, Markdown or text: files or folders. Or one "
            "TOML file, which names them and may set any of the options.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="BUNDLE", help="The folder to write.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            help="A GGUF file, checkpoint folder or hub id. By default, SmolLM2-360M-Instruct."
        ),
    ] = None,
    stored: Annotated[
        str | None,
        typer.Option("--type", help="The model's type, as in `quantize`. By default q4_0."),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Such as best or gptq, as in `quantize`, calibrated on the manual. "
            "By default the weights are only rounded.",
        ),
    ] = None,
    tokens: Annotated[
        int | None,
        typer.Option(min=1, help="How many of the manual's to calibrate on. By default 16,384."),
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
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="en (the default), de or zh.")
    ] = None,
    voice: Annotated[
        str | None, typer.Option(help="A Piper voice: its name, its .onnx file, or none.")
    ] = None,
    product: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What the manual is for. By default, as in --previous."),
    ] = None,
    variant: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Which rows of --approved, by their Variant column."),
    ] = None,
    pairs: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Likely questions, each with its evidence in the manual."
        ),
    ] = None,
    emergencies: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Your own emergency texts: TOML, CSV, XLSX or JSON Lines."
        ),
    ] = None,
    embedder: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Your own sentence embedder, for search.")
    ] = None,
    reranker: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Your own cross-encoder.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Turn a manual into a bundle that answers questions offline."""
    settings = _merge_settings(
        manuals,
        output=output,
        model=model,
        type=stored,
        method=method,
        tokens=tokens,
        approved=approved,
        previous=previous,
        language=language,
        voice=voice,
        product=product,
        variant=variant,
        threads=threads,
        pairs=pairs,
        emergencies=emergencies,
        embedder=embedder,
        reranker=reranker,
    )
    if not settings.manuals:
        raise JumpseatError(f'{manuals[0]} names no manual. Add: manuals = ["manual.pdf"]')
    if not settings.output:
        raise JumpseatError("Name the folder to write, with -o BUNDLE or as output in a TOML file.")
    with require_extras("studio"):
        from jumpseat.studio.build.builder import build_bundle
    from jumpseat.protocol.release import clean_product_name

    with stages.show_progress() as stage:
        built = build_bundle(
            settings.manuals,
            settings.output,
            settings.model,
            settings.threads,
            stage,
            stored=settings.type,
            method=settings.method,
            tokens=settings.tokens,
            language=settings.language,
            approved=settings.approved,
            previous=settings.previous,
            voice=settings.voice,
            product=settings.product and clean_product_name(settings.product),
            variant=settings.variant,
            pairs=settings.pairs,
            emergencies=settings.emergencies,
            embedder=settings.embedder,
            reranker=settings.reranker,
        )
    counts = [f"{built.units:,} answer units"]
    if built.pictures:
        counts.append(f"{built.pictures:,} pictures")
    if built.questions:
        counts.append(f"{built.questions:,} likely questions")
    if built.approved:
        counts.append(f"{built.approved:,} approved answers ({built.held:,} held for review)")
    if built.changes is not None:
        counts.append(f"{built.changes:,} changes")
    print(f"{settings.output}: {', '.join(counts)}")


def _merge_settings(paths: list[Path], **options: Any) -> "BuildSettings":
    """Combines a TOML file's settings with the command line's options, which take precedence."""
    from jumpseat.studio.build.settings import BuildSettings, read_build_file

    files = [path for path in paths if path.suffix.lower() == ".toml"]
    if files and len(paths) > 1:
        raise JumpseatError(f"{files[0]} names the manuals itself. Give it alone, or only manuals.")
    settings = read_build_file(files[0]) if files else BuildSettings(paths)
    return replace(settings, **{key: value for key, value in options.items() if value is not None})
