"""How much each device may send."""

from collections import Counter


class Allowance:
    def __init__(self, limit: int, seconds: int) -> None:
        self._limit, self._seconds = limit, seconds
        self._window, self._used = 0, Counter[str]()

    def take(self, device: str, amount: int, now: float) -> bool:
        """Whether the device has that much left in the present period."""
        if (window := int(now // self._seconds)) > self._window:
            self._window, self._used = window, Counter()
        if allowed := self._used[device] + amount <= self._limit:
            self._used[device] += amount
        return allowed
