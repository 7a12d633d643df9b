"""Sending the outbox to the fleet. An event leaves it only when the fleet has stored it."""

import logging
import random
import threading
from contextlib import closing

from jumpseat.device.folder import Device
from jumpseat.device.state import DeviceState
from jumpseat.device.telemetry import outbox
from jumpseat.device.telemetry.outbox import Outbox, QueuedEvent
from jumpseat.device.transport.base import ConnectionLost, Transport
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.errors import JumpseatError
from jumpseat.protocol.events import MAX_BATCH_EVENTS
from jumpseat.protocol.jobs import ErrorCode, RequestRejected, encode_message
from jumpseat.protocol.stored import Json

_BATCH_BYTES = 120_000  # leaves room for the envelope within a message
_REFUSALS = (ErrorCode.INVALID_REQUEST, ErrorCode.INVALID_JSON)
# In seconds. A try with no signal costs nothing, and one that is refused costs a batch's bytes.
_WAIT_FOR_SIGNAL, _WAIT_AFTER_REFUSAL, _WAIT_AT_EXIT = 10, 300, 2
_log = logging.getLogger(__name__)


def make_transport(device: Device) -> Transport:
    """Returns the device's transport: MQTT if it was enrolled with a broker, or else HTTPS."""
    if not device.enrolment.broker:
        return HttpsTransport(device)
    if device.enrolment.public_broker:
        from jumpseat.device.transport.aws import AwsTransport

        return AwsTransport(device, device.enrolment.broker)
    from jumpseat.device.transport.mqtt import MqttTransport

    return MqttTransport(device, device.enrolment.broker)


def send_events(device: Device, transport: Transport) -> None:
    """Sends any pending wipe, and every queued event. Raises RequestRejected or JumpseatError.

    A refused batch is halved until the event at fault is alone, and that one is dropped.
    """
    max_events = MAX_BATCH_EVENTS
    while _may_have_pending(device):
        # A wipe goes alone, so that it needs no outbox, which a full disk has no room for.
        if (state := device.state()).wiping:
            reply = transport.deliver(_make_message(device, state.era, []))
            with device.edit_state() as current:
                if current.era == state.era:
                    _apply_reply(current, reply)
            continue
        with outbox.open_outbox(device) as box:
            box.load_recent()  # forgets what has grown old
            taken, events = _build_batch(box, max_events)
            era = box.state.era
        if not taken:
            return
        try:
            reply = transport.deliver(_make_message(device, era, events))
        except RequestRejected as error:
            if error.reply.get("code") not in _REFUSALS:
                raise
            if len(taken) > 1:
                max_events = len(taken) // 2
                continue
            _log.warning("The fleet refused an event, which is dropped. %s", error)
            reply = {}
        with outbox.open_outbox(device) as box:
            box.remove(taken)
            if not box.state.wiping:
                _apply_reply(box.state, reply)


def _make_message(device: Device, era: int, events: list[Json]) -> Json:
    return {"device": device.enrolment.name, "era": era, "events": events}


def _may_have_pending(device: Device) -> bool:
    return outbox.exists(device) or device.state().wiping


def _build_batch(box: Outbox, max_events: int) -> tuple[list[QueuedEvent], list[Json]]:
    waiting, events, size = box.peek(max_events), list[Json](), 0
    for one in waiting:
        event = one.event | {"age_ms": box.now.ms_since(one.at)}
        if (size := size + len(encode_message(event)) + 1) > _BATCH_BYTES and events:
            break
        events.append(event)
    return waiting[: len(events)], events


def _apply_reply(state: DeviceState, reply: Json) -> None:
    """Notes the fleet's time, and that it has heard of any pending wipe.

    The fleet may know a later era, if the device was restored from an image or enrolled again. A
    pending wipe then takes a still higher one, and is sent again.
    """
    match reply:
        case {"timestamp": int(seconds), "era": int(era)}:
            state.heard_ms = 1000 * seconds
            if state.wiping and era > state.era:
                state.era = era + 1
                return
    state.wiping = False


class BackgroundUploader:
    """A thread that sends the outbox whenever it is woken, and retries with backoff."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._woken, self._closing = threading.Event(), False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        """Makes one last, short try. What is left waits for the next run."""
        self._closing = True
        self._woken.set()
        self._thread.join(_WAIT_AT_EXIT)

    def _run(self) -> None:
        transport, wait, reported = None, 0.0, ""
        while True:
            self._woken.clear()
            last = self._closing
            try:
                if _may_have_pending(self._device):  # a transport takes time to set up
                    with closing(transport := transport or make_transport(self._device)):
                        send_events(self._device, transport)
                wait = 0
            except (JumpseatError, RequestRejected, OSError) as error:
                is_offline = isinstance(error, ConnectionLost)
                wait = min(2 * wait or 1, _WAIT_FOR_SIGNAL if is_offline else _WAIT_AFTER_REFUSAL)
                if not is_offline and str(error) != reported:
                    _log.warning("Events wait on the device. %s", reported := str(error))
            if last:
                return
            self._woken.wait(wait * random.uniform(0.5, 1) or outbox.RECENT_MS / 1000)
