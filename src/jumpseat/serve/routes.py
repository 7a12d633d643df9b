"""The HTTP apps for a model and for a guide, and the server loop that runs them."""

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

from jumpseat.serve.completions import CompletionBackend, complete
from jumpseat.serve.errors import ApiError, Json
from jumpseat.serve.middleware import TRANSCRIPTIONS_PATH, AdmissionMiddleware
from jumpseat.serve.model_backend import ModelBackend
from jumpseat.serve.schemas import ChatRequest, CompletionRequest
from jumpseat.web import create_web_server

if TYPE_CHECKING:
    from jumpseat.serve.worker import GuideWorker

_EMBEDDINGS_PATH, _SPEECH_PATH = "/v1/embeddings", "/v1/audio/speech"
_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src 'self' blob:; "
    "base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_model_app(backend: ModelBackend, name: str, key: str | None) -> Starlette:
    async def root(_: Request) -> Response:
        return PlainTextResponse("Jumpseat serves a model here. Point an OpenAI client at /v1.\n")

    async def refuse_without_guide(request: Request) -> NoReturn:
        raise ApiError(f"{request.scope['path']} needs a guide, and this server has a model alone.")

    routes = [
        _post_route(path, refuse_without_guide)
        for path in (_EMBEDDINGS_PATH, _SPEECH_PATH, TRANSCRIPTIONS_PATH)
    ]
    return _create_app(
        backend, name, key, routes, [Route("/", root)], lambda: backend.scheduler.load
    )


def create_guide_app(worker: "GuideWorker", name: str, key: str | None) -> Starlette:
    from jumpseat.serve import media  # a model needs neither FFmpeg nor the voice extra
    from jumpseat.serve.guide_backend import GuideBackend

    async def send_file(path: Path, _: Request) -> Response:
        return FileResponse(path, headers=_PAGE_HEADERS)

    routes = [
        Route("/v1/guide", partial(media.describe_guide, worker)),
        Route("/v1/pictures/{name}", partial(media.send_picture, worker)),
        _post_route(_EMBEDDINGS_PATH, partial(media.create_embeddings, worker)),
        _post_route(_SPEECH_PATH, partial(media.create_speech, worker)),
        _post_route(TRANSCRIPTIONS_PATH, partial(media.create_transcription, worker)),
    ]
    page = [
        Route(f"/{path.name}".removesuffix("index.html"), partial(send_file, path))
        for path in _PAGE.iterdir()
    ]
    return _create_app(GuideBackend(worker), name, key, routes, page, dict)


def _post_route(path: str, handle: Callable[[Request], Awaitable[Response]]) -> Route:
    return Route(path, handle, methods=["POST"])


def _create_app(
    backend: CompletionBackend,
    name: str,
    key: str | None,
    extra_routes: list[Route],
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
            raise ApiError(f"The one model here is {name}.", 404, code="model_not_found")
        return JSONResponse(card)

    async def raise_to_middleware(request: Request, error: Exception) -> NoReturn:
        if isinstance(error, HTTPException) and error.status_code in (404, 405):
            offered = ", ".join(route.path for route in routes if "{" not in route.path)
            message = f"There is no {request.method} {request.scope['path']}. There are {offered}."
            raise ApiError(message, error.status_code)
        raise error

    public = [*public, Route("/health", health)]
    routes = [
        Route("/v1/models", models),
        Route("/v1/models/{name:path}", model),
        _post_route("/v1/chat/completions", partial(complete, ChatRequest, backend, name)),
        _post_route("/v1/completions", partial(complete, CompletionRequest, backend, name)),
        *extra_routes,
    ]
    return Starlette(
        routes=[*routes, *public],
        middleware=[Middleware(AdmissionMiddleware, key, {route.path for route in public})],
        exception_handlers={HTTPException: raise_to_middleware},
    )


async def serve_http(
    app: Starlette, listener: socket.socket, until: Callable[[], Awaitable[object]]
) -> bool:
    """Serves until `until` returns or a signal arrives, and returns True in the first case.

    Requests in flight get a few seconds to finish.
    """
    server = create_web_server(app)
    watch = asyncio.ensure_future(until())
    watch.add_done_callback(lambda _: setattr(server, "should_exit", True))
    await server.serve([listener])
    return watch.done()
