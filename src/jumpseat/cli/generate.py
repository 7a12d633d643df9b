"""`jumpseat generate`: runs a language model on one prompt."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import AdapterFile, Json, KernelSet, ModelArgument, Threads
from jumpseat.errors import JumpseatError


def generate(
    model: ModelArgument,
    prompt: Annotated[str, typer.Argument(metavar="PROMPT")],
    system: Annotated[str | None, typer.Option(help="A system message.")] = None,
    raw: Annotated[
        bool, typer.Option("--raw", help="Continue the text, with no chat template.")
    ] = False,
    max_tokens: Annotated[int, typer.Option("--max-tokens", "-n")] = 256,
    temperature: Annotated[float, typer.Option(help="0 takes the likeliest token.")] = 0.0,
    top_k: Annotated[int, typer.Option(help="0 keeps all tokens.")] = 0,
    top_p: float = 1.0,
    min_p: float = 0.0,
    repetition_penalty: float = 1.0,
    seed: int | None = None,
    stop: Annotated[
        list[str] | None, typer.Option(help="End before this text. May be repeated.")
    ] = None,
    logprobs: Annotated[
        int | None,
        typer.Option(help="With --json: give log-probabilities, with this many alternatives."),
    ] = None,
    drafts: Annotated[
        bool, typer.Option(help="Guess ahead by prompt lookup. The reply is the same.")
    ] = True,
    adapter: AdapterFile = None,
    cache_bits: Annotated[
        int | None, typer.Option(help="16, 8 or 4. By default, the file's choice or 16.")
    ] = None,
    activations: Annotated[
        str | None,
        typer.Option(help="blocks, token, tensor or float. By default, the file's or blocks."),
    ] = None,
    threads: Threads = None,
    decode_threads: Annotated[int | None, typer.Option(help="By default, as --threads.")] = None,
    kernels: KernelSet = None,
    as_json: Json = False,
) -> None:
    """Print a language model's reply to a prompt."""
    from jumpseat.engine.model import Model
    from jumpseat.engine.sampling import SamplingParams
    from jumpseat.models.source import as_gguf

    if logprobs is not None and not as_json:
        raise JumpseatError("--logprobs needs --json.")
    settings = SamplingParams(  # refuses a bad one before a model is downloaded
        max_tokens=max_tokens,
        temperature=temperature,
        top_k=top_k,
        top_p=top_p,
        min_p=min_p,
        repetition_penalty=repetition_penalty,
        seed=seed,
        stop=stop or (),
        logprobs=logprobs,
        drafts=drafts,
    )
    with stages.show_progress() as stage:
        path = as_gguf(model, "q8_0", stage)
    loaded = Model(
        path,
        threads,
        kernels,
        decode_threads=decode_threads,
        cache_bits=cache_bits,
        activations=activations,
        adapter=adapter,
    )
    messages = [{"role": "system", "content": system or ""}, {"role": "user", "content": prompt}]
    reply = loaded.generate(messages if system else prompt, raw=raw, **vars(settings))
    for piece in reply:
        if not as_json:
            print(piece, end="", flush=True)
    result = {"text": reply.text, "tokens": reply.tokens, "finish_reason": reply.finish_reason}
    print(json.dumps(result | {"logprobs": [*map(asdict, reply.logprobs)]}) if as_json else "")
