"""What a device reports about its answers. docs/events.md describes each field."""

from dataclasses import dataclass
from enum import StrEnum

SCHEMA = 1
MAX_BATCH_EVENTS = 500
EVENTS_PER_HOUR = 20_000  # from one device: twice what its outbox holds
# The fields that hold words, with the most characters that each may have.
TEXT_FIELD_LIMITS = {"question": 1000, "answer": 2000, "passage": 2000, "file": 200, "section": 400}


class Consent(StrEnum):
    """How much of each answer a device may record."""

    NONE = "none"
    METRICS = "metrics"
    TEXT = "text"


class FlagReason(StrEnum):
    """Why an answer is flagged. A stored event has a bit for each, so add new ones at the end."""

    IRRELEVANT = "irrelevant"
    UNSUPPORTED = "unsupported"
    DECLINED = "declined"
    FAILED_CHECK = "failed_check"
    SLOW = "slow"
    ASKED_AGAIN = "asked_again"
    UNHELPFUL = "unhelpful"


@dataclass(frozen=True)
class Event:
    """An answer, or a later verdict on one, which repeats the answer's fields."""

    schema: int
    id: str  # RUN-N, where N counts up within a run; any other unique id costs the fleet more
    release: str
    reasons: list[str]
    about: str | None = None  # in a verdict, the answer's id
    flagged_before: bool = False  # in a verdict: an earlier event has flagged that answer
    time_ms: int | None = None  # since 1970, if the device knew the time
    age_ms: int | None = None  # when it was sent, if the device could tell
    after_ms: int = 0  # the latest time that the device had heard from the fleet
    origin: str = "quoted"
    relevance: float | None = None
    support: float | None = None
    latency_ms: int | None = None
    spoken: bool = False
    question: str | None = None
    answer: str | None = None
    passage: str | None = None  # where it is not the answer itself
    file: str | None = None
    section: str | None = None
    page: int | None = None


def events_topic(thing: str) -> str:
    return f"jumpseat/{thing}/events"


def receipts_topic(thing: str) -> str:
    """Where an IoT rule tells a device that AWS has its batch."""
    return f"{events_topic(thing)}/accepted"
