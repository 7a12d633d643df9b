"""Arguments and helpers that the `fleet` commands share."""

import getpass
import json
import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.fleet.folder import Fleet

FleetArgument = Annotated[Path, typer.Argument(metavar="FLEET", help="The fleet's folder.")]
VersionArgument = Annotated[str, typer.Argument(metavar="VERSION")]
ProductOption = Annotated[str | None, typer.Option(help="Needed if the fleet has several.")]


def open_fleet(folder: Path, create: bool = False) -> "Fleet":
    with require_extras("fleet"):
        import_module("uvicorn")  # the other libraries are often there for other reasons
        from jumpseat.fleet.folder import Fleet
    return Fleet(folder, create)


def describe_published(version: str, new_bytes: int) -> str:
    return (
        f"Published {version}, with {decimal(new_bytes)} of new files. "
        "Send it with `jumpseat fleet rollout`."
    )


def quote(text: str) -> str:
    """Quotes someone's words, with any terminal control codes escaped."""
    return f"“{''.join(c if c.isprintable() else repr(c)[1:-1] for c in text)}”"


def print_results(results: Mapping[str, object], as_json: bool) -> None:
    print(json.dumps(results) if as_json else "\n".join(f"{k}: {v}" for k, v in results.items()))


def current_user() -> str:
    """The system user's name, for the audit log."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # in a container, a user may have only a number
        return str(os.getuid())
