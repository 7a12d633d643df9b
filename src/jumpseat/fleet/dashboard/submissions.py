"""Remembers the forms that took effect, so that one sent again is known for a repeat."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

_REMEMBERED = 1000


@dataclass
class Submission:
    """One filled-in form. Its lock makes the second of a double press wait for the first."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    location: str | None = None  # where it led, once it has taken effect


class SubmissionLog:
    """The latest submissions, each under a hash of its session, address and fields."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: OrderedDict[str, Submission] = OrderedDict()

    def find(self, key: str) -> Submission:
        with self._lock:
            found = self._known.setdefault(key, Submission())
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
            return found
