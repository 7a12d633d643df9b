"""What every request passes: who may ask, how much, and whether the client is still there."""

import asyncio
import hmac
import threading
from collections.abc import Collection, Mapping
from contextlib import nullcontext

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from jumpseat.protocol.enrolment import is_loopback
from jumpseat.serve.errors import Refusal

MAX_REQUESTS = 40  # at work or waiting
MAX_BYTES = 2_000_000
MAX_UPLOAD_BYTES = 26 << 20  # OpenAI's 25 MiB, and the form around it
UPLOADS = "/v1/audio/transcriptions"
_UPLOADS_AT_ONCE = 4  # the others wait unread, since each may take 150 MB as it is heard
_SECONDS_FOR_BODY = 120


def check_caller(headers: Mapping[str, str], key: str | None) -> None:
    """With no key, being on this machine is the only proof. A browser here lends that to any page,
    which then shows in Origin, or in Host if the page's name was pointed at loopback."""
    if key:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), key.encode())
        if scheme.lower() != "bearer" or not matches:
            raise Refusal("The API key is missing or wrong.", 401, code="invalid_api_key")
        return
    host = headers.get("host", "").lower()
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    if not is_loopback(name):
        raise Refusal(
            "This server answers to localhost alone. For another name, start it with --api-key.",
            403,
        )
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        raise Refusal("Pages from other sites may not use this server.", 403)


def departure(request: Request) -> threading.Event:
    """Is set once nobody waits for this request, for work that runs in other threads."""
    event: threading.Event = request.scope["departure"]
    return event


class Gate:
    def __init__(self, app: ASGIApp, key: str | None, public: Collection[str]) -> None:
        self._app, self._key, self._public = app, key, public
        self._inside, self._uploads = 0, asyncio.Semaphore(_UPLOADS_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        works = request.method == "POST"
        self._inside += works
        scope["departure"], begun = threading.Event(), False

        async def reply(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            if works or not (self._key and scope["path"] in self._public):
                check_caller(request.headers, self._key)
            if works and self._inside > MAX_REQUESTS:
                message = f"The server has {MAX_REQUESTS} requests already. Try again soon."
                raise Refusal(message, 429, code="queue_full")
            async with self._uploads if scope["path"] == UPLOADS else nullcontext():
                body = await _body(request) if works else b""
                await self._while_connected(scope, body, receive, reply)
        except ClientDisconnect:
            pass
        except (Exception, asyncio.CancelledError) as error:
            refusal = Refusal.of(error)
            if not begun:  # or else the connection is cut, which tells the client as much
                await refusal.response()(scope, receive, send)
        finally:
            self._inside -= works
            scope["departure"].set()

    async def _while_connected(
        self, scope: Scope, body: bytes, receive: Receive, send: Send
    ) -> None:
        unread: asyncio.Queue[Message] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": body})
        work = asyncio.ensure_future(self._app(scope, unread.get, send))

        async def watch() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        tasks = work, asyncio.create_task(watch())
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        if work in done:
            work.result()


async def _body(request: Request) -> bytes:
    limit = MAX_UPLOAD_BYTES if request.scope["path"] == UPLOADS else MAX_BYTES
    declared, body = int(request.headers.get("content-length", 0)), bytearray()
    too_large = Refusal(f"The request is over {limit:,} bytes. Send less.", code="too_large")
    if declared > limit:
        raise too_large
    try:
        async with asyncio.timeout(_SECONDS_FOR_BODY):
            async for part in request.stream():
                body += part
                if len(body) > limit:
                    raise too_large
    except TimeoutError as error:
        raise Refusal(f"The request did not arrive in {_SECONDS_FOR_BODY} s.", 408) from error
    return bytes(body)
