"""Consent and wiping: what may be recorded, and erasing it."""

import time
from contextlib import suppress

from jumpseat.device.folder import Device
from jumpseat.device.telemetry import outbox
from jumpseat.device.telemetry.redaction import redact
from jumpseat.errors import JumpseatError
from jumpseat.protocol.events import TEXT_FIELD_LIMITS, Consent
from jumpseat.protocol.stored import Json


def apply_consent(event: Json, consent: str) -> Json:
    """Returns the event without its text or, with consent to text, redacted and truncated."""
    rest = {
        name: value for name, value in event.items() if name not in (*TEXT_FIELD_LIMITS, "page")
    }
    if consent != Consent.TEXT:
        return rest
    words = {
        name: redact(event[name])[:limit]
        for name, limit in TEXT_FIELD_LIMITS.items()
        if name in event
    }
    return event | words


def set_consent(device: Device, consent: Consent) -> None:
    """Stores the consent, and strips queued events down to it. An unreadable outbox is deleted."""
    if consent == Consent.METRICS and outbox.exists(device):
        with suppress(JumpseatError, OSError), outbox.open_outbox(device) as box:
            waiting = box.peek()
            box.clear()
            for one in waiting:
                box.add(apply_consent(one.event, consent), one.at)
            box.state.consent = consent
            return
    with device.edit_state() as state:
        if consent != Consent.TEXT:
            device.discard_outbox()
        state.consent = consent


def wipe(device: Device) -> None:
    """Erases the outbox and starts a new era, which asks the fleet to erase its copy.

    The era is taken from the clock, so that it also exceeds those of an earlier enrolment.
    """
    with device.edit_state() as state:
        device.discard_outbox()
        state.era = max(state.era + 1, int(1000 * max(time.time(), state.time_floor)))
        state.wiping = True
