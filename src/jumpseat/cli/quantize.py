"""`jumpseat quantize`: writes a quantized GGUF file."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import ModelArgument, Threads, refuse_overwriting
from jumpseat.cli.perplexity import parse_activations
from jumpseat.errors import JumpseatError


def quantize(
    model: ModelArgument,
    output: Annotated[Path, typer.Option("--output", "-o", help="The GGUF file to write.")],
    stored: Annotated[
        str | None,
        typer.Option(
            "--type",
            help="q4_0 (the default), q4_1, q5_0, q5_1, q8_0; q2_k to q6_k, such as q4_k_m; "
            "iq4_nl, iq4_xs, iq3_xxs, iq2_xxs; nf4, fp6, w4a8kv4; f16 or f32.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="best; or rtn, imatrix or gptq, joined by + to any of smoothquant, smoothkeys, "
            "omniquant, refit and distill. By default rtn, or imatrix where there is calibration.",
        ),
    ] = None,
    calibration: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="TEXT",
            help="Plain text; may be repeated. By default the model writes its own. "
            "To calibrate on a manual, use build --method.",
        ),
    ] = None,
    tokens: Annotated[
        int | None, typer.Option(help="How many to calibrate on. By default 16,384.")
    ] = None,
    size: Annotated[
        str | None, typer.Option(help="Choose each tensor's type for a file of such as 200MB.")
    ] = None,
    bits: Annotated[
        float | None, typer.Option(help="Choose each tensor's type for so many bits per weight.")
    ] = None,
    activations: Annotated[
        str | None,
        typer.Option(
            help="int8 with a scale for blocks (the default), each token or each tensor; or float."
        ),
    ] = None,
    imatrix: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An importance matrix, as llama.cpp's.")
    ] = None,
    save_imatrix: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the importance matrix.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Write a model as a GGUF file with fewer bits.

    With calibration, the same command goes on where it was stopped.
    """
    from jumpseat.bundle import manifest
    from jumpseat.formats.gguf_file import GgufFile
    from jumpseat.models.convert import bits_per_weight
    from jumpseat.models.source import locate
    from jumpseat.quantize import job
    from jumpseat.quantize.budget import parse_size
    from jumpseat.quantize.perplexity import read_text

    if (Path(model) / manifest.NAME).exists():
        raise JumpseatError(
            f"{model} is a guide. To quantize its model, build it again with --type and --method."
        )
    request = job.QuantizeRequest(
        stored,
        method,
        [read_text(path) for path in calibration or ()],
        tokens,
        activations=activations and parse_activations(activations),
        size=None if size is None else parse_size(size),
        bits=bits,
        imatrix=imatrix,
        save_imatrix=save_imatrix,
        threads=threads,
    )
    source = locate(model)
    taken = {path.resolve() for path in (*(calibration or ()), imatrix) if path}
    for path in filter(None, (output, save_imatrix)):
        refuse_overwriting(source, path)
        if path.resolve() in taken:
            raise JumpseatError(f"{path} is named twice. Name another file to write.")
        taken.add(path.resolve())
    with stages.show_progress() as stage:
        job.quantize(source, output, request, stage, Path(model).name)
    file = GgufFile(output)
    print(f"{output}: {file.bytes / 1e6:.1f} MB, {bits_per_weight(file):.2f} bits per weight")
    if request.has_budget:
        types = Counter(info.type.name for info in file.tensors.values() if len(info.shape) == 2)
        print("Matrices:", ", ".join(f"{count} in {name}" for name, count in types.most_common()))
