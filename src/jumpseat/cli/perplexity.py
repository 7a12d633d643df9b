"""`jumpseat perplexity`: scores a model on a text, alone or against another model."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Json, KernelSet, ModelArgument, Threads

TextArgument = Annotated[Path, typer.Argument(metavar="TEXT", help="A UTF-8 text to predict.")]
Context = Annotated[int, typer.Option(help="Tokens in a chunk, whose second half is scored.")]


def parse_activations(name: str) -> str:
    """Normalizes an --activations value. Users know the default, `blocks`, as int8."""
    return "blocks" if name.lower() == "int8" else name.lower()


def perplexity(
    model: ModelArgument,
    text: TextArgument,
    against: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Also compare with this model.")
    ] = None,
    context: Context = 512,
    chunks: Annotated[int | None, typer.Option(min=1, help="By default, the whole text.")] = None,
    activations: Annotated[
        str | None,
        typer.Option(help="blocks, token, tensor or float. By default, the file's own choice."),
    ] = None,
    threads: Threads = None,
    kernels: KernelSet = None,
    as_json: Json = False,
) -> None:
    """Measure how well a model predicts a text, and how far it is from another model.

    A checkpoint runs unquantized, as F16.
    """
    from jumpseat.engine.model import Model
    from jumpseat.models.source import as_gguf
    from jumpseat.quantize.perplexity import (
        check_same_vocabulary,
        measure_perplexity,
        read_text,
        split_into_chunks,
    )

    words, reference = read_text(text), None
    activations = activations and parse_activations(activations)
    with stages.show_progress() as stage:
        subject = Model(as_gguf(model, "f16", stage), threads, kernels, activations=activations)
        ids = split_into_chunks(subject, words, context, chunks)
        if against is not None:
            reference = Model(as_gguf(against, "f16", stage), threads, kernels)
            check_same_vocabulary(subject, reference, ids, against)
        score = measure_perplexity(subject, ids, reference, stage("Measuring"))
    if as_json:
        figures = {name: value for name, value in asdict(score).items() if value is not None}
        print(json.dumps({"chunks": len(ids), "context": context, **figures}))
        return
    print(f"Scored         {score.tokens:,} tokens, in chunks of {context:,}")
    print(f"Perplexity     {score.perplexity:.4f} +/- {score.perplexity_error:.4f}")
    print(f"Cross-entropy  {score.cross_entropy:.4f} +/- {score.cross_entropy_error:.4f} nats")
    if reference:
        print(
            f"\nAgainst {against}, whose perplexity is {score.reference_perplexity:.4f}:\n"
            f"Ratio to that  {score.perplexity_ratio:.4f} +/- {score.perplexity_ratio_error:.4f}\n"
            f"KL divergence  {score.kl:.6f} +/- {score.kl_error:.6f} nats\n"
            f"Same top token {score.top_agreement:.2%} +/- {score.top_agreement_error:.2%}"
        )
