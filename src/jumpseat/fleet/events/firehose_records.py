"""The records in Firehose's objects: reading them as batches, and removing wiped events.

A record is a device's batch, with the fields that the IoT rule adds. One that the rule or Firehose
failed to deliver is wrapped in an error report, in Base64. Nothing here does I/O.
"""

import base64
import json
import re
from collections.abc import Iterator
from contextlib import suppress

from jumpseat.fleet.events.rows import EventBatch, WipeMarks, is_wiped, validate_event
from jumpseat.fleet.transport.messages import FirehoseRecord, parse_message
from jumpseat.protocol.jobs import MAX_MESSAGE_BYTES, RequestRejected, encode_message

_RECORD_BOUNDARY = re.compile(r"\n|(?=\{\s*\"device\")")  # where one may start after a broken one
_RULE_FAILURE_NAME = re.compile(r"/failed/rule/(\d{1,15})-[^/]*$")  # it starts with the time
_SPACE = re.compile(r"\s*")
_SENDER = re.compile(r'"device"\s*:\s*"([\w-]+)"')


def read_batches(text: str, address: str, now_ms: int) -> Iterator[EventBatch]:
    """Yields each record's batch. A broken record is named by its object's `address` alone."""
    for record in _read_records(text, address):
        try:
            message = parse_message(FirehoseRecord, record.encode())
        except RequestRejected as error:
            yield EventBatch("", now_ms, malformed=[(error.reply["message"], address)])
        else:
            received_ms = min(message.received_ms or now_ms, now_ms)
            batch = EventBatch(message.device, received_ms, message.era)
            batch.extend(message.events)
            yield batch


def remove_wiped(text: str, address: str, wipes: dict[str, WipeMarks]) -> str | None:
    """Returns the records without the events that predate a wipe, or None if there are none."""
    records = list(_read_records(text, address))
    kept = [_remove_from_record(record, wipes) for record in records]
    return None if kept == records else "".join(f"{record}\n" for record in kept if record)


def _read_records(text: str, address: str) -> Iterator[str]:
    failed_at = _RULE_FAILURE_NAME.search(address)
    return (
        _unwrap(record, int(failed_at[1]) if failed_at else None) for record in _split_records(text)
    )


def _split_records(text: str) -> Iterator[str]:
    """Yields an object's JSON records, which Firehose joins with a newline or with nothing."""
    decoder, start = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, start)) and (start := space.end()) < len(text):
        try:
            end = start + decoder.raw_decode(text[start : start + 2 * MAX_MESSAGE_BYTES])[1]
        except (ValueError, RecursionError):
            boundary = _RECORD_BOUNDARY.search(text, start + 1)
            end = boundary.start() if boundary else len(text)
        yield text[start:end]
        start = end


def _unwrap(record: str, received_ms: int | None) -> str:
    """Returns the record inside an error report. The topic, not the batch, says who sent it."""
    if '"rawData"' in record or '"base64OriginalPayload"' in record:
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            match json.loads(record):
                case {"rawData": str(data)}:
                    return base64.b64decode(data).decode(errors="replace").strip()
                case {"topic": str(topic), "base64OriginalPayload": str(data)}:
                    sent = dict(json.loads(base64.b64decode(data)))
                    fields = {name: sent[name] for name in ("era", "events") if name in sent}
                    added = {"device": topic.split("/")[1], "received_ms": received_ms}
                    return encode_message(added | fields).decode()
    return record


def _remove_from_record(record: str, wipes: dict[str, WipeMarks]) -> str:
    """A record keeps its era, by which the Athena view and a later ingest know of a wipe."""
    if wipes.keys().isdisjoint(_SENDER.findall(record)):
        return record
    try:
        message = parse_message(FirehoseRecord, record.encode())
    except RequestRejected:
        return ""
    if not (marks := wipes.get(message.device)):
        return record
    # With no time of arrival, a batch may predate the wipe.
    received_ms = message.received_ms or max(marks.own_ms, marks.fleet_ms)
    batch = EventBatch(message.device, received_ms, message.era)
    events = [one for one in message.events if not _may_predate(one, batch, marks)]
    if len(events) == len(message.events):
        return record
    return encode_message(json.loads(record) | {"events": events}).decode()


def _may_predate(content: object, batch: EventBatch, marks: WipeMarks) -> bool:
    try:
        return is_wiped(validate_event(content), batch, marks)
    except ValueError:  # a malformed event has no date
        return batch.era < marks.era or bool(marks.fleet_ms)
