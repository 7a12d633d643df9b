"""Middleware for every request: access control, limits, and cancelling on a disconnect."""

import asyncio
import hmac
import threading
from collections.abc import Collection, Mapping
from contextlib import nullcontext

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jumpseat.protocol.enrolment import is_loopback
from jumpseat.serve.errors import ApiError

MAX_REQUESTS = 40  # running or waiting
MAX_BODY_BYTES = 2_000_000
MAX_UPLOAD_BYTES = 26 << 20  # OpenAI's 25 MiB, and the form around it
TRANSCRIPTIONS_PATH = "/v1/audio/transcriptions"
_MAX_CONCURRENT_UPLOADS = 4  # the others wait unread, since transcribing one may take 150 MB
_BODY_TIMEOUT_SECONDS = 120


def check_caller(headers: Mapping[str, str], key: str | None) -> None:
    """Checks the API key or, if the server has none, that no foreign web page is calling.

    With no key, the only credential is being on this machine, and a local browser lends that to any
    page. Such a page shows in Origin, or in Host if its name was rebound to loopback.
    """
    if key:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), key.encode())
        if scheme.lower() != "bearer" or not matches:
            raise ApiError("The API key is missing or wrong.", 401, code="invalid_api_key")
        return
    host = headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        raise ApiError(
            "This server answers to localhost alone. For another name, start it with --api-key.",
            403,
        )
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        raise ApiError("Pages from other sites may not use this server.", 403)


def get_disconnect_event(request: Request) -> threading.Event:
    """Returns an event that is set once nobody waits for this request, for other threads to see."""
    event: threading.Event = request.scope["disconnected"]
    return event


class AdmissionMiddleware:
    """Checks the caller and the limits, reads the body, and runs the app while the client stays.

    It also turns exceptions into error responses. A GET of a `public` path needs no API key.
    """

    def __init__(self, app: ASGIApp, key: str | None, public: Collection[str]) -> None:
        self._app, self._key, self._public = app, key, public
        self._active_requests, self._uploads = 0, asyncio.Semaphore(_MAX_CONCURRENT_UPLOADS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        is_post = request.method == "POST"
        self._active_requests += is_post
        scope["disconnected"], response_started = threading.Event(), False

        async def send_and_note(message: Message) -> None:
            nonlocal response_started
            response_started = True
            await send(message)

        try:
            if is_post or not (self._key and scope["path"] in self._public):
                check_caller(request.headers, self._key)
            if is_post and self._active_requests > MAX_REQUESTS:
                message = f"The server has {MAX_REQUESTS} requests already. Try again soon."
                raise ApiError(message, 429, code="queue_full")
            async with self._uploads if scope["path"] == TRANSCRIPTIONS_PATH else nullcontext():
                body = await _read_body(request) if is_post else b""
                await self._run_while_connected(scope, body, receive, send_and_note)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            api_error = ApiError.from_exception(error)
            if not response_started:  # otherwise the cut connection signals the failure
                await api_error.to_response()(scope, receive, send)
        finally:
            self._active_requests -= is_post
            scope["disconnected"].set()

    async def _run_while_connected(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})
        handler = asyncio.ensure_future(self._app(scope, unread.get, send))

        async def wait_for_disconnect() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        tasks = handler, asyncio.create_task(wait_for_disconnect())
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        if handler in done:
            handler.result()


async def _read_body(request: Request) -> bytes:
    limit = MAX_UPLOAD_BYTES if request.scope["path"] == TRANSCRIPTIONS_PATH else MAX_BODY_BYTES
    declared, body = int(request.headers.get("content-length", 0)), bytearray()
    too_large = ApiError(f"The request is over {limit:,} bytes. Send less.", code="too_large")
    if declared > limit:
        raise too_large
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_SECONDS):
            async for part in request.stream():
                body += part
                if len(body) > limit:
                    raise too_large
    except TimeoutError as error:
        raise ApiError(f"The request did not arrive in {_BODY_TIMEOUT_SECONDS} s.", 408) from error
    return bytes(body)
