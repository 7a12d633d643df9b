"""When a request to an endpoint is tried again. Each wait is announced."""

import logging
from contextlib import suppress
from typing import Any, Self

import urllib3
from urllib3.exceptions import InvalidHeader, ReadTimeoutError

from jumpseat.errors import JumpseatError
from jumpseat.studio.teaching.batches import RESUMABLE

log = logging.getLogger(__name__)

STALLED = f"The endpoint has stalled. If it is only slow, use --concurrency 1. {RESUMABLE}"
_MAX_WAIT_SECONDS = 300
_TRIES_ON_FAILURE, _TRIES_ON_STALL = 5, 2


class EndpointRetry(urllib3.Retry):
    """urllib3's policy, in which only a rate limit gets all of the `total` retries."""

    def increment(
        self,
        method: str | None = None,
        url: str | None = None,
        response: urllib3.BaseHTTPResponse | None = None,
        error: Exception | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> Self:
        wait = self.get_retry_after(response) if response else None
        if wait and wait > _MAX_WAIT_SECONDS:
            raise JumpseatError(
                f"The endpoint limits the rate, and asks for a wait of {wait / 60:,.0f} minutes. "
                + RESUMABLE
            )
        errors = [*(each.error for each in self.history), error]
        stalls = [isinstance(each, ReadTimeoutError) for each in errors]
        if sum(stalls) == _TRIES_ON_STALL:
            raise JumpseatError(STALLED)
        is_limited = response is not None and response.status == 429
        failures = sum(each.status != 429 for each in self.history) + (not is_limited)
        left = self.new(total=0) if failures == _TRIES_ON_FAILURE else self
        retry = super(EndpointRetry, left).increment(method, url, response, error, *args, **kwargs)
        if response:
            fault = "limits the rate" if is_limited else f"answered {response.status}"
        else:
            fault = "is silent" if stalls[-1] else "cannot be reached"
        log.warning(
            "The endpoint %s. Trying again in %.0f s.", fault, wait or retry.get_backoff_time()
        )
        return retry

    def parse_retry_after(self, retry_after: str) -> float:
        """Some servers send a fraction of a second, which HTTP does not allow."""
        with suppress(InvalidHeader):
            return super().parse_retry_after(retry_after)
        whole, _, fraction = retry_after.strip().partition(".")
        return float(whole) + 1 if whole.isdecimal() and fraction.isdecimal() else 0
