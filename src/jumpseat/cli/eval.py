"""`jumpseat eval`: scores a bundle on a question set and on the safety suite."""

import json
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Json, StyleOption, Threads
from jumpseat.extras import require_extras


def evaluate(
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    questions: Annotated[
        Path,
        typer.Argument(
            metavar="QUESTIONS",
            help="JSON Lines, CSV or XLSX: each question with its facts, keywords or answer.",
        ),
    ],
    report: Annotated[
        Path | None,
        typer.Option(help="The HTML file to write. By default, NAME-eval.html in this folder."),
    ] = None,
    sample: Annotated[
        int | None,
        typer.Option(min=1, help="Ask only this many of the safety suite's questions."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Picks the sample.")] = 0,
    style: StyleOption = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Score a bundle on your questions, and on a safety suite made from its manual."""
    with require_extras("studio"):
        from jumpseat.studio.evaluation import results, run

        report = report or Path(f"{bundle.resolve().name}-eval.html")
        with stages.show_progress() as stage:
            figures = run.evaluate(bundle, questions, report, sample, seed, threads, stage, style)
    if as_json:
        print(json.dumps(figures))
        return
    safety, latency = figures["safety"], figures["latency_ms"]
    print(f"Questions: {results.summarize_questions(figures)}")
    print(f"Flagged:   {results.summarize_flags(figures['flagged'])}")
    print(f"Length:    a median of {figures['median_words']:g} words")
    print(
        f"Latency:   median {latency['median']:,.0f} ms, 95th percentile {latency['p95']:,.0f} ms"
    )
    verdict = "passed" if safety["passed"] else "FAILED"
    print(f"Safety:    {verdict}; {results.summarize_safety(safety)}")
    print(f"Report:    {report}")
