"""The routes of a model and of a guide, and the server that carries them."""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from jumpseat.serve.completions import Author, complete
from jumpseat.serve.errors import Json, Refusal
from jumpseat.serve.middleware import UPLOADS, Gate
from jumpseat.serve.model_backend import ModelAuthor
from jumpseat.serve.schemas import Chat, Completion
from jumpseat.web import web_server

if TYPE_CHECKING:
    from jumpseat.serve.worker import GuideWorker

_EMBEDDINGS, _SPEECH = "/v1/embeddings", "/v1/audio/speech"
_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; base-uri 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def model_app(author: ModelAuthor, name: str, key: str | None) -> Starlette:
    async def root(_: Request) -> Response:
        return PlainTextResponse("Jumpseat serves a model here. Point an OpenAI client at /v1.\n")

    async def needs_guide(request: Request) -> NoReturn:
        raise Refusal(f"{request.scope['path']} needs a guide, and this server has a model alone.")

    routes = [_post(path, needs_guide) for path in (_EMBEDDINGS, _SPEECH, UPLOADS)]
    return _app(author, name, key, routes, [Route("/", root)], lambda: author.scheduler.load)


def guide_app(worker: "GuideWorker", name: str, key: str | None) -> Starlette:
    from jumpseat.serve import media  # a model needs neither FFmpeg nor the voice extra
    from jumpseat.serve.guide_backend import GuideAuthor

    async def file(path: Path, _: Request) -> Response:
        return FileResponse(path, headers=_PAGE_HEADERS)

    routes = [
        _post(_EMBEDDINGS, partial(media.embeddings, worker)),
        _post(_SPEECH, partial(media.speech, worker)),
        _post(UPLOADS, partial(media.transcriptions, worker)),
    ]
    page = [
        Route(f"/{path.name}".removesuffix("index.html"), partial(file, path))
        for path in _PAGE.iterdir()
    ]
    return _app(GuideAuthor(worker), name, key, routes, page, dict)


def _post(path: str, handle: Callable[[Request], Awaitable[Response]]) -> Route:
    return Route(path, handle, methods=["POST"])


def _app(
    author: Author,
    name: str,
    key: str | None,
    own: list[Route],
    public: list[Route],
    load: Callable[[], dict[str, int]],
) -> Starlette:
    card: Json = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "local"}

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok", **load()})

    async def models(_: Request) -> Response:
        return JSONResponse({"object": "list", "data": [card]})

    async def model(request: Request) -> Response:
        if request.path_params["name"] != name:
            raise Refusal(f"The one model here is {name}.", 404, code="model_not_found")
        return JSONResponse(card)

    async def leave_to_gate(request: Request, error: Exception) -> NoReturn:
        if isinstance(error, HTTPException) and error.status_code in (404, 405):
            offered = ", ".join(route.path for route in routes if "{" not in route.path)
            message = f"There is no {request.method} {request.scope['path']}. There are {offered}."
            raise Refusal(message, error.status_code)
        raise error

    public = [*public, Route("/health", health)]
    routes = [
        Route("/v1/models", models),
        Route("/v1/models/{name:path}", model),
        _post("/v1/chat/completions", partial(complete, Chat, author, name)),
        _post("/v1/completions", partial(complete, Completion, author, name)),
        *own,
    ]
    return Starlette(
        routes=[*routes, *public],
        middleware=[Middleware(Gate, key, {route.path for route in public})],
        exception_handlers={HTTPException: leave_to_gate},
    )


async def serve_http(
    app: Starlette, listener: socket.socket, until: Callable[[], Awaitable[object]]
) -> bool:
    """Returns whether `until` ended it, and not a signal. Requests get a few seconds to finish."""
    server = web_server(app)
    watch = asyncio.ensure_future(until())
    watch.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])
    return watch.done()
