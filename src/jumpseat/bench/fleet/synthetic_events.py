"""Generates millions of synthetic events, for timing the dashboard."""

from datetime import timedelta
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from jumpseat.fleet.events.columns import REASON_BITS, SCHEMA
from jumpseat.fleet.events.lake import Lake, now_ms, to_utc_date
from jumpseat.fleet.events.rows import DAY_MS
from jumpseat.fleet.folder import Fleet
from jumpseat.progress import Progress
from jumpseat.protocol.events import FlagReason

DAYS = 30
_FILE_ROWS = 350_000
_DEVICES = 100_000
_OPENINGS = ("How do I", "Can I", "When should I", "Where do I", "Why can't I", "Do I need to")
_ACTIONS = ("check", "replace", "clean", "reset", "adjust", "open", "remove", "turn off", "repair")
_SIDES = ("", "front ", "rear ", "left ", "right ")
_PARTS = (
    *("wiper", "tire", "fuse", "mirror", "seat", "camera", "door lock", "brake pad", "headlight"),
    *("window", "air vent", "speaker", "sensor", "seat belt", "tow hook", "roof rack", "fog lamp"),
    *("air filter", "sun visor", "charge port", "cup holder", "mud flap", "wheel nut", "display"),
)
_ENDINGS = (
    *("", " myself", " in winter", " while driving", " without tools", " after a crash"),
    *(f" after {thousands},000 km" for thousands in range(2, 50, 2)),
)


def store_synthetic_events(
    fleet: Fleet, count: int, progress: Progress = lambda done, total: None
) -> None:
    """Stores 30 days of events, with three releases and a long tail among 194,400 questions."""
    lake, now, random, texts = Lake(fleet), now_ms(), np.random.default_rng(0), _make_text_table()
    for back in reversed(range(DAYS)):
        start = (now // DAY_MS - back) * DAY_MS
        first, last = (count * (DAYS - back - edge) // DAYS for edge in (1, 0))
        for offset in range(first, last, _FILE_ROWS):
            numbers = np.arange(offset, min(offset + _FILE_ROWS, last))
            asked = random.integers(start, min(start + DAY_MS, now + 1), len(numbers))
            events = _generate_events(random, texts, numbers, asked, 1 - back / DAYS)
            lake.add(events, to_utc_date(now) - timedelta(back))
        progress(last, count)


def list_synthetic_texts() -> list[tuple[str, str, str]]:
    """Returns every (answer, question, section) that the events draw on."""
    return [
        (
            f"To {action} the {part}, park on level ground and switch the vehicle off. Then follow "
            f"the steps on the label beside the {part}, and see that nothing is left loose.",
            f"{opening} {action} the {side}{part}{ending}?",
            f"Maintenance > {part.capitalize()}",
        )
        for part, action, opening, side, ending in product(
            _PARTS, _ACTIONS, _OPENINGS, _SIDES, _ENDINGS
        )
    ]


def _make_text_table() -> pa.Table:
    columns = list(zip(*list_synthetic_texts(), strict=True))
    texts = pa.table(columns, ["answer", "question", "section"])
    return texts.take(np.random.default_rng(0).permutation(len(texts)))


def _generate_events(
    random: np.random.Generator,
    texts: pa.Table,
    numbers: NDArray[np.int64],
    asked: NDArray[np.int64],
    recency: float,
) -> pa.Table:
    count = len(numbers)
    which = (len(texts) ** random.random(count)).astype(int) - 1  # Zipf's law
    device = random.integers(_DEVICES, size=count)
    said, latency = texts.take(which), random.lognormal(6.5, 0.45, count)
    declined, doubtful = which % 13 == 5, which % 13 == 7
    triggers = {
        FlagReason.DECLINED: declined,
        FlagReason.IRRELEVANT: doubtful,
        FlagReason.SLOW: latency > 2000,
        FlagReason.ASKED_AGAIN: random.random(count) < 0.01,
    }
    reasons = sum(REASON_BITS[reason] * triggered for reason, triggered in triggers.items())
    release = np.clip(3 * recency - device / _DEVICES / 2, 0, 2).astype(int)
    constants = {"dated": True, "era": 0, "is_answer": True, "spoken": True, "origin": "quoted"}
    columns = {name: pa.repeat(value, count) for name, value in constants.items()} | {
        "id": _add_prefix("fill-", numbers),
        "device": _add_prefix("car-", device),
        "device_group": pc.take(["north", "south", "east", "staff"], device % 4),
        "hardware": pc.take(["pi4", "pi5"], device % 3 % 2),
        "release": pc.take(["1.0", "1.1", "1.2"], release),
        "asked_ms": asked,
        "received_ms": asked,
        "flagged": reasons > 0,
        "declined": declined,
        "reasons": reasons,
        "relevance": pa.array((random.random(count) + ~doubtful) / 2, mask=declined),
        "support": pa.array(np.ones(count), mask=declined),
        "latency_ms": latency.astype(int),
        "question": said["question"],
        "answer": pc.if_else(declined, "The manual does not cover that.", said["answer"]),
        "passage": said["answer"],
        "file": pa.repeat("manual.pdf", count),
        "section": said["section"],
        "page": which % 300 + 1,
    }
    return pa.table(columns).select(SCHEMA.names).cast(SCHEMA)


def _add_prefix(prefix: str, numbers: NDArray[np.int64]) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pc.cast(numbers, pa.string()), "")
