"""The fleet's server, as a link and as a source."""

import json
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import urllib3

from jumpseat.device.folder import Device
from jumpseat.device.transport.base import (
    CHUNK_BYTES,
    Body,
    Cut,
    Missing,
    Stalled,
    at_most,
    retried,
)
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import AUTHORITY, SERVER_NAME, checked_url
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, Code, Rejected, encoded
from jumpseat.protocol.stored import Json

_PATIENCE_SECONDS = 30
_SLOWEST_BYTES_PER_SECOND = 1000


class Server:
    def __init__(self, device: Device) -> None:
        enrolment = device.enrolment
        self._url = checked_url(enrolment.url).rstrip("/")
        self._thing = f"things/{enrolment.name}"
        self._credential = {"Authorization": f"Bearer {enrolment.token}"}
        common: dict[str, Any] = {"retries": False, "timeout": _PATIENCE_SECONDS}
        self._fleet = self._storage = urllib3.PoolManager(**common)
        if self._url.startswith("https") and not enrolment.public_server:
            context = ssl.create_default_context(cafile=device.folder / AUTHORITY)
            self._fleet = urllib3.PoolManager(
                ssl_context=context, server_hostname=SERVER_NAME, **common
            )

    def request(self, operation: str, message: Json) -> Json:
        return retried(lambda: self._post(f"{self._thing}/jobs/{operation}", message))

    def tell(self, status: Json) -> None:
        retried(lambda: self._post(f"{self._thing}/status", status))

    def deliver(self, batch: Json) -> Json:
        return self._post(f"{self._thing}/events", batch)

    @contextmanager
    def open(self, name: str, offset: int) -> Iterator[Body]:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        with self._ask("GET", name, headers) as reply:
            if reply.status == 404:
                raise Missing(f"The fleet no longer has {name}. Publish the release again.")
            start = re.match(r"bytes (\d{1,18})-", reply.headers.get("Content-Range", ""))
            if reply.status == 206 and start and int(start[1]) <= offset:
                yield int(start[1]), _chunks(reply)
            elif reply.status == 200:
                yield 0, _chunks(reply)
            else:
                raise JumpseatError(f"{self._url} answered {reply.status} when asked for {name}.")

    def _post(self, path: str, message: Json) -> Json:
        with self._ask(
            "POST", path, {"Content-Type": "application/json"}, body=encoded(message)
        ) as reply:
            body = b"".join(at_most(_chunks(reply), MAX_MESSAGE_BYTES, "the fleet's reply"))
        try:
            content = dict(json.loads(body))
        except (ValueError, TypeError, RecursionError):
            content = {}
        if reply.status == 400 and "code" in content:
            raise Rejected(content)
        if reply.status == 413:
            raise Rejected({"code": Code.INVALID_REQUEST, "message": "It is too large."})
        if reply.status != 200 or "timestamp" not in content:
            raise JumpseatError(f"{self._url} answered {reply.status}, and not as a fleet does.")
        return content

    @contextmanager
    def _ask(
        self, method: str, path: str, headers: dict[str, str], **options: Any
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        options |= {"preload_content": False, "decode_content": False, "redirect": False}
        try:
            url = f"{self._url}/v1/{path}"
            reply = self._fleet.request(method, url, headers=headers | self._credential, **options)
            # Each request gets a fresh presigned address, which never sees the credential.
            if method == "GET" and (location := reply.get_redirect_location()):
                reply.close()
                if self._url.startswith("https") and not location.startswith("https://"):
                    raise JumpseatError(f"{self._url} redirected to storage that has no HTTPS.")
                reply = self._storage.request(
                    method, checked_url(location), headers=headers, **options
                )
                if reply.status == 403:
                    raise Cut("The storage refused the address, which may have expired.")
            try:
                if reply.status in (401, 403):
                    raise JumpseatError(
                        f"{self._url} does not accept this device's credential. "
                        "If it was revoked, enrol the device again."
                    )
                if reply.status == 429 or reply.status >= 500:
                    raise Cut(f"{self._url} answered {reply.status}. Try again later.")
                yield reply
            finally:
                reply.close()  # a body that was read to its end has given its connection back
        except urllib3.exceptions.HTTPError as error:
            cause = error.__cause__ or error
            kind = Stalled if isinstance(cause, TimeoutError) else Cut
            raise kind(f"No connection to {self._url}: {cause}. Try again later.") from error


def _chunks(reply: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while chunk := reply.read1(CHUNK_BYTES, decode_content=False):
        yield chunk
        earned = deadline + len(chunk) / _SLOWEST_BYTES_PER_SECOND
        deadline = min(earned, time.monotonic() + _PATIENCE_SECONDS)
        if time.monotonic() > deadline:
            raise Stalled("The connection is too slow. Try again later.")
