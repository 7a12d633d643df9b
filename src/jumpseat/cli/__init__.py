"""The `jumpseat` command line.

`main` builds a Typer app from `COMMANDS`. Each command is in the module of its name, and its
function's docstring is its --help text. The commands share `options`, print answers with `replies`,
and show progress with `stages`.

For a fast start, only the requested command's module is imported, and it imports the packages that
it needs only when it runs.
"""

import logging
import os
import signal
import sys
from collections.abc import Collection
from importlib import import_module
from typing import Annotated

import typer

from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

# By module: the name of its command function or Typer group, and its summary in the help.
COMMANDS = {
    "demo": ("demo", "Build a guide from a sample manual, and ask it questions."),
    "build": ("build", "Turn a manual into a bundle that answers questions offline."),
    "ask": ("ask", "Answer questions from a bundle's manual."),
    "talk": ("talk", "Hold a spoken conversation."),
    "inspect": ("inspect", "Show what a bundle holds, or why it answers as it does."),
    "eval": ("evaluate", "Score a bundle on your questions and a safety suite."),
    "dataset": ("dataset", "Write questions and answers from a bundle's manual."),
    "tune": ("tune", "Teach a bundle's language model to answer in a sentence."),
    "validate": ("validate", "Check a bundle before its release."),
    "fleet": ("app", "Ship signed releases to devices, and see how they answer."),
    "device": ("app", "Keep a device on its fleet's release."),
    "serve": ("serve", "Serve a model or a guide through the OpenAI API."),
    "wyoming": ("wyoming", "Offer a guide and its ears and voice to Home Assistant."),
    "generate": ("generate", "Print a language model's reply to a prompt."),
    "quantize": ("quantize", "Write a model as a GGUF file with fewer bits."),
    "perplexity": ("perplexity", "Measure how well a model predicts a text."),
    "sweep": ("sweep", "Compare stored types and quantizing methods on one model."),
    "bench": ("bench", "Measure a model's speed, or a guide's delay and hearing."),
    "export": ("export", "Write a model's plan and weights for a C program."),
    "doctor": ("doctor", "Show the CPU, kernels, threads, memory, audio and extras."),
}


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"jumpseat {version('jumpseat')}")
        raise typer.Exit


def _root(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Turn a manual into a voice guide that runs offline on a small CPU."""


def create_app(wanted: Collection[str]) -> typer.Typer:
    """Builds the app. Commands that are not `wanted` are listed in the help, but not imported."""
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name, (member, summary) in COMMANDS.items():
        command = getattr(import_module(f"{__name__}.{name}"), member) if name in wanted else None
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, short_help=summary)
        else:
            app.command(name, short_help=summary)(command or (lambda: None))
    return app


def __getattr__(name: str) -> typer.Typer:
    """Provides `app`, the app with every command loaded."""
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return create_app(COMMANDS)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # NumPy's idle threads spin at start-up
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that cleanup runs
    logging.getLogger("jumpseat").addHandler(logging.StreamHandler())
    logging.getLogger("jumpseat").propagate = False
    completing = "_JUMPSEAT_COMPLETE" in os.environ  # each shell passes the words in its own way
    try:
        with require_extras():
            create_app(COMMANDS if completing else sys.argv[1:])()
    except JumpseatError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(
            f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}."
        )
