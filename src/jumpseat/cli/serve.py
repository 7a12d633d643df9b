"""`jumpseat serve`: runs the OpenAI-compatible server."""

import socket
import sys
from collections.abc import Callable, Coroutine
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import (
    AdapterFile,
    Equipment,
    ProfileFile,
    StyleOption,
    Threads,
    load_profile,
)
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.assistant.assistant import Assistant
    from jumpseat.guide.vehicle.profile import Profile
    from jumpseat.serve.worker import GuideWorker

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")]


def serve(
    target: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|BUNDLE",
            help="A GGUF file, a checkpoint folder, a hub id, a bundle or a device's folder.",
        ),
    ],
    port: Port = 8000,
    host: Host = "127.0.0.1",
    api_key: Annotated[
        str | None,
        typer.Option(envvar="JUMPSEAT_API_KEY", help="Needed to listen beyond this machine."),
    ] = None,
    context: Annotated[
        int | None,
        typer.Option(min=2, help="A model's tokens for each client. By default, up to 8192."),
    ] = None,
    adapter: AdapterFile = None,
    style: StyleOption = None,
    equipment: Equipment = None,
    profile: ProfileFile = None,
    threads: Threads = None,
) -> None:
    """Serve a model or a guide through the OpenAI API, until Ctrl-C."""
    from jumpseat.device import launcher

    path = Path(target)
    launcher.enter(path)
    import asyncio

    from jumpseat.bundle import manifest
    from jumpseat.device.folder import is_device
    from jumpseat.protocol.enrolment import is_loopback
    from jumpseat.sockets import format_address, listen

    with require_extras("serve"):
        from jumpseat.serve import routes

    if api_key and not (api_key.isascii() and api_key.isprintable() and " " not in api_key):
        raise JumpseatError("An API key is made of ASCII letters, digits and signs, with no space.")
    if not (api_key or is_loopback(host)):
        raise JumpseatError(
            f"Other machines could reach {host or 'that address'}, so it needs an API key. "
            "Give --api-key, or set JUMPSEAT_API_KEY."
        )
    is_guide = is_device(path) or (path / manifest.NAME).exists()
    if is_guide and (adapter or context):
        raise JumpseatError(f"--adapter and --context are for a model, and {path} is a guide.")
    if not is_guide and (style or equipment):
        raise JumpseatError(f"--style and --equipment are for a guide, and {target} is not one.")
    if not is_guide and profile:
        raise JumpseatError(f"--profile is for a guide, and {target} is not one.")

    with listen(host, port) as listener:
        url = f"http://{format_address(listener)}"
        if is_guide:

            async def run_server(worker: "GuideWorker", name: str, copy: socket.socket) -> bool:
                with require_extras("serve"):
                    app = routes.create_guide_app(worker, name, api_key)
                print(f"Serving {name} at {url}/v1, and its page at {url}/", file=sys.stderr)
                return await routes.serve_http(app, copy, worker.until_restart)

            run_guide(path, listener, run_server, threads, equipment, style, profile)
            return
        from jumpseat.engine.model import Model
        from jumpseat.models.source import as_gguf
        from jumpseat.serve.model_backend import ModelBackend

        with stages.show_progress() as stage:
            file = as_gguf(target, "q8_0", stage)
        backend = ModelBackend(Model(file, threads, adapter=adapter), context)
        name = path.absolute().name.removesuffix(".gguf") if path.exists() else target
        print(f"Serving {name} at {url}/v1", file=sys.stderr)
        with closing(backend.scheduler):
            app = routes.create_model_app(backend, name, api_key)
            asyncio.run(routes.serve_http(app, listener, asyncio.Event().wait))


def run_guide(
    folder: Path,
    listener: socket.socket,
    run_server: Callable[["GuideWorker", str, socket.socket], Coroutine[None, None, bool]],
    threads: int | None,
    equipment: list[str] | None,
    style: str | None,
    profile: Path | None = None,
) -> None:
    """Opens a guide or a device's folder, and serves it with `run_server`.

    `run_server` returns True when a new release carries another application, which then takes over.
    """
    import asyncio

    with require_extras("voice"):
        from jumpseat.device import launcher
        from jumpseat.device.assistant_source import open_source
        from jumpseat.serve.worker import GuideWorker

    load = partial(_load_assistant, threads=threads, equipment=equipment or [], style=style)
    load = partial(load, profile=load_profile(profile, folder))
    with (
        closing(open_source(folder, load)) as source,
        closing(GuideWorker(source, threads)) as worker,
    ):
        while asyncio.run(run_server(worker, folder.resolve().name, listener.dup())):
            source.flush()
            launcher.enter(folder)  # returns only if the new application fails, and is rolled back


def _load_assistant(
    folder: Path,
    threads: int | None,
    equipment: list[str],
    style: str | None,
    profile: "Profile | None",
) -> "Assistant":
    from jumpseat.assistant.assistant import Assistant
    from jumpseat.bundle.manifest import Part, read_manifest

    speaks = Part.VOICE in read_manifest(folder).files
    return Assistant(
        folder,
        hears=True,
        speaks=speaks,
        threads=threads,
        equipment=equipment,
        style=style,
        profile=profile,
    )
