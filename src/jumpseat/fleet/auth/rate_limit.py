"""Rate limits for each device."""

from collections import Counter


class RateLimiter:
    """A fixed-window rate limiter: each device may use `limit` units in a window of `seconds`."""

    def __init__(self, limit: int, seconds: int) -> None:
        self._limit, self._seconds = limit, seconds
        self._window, self._used = 0, Counter[str]()

    def take(self, device: str, amount: int, now: float) -> bool:
        """Charges `amount` to the device, or returns False if that would exceed its limit."""
        if (window := int(now // self._seconds)) > self._window:
            self._window, self._used = window, Counter()
        if allowed := self._used[device] + amount <= self._limit:
            self._used[device] += amount
        return allowed
