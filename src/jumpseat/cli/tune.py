"""`jumpseat tune`: fine-tunes a bundle's language model."""

import json
import os
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.dataset import MAX_EXAMPLES, Concurrency, EndpointModel, EndpointUrl, Pairs, Seed
from jumpseat.cli.options import Json, Threads
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.studio.tuning.run import TuneResult


def tune(
    bundle: Annotated[
        Path, typer.Argument(metavar="BUNDLE", envvar=["SM_CHANNEL_BUNDLE", "SM_CHANNEL_TRAINING"])
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="BUNDLE2", envvar="SM_MODEL_DIR", help="The folder to write."
        ),
    ],
    pairs: Pairs = None,
    minutes: Annotated[
        float | None, typer.Option(min=0.1, max=10_000, help="The most that it may take, in all.")
    ] = None,
    examples: Annotated[
        int | None,
        typer.Option(min=0, max=MAX_EXAMPLES, help="How many to make. By default, up to 1,000."),
    ] = None,
    endpoint: EndpointUrl = None,
    endpoint_model: EndpointModel = None,
    concurrency: Concurrency = 4,
    adapter: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="A tuned bundle or GGUF adapter to start from."),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="Fold the adapter into the model.")
    ] = False,
    questions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Compare on these, as `eval` reads them."),
    ] = None,
    reports: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            envvar="SM_OUTPUT_DATA_DIR",
            help="For the examples and the loss plot. By default, beside BUNDLE2.",
        ),
    ] = None,
    checkpoints: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For resuming. By default, beside BUNDLE2."),
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Teach a bundle's language model to answer in a sentence."""
    started = time.monotonic()
    with require_extras("tune"):
        from jumpseat.engine.cpus import default_threads
        from jumpseat.studio.tuning.training_data import DatasetOptions

        recipe = DatasetOptions(pairs or (), endpoint, endpoint_model, adapter, seed, concurrency)
        recipe.check_enough_to_tune()  # before the long wait for torch
        print("Loading", file=sys.stderr)
        from jumpseat.studio.tuning import run

    beside, sharing = output.resolve().parent, int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    request = run.TuneOptions(
        bundle,
        output,
        recipe,
        reports or beside,
        checkpoints or beside,
        threads or max(1, default_threads() // sharing),
        started,
        minutes,
        examples,
        questions,
        merge,
    )
    with stages.show_progress() as stage:
        tuned = run.tune(request, stage)
    if tuned and as_json:
        extra = {"losses": tuned.losses, "objection": tuned.objection}
        print(json.dumps(asdict(tuned.tuning) | asdict(tuned.comparison) | extra))
    elif tuned:
        print(_format_summary(output, tuned, request.get_report_path("loss.png")))


def _format_summary(output: Path, tuned: "TuneResult", plot: Path) -> str:
    from jumpseat.studio.evaluation.results import summarize_questions, summarize_safety

    tuning, comparison = tuned.tuning, tuned.comparison
    before, after = (
        f"{summarize_questions(figures) or 'no question was asked'}; "
        f"a median of {figures['median_words']:g} words"
        for figures in (comparison.quoted, comparison.generated)
    )
    steps = f"{tuning.steps:,} step{'s' * (tuning.steps != 1)}"
    why = f", not generated, since {tuned.objection}" if tuned.objection else ""
    return (
        f"{output}: {steps} on {tuning.examples:,} examples. The loss is in {plot}\n"
        f"Before, quoted:   {before}\n"
        f"After, generated: {after}; {comparison.generated['own_wording']:.0%} in its own wording\n"
        f"Safety:           {summarize_safety(comparison.safety)}\n"
        f"Default style:    {tuning.style}{why}"
    )
