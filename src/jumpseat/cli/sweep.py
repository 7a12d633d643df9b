"""`jumpseat sweep`: compares quantization types and methods on one model."""

import json
import logging
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import Json, ModelArgument, Threads
from jumpseat.cli.perplexity import Context, TextArgument, parse_activations
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.engine.model import Model

log = logging.getLogger(__name__)

_OUTLIER_TOKENS = 2048
_TYPES = ("q8_0", "q5_0", "iq4_nl", "q4_0")
_METHODS = ("rtn", "imatrix", "gptq")
_LIST_HELP = "May be repeated, or a list with commas."


def sweep(
    model: ModelArgument,
    text: TextArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for results and pictures.")
    ] = Path("sweep"),
    types: Annotated[
        list[str] | None,
        typer.Option("--type", "--types", help=f"{_LIST_HELP} By default {','.join(_TYPES)}."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method", "--methods", help=f"{_LIST_HELP} By default {','.join(_METHODS)}."
        ),
    ] = None,
    activations: Annotated[
        list[str] | None, typer.Option(help=f"blocks, token, tensor or float. {_LIST_HELP}")
    ] = None,
    peer: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Another tool's GGUF file of it. May be repeated."),
    ] = None,
    calibration: Annotated[
        list[Path] | None,
        typer.Option(metavar="TEXT", help="May be repeated. With none, the model writes it."),
    ] = None,
    tokens: Annotated[int | None, typer.Option(min=1, help="How many to calibrate on.")] = None,
    context: Context = 512,
    chunks: Annotated[int, typer.Option(min=1, help="How many to measure on.")] = 10,
    keep: Annotated[bool, typer.Option("--keep", help="Keep the quantized files.")] = False,
    threads: Threads = None,
    as_json: Json = False,
) -> None:
    """Quantize a model to several types by several methods, and draw what each loses.

    The same command goes on where it was stopped.
    """
    from jumpseat.engine.model import Model
    from jumpseat.formats.gguf_file import GgufFile
    from jumpseat.models.source import as_gguf
    from jumpseat.quantize.perplexity import read_text, split_into_chunks
    from jumpseat.quantize.sweep_results import as_table

    with require_extras("studio"):
        from jumpseat.quantize import plots
        from jumpseat.quantize.request import QuantizeRequest
        from jumpseat.quantize.sweep import Sweep, build_requests

    words, texts = read_text(text), [read_text(path) for path in calibration or ()]
    if words in texts:
        log.warning("%s is also calibrated on, which flatters the calibrated methods.", text)
    common = QuantizeRequest(texts=texts, tokens=tokens, threads=threads)
    kinds = [parse_activations(name) for name in _split_commas(activations)]
    requests = build_requests(
        _split_commas(types) or _TYPES, _split_commas(methods) or _METHODS, kinds, common
    )
    peers = [GgufFile(path).path for path in peer or ()]  # a damaged one is named before any work
    if output.exists() and not output.is_dir():
        raise JumpseatError(f"{output} is a file. Name a folder to write in.")
    title = Path(model).name.removesuffix(".gguf")
    with stages.show_progress() as stage:
        source = as_gguf(model, "f16", stage)
        ids = split_into_chunks(Model(source, threads), words, context, chunks)
        job = Sweep(source, ids, output, _measure_speeds, threads, keep)
        results = job.run([*peers, *requests], stage)
    plots.save(plots.plot_loss(results, title), output / "loss.png")
    print(json.dumps([asdict(each) for each in results]) if as_json else as_table(results))
    brief = replace(common, tokens=min(tokens or _OUTLIER_TOKENS, _OUTLIER_TOKENS))
    with stages.show_progress() as stage:
        outliers = job.find_outliers(brief, stage)
    plots.save(plots.plot_outliers(outliers, title), output / "outliers.png")
    print(f"Drew {output / 'loss.png'} and {output / 'outliers.png'}.", file=sys.stderr)


def _split_commas(values: list[str] | None) -> list[str]:
    names = (name.strip().lower() for value in values or () for name in value.split(","))
    return [name for name in names if name]


def _measure_speeds(model: "Model") -> tuple[float, float]:
    from jumpseat.bench.engine.cases import CASES, time_case

    return time_case(model, CASES["prefill_512"]), time_case(model, CASES["decode"])
