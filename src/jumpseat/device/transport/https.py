"""Messages and files over HTTPS."""

import json
import re
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import urllib3

from jumpseat.device import watchdog
from jumpseat.device.folder import Device
from jumpseat.device.transport.base import (
    CHUNK_BYTES,
    ConnectionLost,
    ConnectionStalled,
    FileBody,
    FileMissing,
    limit_bytes,
    retry,
)
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import AUTHORITY_FILE, SERVER_NAME, validate_url
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, ErrorCode, RequestRejected, encode_message
from jumpseat.protocol.stored import Json

_TIMEOUT_SECONDS = 30
_SLOWEST_BYTES_PER_SECOND = 1000


class HttpsTransport:
    """A client of the fleet's server, which is both a `Transport` and a `FileSource`."""

    def __init__(self, device: Device) -> None:
        enrolment = device.enrolment
        self._url = validate_url(enrolment.url).rstrip("/")
        self._thing = f"things/{enrolment.name}"
        self._credential = {"Authorization": f"Bearer {enrolment.token}"}
        common: dict[str, Any] = {"retries": False, "timeout": _TIMEOUT_SECONDS}
        self._fleet = self._storage = urllib3.PoolManager(**common)
        if self._url.startswith("https") and not enrolment.public_server:
            context = ssl.create_default_context(cafile=device.folder / AUTHORITY_FILE)
            self._fleet = urllib3.PoolManager(
                ssl_context=context, server_hostname=SERVER_NAME, **common
            )

    def request(self, operation: str, message: Json) -> Json:
        return retry(lambda: self._post(f"{self._thing}/jobs/{operation}", message))

    def send_status(self, status: Json) -> None:
        retry(lambda: self._post(f"{self._thing}/status", status))

    def deliver(self, batch: Json) -> Json:
        return self._post(f"{self._thing}/events", batch)

    def close(self) -> None:
        self._fleet.clear()

    @contextmanager
    def open(self, name: str, offset: int) -> Iterator[FileBody]:
        headers = {"Range": f"bytes={offset}-"} if offset else {}
        with self._send("GET", name, headers) as reply:
            if reply.status == 404:
                raise FileMissing(f"The fleet no longer has {name}. Publish the release again.")
            start = re.match(r"bytes (\d{1,18})-", reply.headers.get("Content-Range", ""))
            if reply.status == 206 and start and int(start[1]) <= offset:
                yield int(start[1]), _read_chunks(reply)
            elif reply.status == 200:
                yield 0, _read_chunks(reply)
            else:
                raise JumpseatError(f"{self._url} answered {reply.status} when asked for {name}.")

    def _post(self, path: str, message: Json) -> Json:
        with self._send(
            "POST", path, {"Content-Type": "application/json"}, body=encode_message(message)
        ) as reply:
            body = b"".join(
                limit_bytes(_read_chunks(reply), MAX_MESSAGE_BYTES, "the fleet's reply")
            )
        try:
            content = dict(json.loads(body))
        except (ValueError, TypeError, RecursionError):
            content = {}
        if reply.status == 400 and "code" in content:
            raise RequestRejected(content)
        if reply.status == 413:
            raise RequestRejected(
                {"code": ErrorCode.INVALID_REQUEST, "message": "It is too large."}
            )
        if reply.status != 200 or "timestamp" not in content:
            raise JumpseatError(f"{self._url} answered {reply.status}, and not as a fleet does.")
        return content

    @contextmanager
    def _send(
        self, method: str, path: str, headers: dict[str, str], **options: Any
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        options |= {"preload_content": False, "decode_content": False, "redirect": False}
        watchdog.allow_seconds(4 * _TIMEOUT_SECONDS)  # to connect and to read, at two servers
        try:
            url = f"{self._url}/v1/{path}"
            reply = self._fleet.request(method, url, headers=headers | self._credential, **options)
            # Each request gets a fresh presigned address, which never sees the credential.
            if method == "GET" and (location := reply.get_redirect_location()):
                reply.close()
                if self._url.startswith("https") and not location.startswith("https://"):
                    raise JumpseatError(f"{self._url} redirected to storage that has no HTTPS.")
                reply = self._storage.request(
                    method, validate_url(location), headers=headers, **options
                )
                if reply.status == 403:
                    raise ConnectionLost("The storage refused the address, which may have expired.")
            try:
                if reply.status in (401, 403):
                    raise JumpseatError(
                        f"{self._url} does not accept this device's credential. "
                        "If it was revoked, enrol the device again."
                    )
                if reply.status == 429 or reply.status >= 500:
                    raise ConnectionLost(f"{self._url} answered {reply.status}. Try again later.")
                yield reply
            finally:
                reply.close()  # a body that was read to its end has given its connection back
        except urllib3.exceptions.HTTPError as error:
            cause = error.__cause__ or error
            kind = ConnectionStalled if isinstance(cause, TimeoutError) else ConnectionLost
            raise kind(f"No connection to {self._url}: {cause}. Try again later.") from error


def _read_chunks(reply: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    """Yields a reply's body, and gives up on one that stays under the slowest rate."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while chunk := reply.read1(CHUNK_BYTES, decode_content=False):
        watchdog.allow_seconds(_TIMEOUT_SECONDS)
        yield chunk
        earned = deadline + len(chunk) / _SLOWEST_BYTES_PER_SECOND
        deadline = min(earned, time.monotonic() + _TIMEOUT_SECONDS)
        if time.monotonic() > deadline:
            raise ConnectionStalled("The connection is too slow. Try again later.")
