"""Implicit feedback: a question that is asked again suggests that its answer did not help."""

import hashlib

from jumpseat.device.telemetry.outbox import RecentAnswer

_REPEAT_WINDOW_MS = 120_000
# Thresholds on the Jaccard similarity of two questions' words.
_NEARLY_THE_SAME, _SIMILAR = 0.75, 1 / 3


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def is_repeat(later: RecentAnswer, earlier: RecentAnswer) -> bool:
    """Whether `later` soon repeats `earlier`'s question, or is similar and got the same answer."""
    age = later.at.ms_since(earlier.at)
    if age is None or age > _REPEAT_WINDOW_MS or later.event["release"] != earlier.event["release"]:
        return False
    if later.asker != earlier.asker:
        return False
    new, old = set(later.words), set(earlier.words)
    same_answer = later.answer is not None and later.answer == earlier.answer
    threshold = _SIMILAR if same_answer else _NEARLY_THE_SAME
    return bool(new) and len(new & old) >= threshold * len(new | old)
