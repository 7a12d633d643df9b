"""What may be recorded, and taking it back."""

import time
from contextlib import suppress

from jumpseat.device.folder import Device
from jumpseat.device.telemetry import outbox
from jumpseat.device.telemetry.redaction import redacted
from jumpseat.errors import JumpseatError
from jumpseat.protocol.events import WORDS, Consent
from jumpseat.protocol.stored import Json


def permitted(event: Json, consent: str) -> Json:
    """The event with no words, or with words that are redacted and within their limits."""
    rest = {name: value for name, value in event.items() if name not in (*WORDS, "page")}
    if consent != Consent.TEXT:
        return rest
    words = {name: redacted(event[name])[:most] for name, most in WORDS.items() if name in event}
    return event | words


def set_consent(device: Device, consent: Consent) -> None:
    """What still waits is cut back to the new consent, or goes if it cannot be read."""
    if consent == Consent.METRICS and outbox.exists(device):
        with suppress(JumpseatError), outbox.opened(device) as box:
            waiting = box.oldest()
            box.clear()
            for one in waiting:
                box.add(permitted(one.event, consent), one.at)
            box.state.consent = consent
            return
    with device.changing() as state:
        if consent != Consent.TEXT:
            outbox.discard(device)
        state.consent = consent


def wipe(device: Device) -> None:
    """The new era is a time, so that it also lies beyond those of an earlier enrolment."""
    with device.changing() as state:
        outbox.discard(device)
        state.era = max(state.era + 1, int(1000 * max(time.time(), state.time_floor)))
        state.wiping = True
