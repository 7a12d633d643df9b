"""Validates the events that a device sent, and converts them to rows. Nothing here does I/O."""

import re
from dataclasses import dataclass, field

from pydantic import TypeAdapter, ValidationError

from jumpseat.fleet.events.columns import REASON_BITS
from jumpseat.protocol.events import SCHEMA, TEXT_FIELD_LIMITS, Event, FlagReason
from jumpseat.protocol.release import VERSION_SIGNS
from jumpseat.protocol.stored import Json

DAY_MS = 86_400_000
_EVENT_ADAPTER = TypeAdapter(Event)
_NAME = re.compile(f"[A-Za-z0-9{VERSION_SIGNS}]{{1,64}}")
_NUMBERED_ID = re.compile(r"(.+)-(0|[1-9][0-9]*)")
_IDS_PER_ROW = 60  # one bit each, in a database integer of 63 bits
_MAXIMA = {"relevance": 1, "support": 1, "latency_ms": 2**31 - 1, "page": 2**31 - 1}
_MAX_AGE_MS = 3 * 365 * DAY_MS
_MAX_CLOCK_SKEW_MS = 300_000


@dataclass
class EventBatch:
    """The events of one message from a device, sorted into valid and malformed."""

    device: str
    received_ms: int
    era: int = 0
    events: list[Event] = field(default_factory=list)
    malformed: list[tuple[str, object]] = field(default_factory=list)  # reason and content

    def extend(self, contents: list[object]) -> None:
        for content in contents:
            try:
                self.events.append(validate_event(content))
            except ValueError as error:
                self.malformed.append((str(error), content))

    def reject_all(self, reason: str) -> None:
        """Moves the valid events to the malformed ones, with this reason."""
        self.malformed += [(reason, vars(event)) for event in self.events]
        self.events = []

    @property
    def size(self) -> int:
        return max(1, len(self.events) + len(self.malformed))


@dataclass(frozen=True)
class WipeMarks:
    """A device's latest wipes: its own, and an operator's. `tables.wipes` describes the fields."""

    era: int = 0
    own_ms: int = 0
    fleet_ms: int = 0


def validate_event(content: object) -> Event:
    """Parses one event, or raises ValueError with the reason."""
    if isinstance(content, dict) and content.get("schema") != SCHEMA:
        raise ValueError(f"schema: this Jumpseat reads version {SCHEMA}")
    try:
        event = _EVENT_ADAPTER.validate_python(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{(*first['loc'], 'event')[0]}: {first['msg']}") from None
    for name in ("id", "release", "origin"):
        if not _NAME.fullmatch(getattr(event, name)):
            raise ValueError(
                f"{name}: it may have up to 64 letters, digits and signs of {VERSION_SIGNS}"
            )
    for name, limit in _MAXIMA.items():
        if not 0 <= (getattr(event, name) or 0) <= limit:
            raise ValueError(f"{name}: it must be from 0 to {limit}")
    for name, limit in TEXT_FIELD_LIMITS.items():
        if len(getattr(event, name) or "") > limit:
            raise ValueError(f"{name}: it may have up to {limit} characters")
    return event


def locate_id_bit(device: str, event: Event) -> tuple[str, int]:
    """Returns the row of `tables.seen_ids`, and the bit in it, that marks this event as seen."""
    if numbered := _NUMBERED_ID.fullmatch(event.id):
        block, bit = divmod(int(numbered[2]), _IDS_PER_ROW)
        return f"{device}/{numbered[1]}/{block}", 1 << bit
    return f"{device}/{event.id}", 1


def estimate_asked_ms(event: Event, received_ms: int) -> int | None:
    """Returns when the question was asked, or None if no source is plausible.

    The event's age on the fleet's clock is preferred to the device's own timestamp.
    """
    by_age = None if event.age_ms is None else received_ms - event.age_ms
    for moment in (by_age, event.time_ms):
        if moment is not None and -_MAX_CLOCK_SKEW_MS <= received_ms - moment <= _MAX_AGE_MS:
            return min(moment, received_ms)
    return None


def is_wiped(event: Event, batch: EventBatch, wipes: WipeMarks) -> bool:
    """Whether the event predates a wipe. An undated one does, unless it surely came later.

    A device empties its outbox at its own wipe, so that wipe cannot affect a batch of the same era.
    """
    latest = max(wipes.fleet_ms, wipes.own_ms if batch.era < wipes.era else 0)
    return (
        bool(latest) and (estimate_asked_ms(event, batch.received_ms) or event.after_ms) <= latest
    )


def to_row(event: Event, batch: EventBatch) -> Json:
    asked = estimate_asked_ms(event, batch.received_ms)
    is_answer = event.about is None
    declined = is_answer and FlagReason.DECLINED in event.reasons
    is_quote = not declined and event.origin != "approved"
    return vars(event) | {
        "device": batch.device,
        "asked_ms": asked or batch.received_ms,
        "received_ms": batch.received_ms,
        "dated": asked is not None,
        "is_answer": is_answer,
        "flagged": bool(event.reasons) and (is_answer or not event.flagged_before),
        "declined": declined,
        "reasons": sum(REASON_BITS.get(reason, 0) for reason in set(event.reasons)),
        "latency_ms": event.latency_ms if is_answer else None,
        "passage": event.passage or (event.answer if is_quote else None),
    }
