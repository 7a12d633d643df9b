"""Writes likely questions with a model at an OpenAI-compatible endpoint."""

import json
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import urllib3

from jumpseat.bundle.units.unit import Unit
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import is_loopback
from jumpseat.studio.teaching.batches import RESUMABLE, MalformedReplyError, WrittenQuestions
from jumpseat.studio.teaching.prompt import make_messages, parse_reply
from jumpseat.studio.tuning.retries import STALLED, EndpointRetry

_MAX_REPLY_BYTES = 1 << 20
_MAX_REPLY_SECONDS = 600  # for a server that keeps the connection alive with blanks
_RETRIES = EndpointRetry(
    total=8,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)
_OPENAI_URL = "https://api.openai.com/v1"


class EndpointWriter:
    """An example writer that sends one chat completion request for each batch.

    OPENAI_API_KEY is for the server that OPENAI_BASE_URL names, by default OpenAI's, and goes to no
    other. Without that variable, a server on this machine gets it too, once it asks for a key.
    """

    batch_size = 6
    identity = "endpoint"  # so that another address or model can finish a run

    def __init__(self, url: str, model: str | None) -> None:
        scheme, host, _ = origin = _parse_origin(url)
        self._url, self._model = url.rstrip("/").removesuffix("/chat/completions"), model
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        named = os.environ.get("OPENAI_BASE_URL", "").strip()
        self._credential = {"Authorization": f"Bearer {key}"} if key else {}
        is_its_own = bool(key) and origin == _parse_origin(named or _OPENAI_URL)
        if is_its_own and scheme == "http" and not is_loopback(host):
            raise JumpseatError(
                f"Plain HTTP would show OPENAI_API_KEY to the network. Use https:// for {host}, "
                "or unset the key."
            )
        self._headers = self._credential if is_its_own else {}
        self._may_ask_for_key = is_loopback(host) and not named
        self._pool = urllib3.PoolManager(retries=_RETRIES, timeout=urllib3.Timeout(None, 10, 120))

    def write(
        self, units: Sequence[Unit], wordings: int, seed: int
    ) -> list[WrittenQuestions | None]:
        try:
            self._model = self._model or self._fetch_model_name()
            body = {"model": self._model, "messages": make_messages(units, wordings), "seed": seed}
            choice = self._call("POST", "chat/completions", body)["choices"][0]
            reply = str(choice["message"]["content"] or "")
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise MalformedReplyError(
                f"{self._url} does not reply with JSON as OpenAI's API does. Check the address."
            ) from error
        if not any(found := parse_reply(reply, units, wordings)):
            said = re.sub(r"\s+", " ", reply)[:120]
            raise MalformedReplyError(
                f"The model at {self._url} does not write the JSON that it is asked for, but "
                f"{said!r}. Use a larger chat model."
            )
        return found

    def _fetch_model_name(self) -> str:
        """Returns the endpoint's only model. If it has several, the user must name one."""
        names = [str(entry["id"]) for entry in self._call("GET", "models", None)["data"]]
        if len(names) != 1:
            raise JumpseatError(
                f"{self._url} has {len(names)} models. Name one with --endpoint-model."
            )
        return names[0]

    def _call(self, method: str, route: str, body: dict[str, Any] | None) -> Any:
        try:
            with self._pool.request(
                method,
                f"{self._url}/{route}",
                json=body,
                headers=self._headers,
                redirect=False,
                preload_content=False,
            ) as response:
                data, end = b"", time.monotonic() + _MAX_REPLY_SECONDS
                while len(data) < _MAX_REPLY_BYTES and (more := response.read1(_MAX_REPLY_BYTES)):
                    data += more
                    if time.monotonic() > end:
                        raise JumpseatError(STALLED)
        except urllib3.exceptions.ReadTimeoutError as error:
            raise JumpseatError(STALLED) from error
        except urllib3.exceptions.HTTPError as error:
            reason = getattr(error, "reason", error)
            raise JumpseatError(f"Cannot reach {self._url}: {reason}. {RESUMABLE}") from error
        if response.status == 429:
            raise JumpseatError(
                f"{self._url} limits the rate (429), even after waiting. {RESUMABLE}"
            )
        if response.status in (401, 403):
            if self._may_ask_for_key and self._headers != self._credential:
                self._headers = self._credential
                return self._call(method, route, body)
            fault = "refuses the key" if self._headers else "needs a key"
            raise JumpseatError(
                f"{self._url} {fault} ({response.status}). Set OPENAI_API_KEY to its key, and "
                f"OPENAI_BASE_URL to its address. {RESUMABLE}"
            )
        if response.status != 200:
            said = data[:200].decode(errors="replace")
            raise JumpseatError(f"{self._url} answered {response.status}: {said!r}. {RESUMABLE}")
        return json.loads(data)


def _parse_origin(url: str) -> tuple[str, str, int]:
    """Returns the scheme, host and port, as the library that connects reads them."""
    with suppress(ValueError):
        parts = urllib3.util.parse_url(url)
        if parts.scheme in ("http", "https") and parts.host:
            default_port = 443 if parts.scheme == "https" else 80
            return parts.scheme, parts.host.strip("[]"), parts.port or default_port
    raise JumpseatError(f"{url} is no endpoint. Write it as http://127.0.0.1:8000/v1.")
