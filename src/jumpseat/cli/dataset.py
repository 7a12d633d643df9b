"""`jumpseat dataset`: writes a pairs file from a bundle's manual."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Threads
from jumpseat.extras import require_extras

MAX_EXAMPLES = 100_000

Pairs = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        envvar="SM_CHANNEL_PAIRS",
        help="Your questions and answers (CSV, XLSX or JSON Lines), or a dataset. May be repeated.",
    ),
]
EndpointUrl = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible writer. Its key is OPENAI_API_KEY."),
]
EndpointModel = Annotated[
    str | None, typer.Option(metavar="NAME", help="If the endpoint has several.")
]
Concurrency = Annotated[
    int, typer.Option(min=1, max=64, help="How many requests the endpoint is sent at once.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1)]


def dataset(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The JSON Lines file to write.")
    ],
    examples: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=MAX_EXAMPLES,
            help="How many to make. By default 1,000, or with --endpoint, some for every unit.",
        ),
    ] = None,
    pairs: Pairs = None,
    endpoint: EndpointUrl = None,
    endpoint_model: EndpointModel = None,
    concurrency: Concurrency = 4,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Only say what the endpoint's work would cost.")
    ] = False,
    seed: Seed = 0,
    threads: Threads = None,
) -> None:
    """Write questions and answers from a bundle's manual, for `build --pairs` and `tune`."""
    with require_extras("studio"):
        from jumpseat.engine.cpus import default_threads
        from jumpseat.studio.tuning.training_data import (
            DatasetOptions,
            estimate_dataset,
            write_dataset,
        )

    recipe = DatasetOptions(pairs or (), endpoint, endpoint_model, None, seed, concurrency)
    if estimate:
        print(estimate_dataset(bundle, output, recipe, examples))
        return
    with stages.show_progress() as stage:
        found = write_dataset(bundle, output, recipe, examples, threads or default_threads(), stage)
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(one.kind for one in found).items())
    held_out = sum(one.split == "test" for one in found)
    print(f"{output}: {len(found):,} examples ({kinds}), of which {held_out:,} are held out")
