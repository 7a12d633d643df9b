"""What a later question says of an earlier answer."""

import hashlib

from jumpseat.device.telemetry.outbox import Memory

_AGAIN_MS = 120_000
# Of the words of two questions, the share that they have in common.
_NEARLY_THE_SAME, _SIMILAR = 0.75, 1 / 3


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def asks_again(later: Memory, earlier: Memory) -> bool:
    age = later.at.since(earlier.at)
    if age is None or age > _AGAIN_MS or later.event["release"] != earlier.event["release"]:
        return False
    if later.asker != earlier.asker:
        return False
    new, old = set(later.words), set(earlier.words)
    same_answer = later.answer is not None and later.answer == earlier.answer
    enough = _SIMILAR if same_answer else _NEARLY_THE_SAME
    return bool(new) and len(new & old) >= enough * len(new | old)
