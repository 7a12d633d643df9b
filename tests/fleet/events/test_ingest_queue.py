import pytest
from support.events import batch, event, parquet_on_disk, stored

from jumpseat.fleet.events import ingest_queue
from jumpseat.fleet.events.ingest_queue import IngestQueue
from jumpseat.fleet.events.lake import Lake
from jumpseat.protocol.jobs import RequestRejected


@pytest.fixture
def post(fleet):
    with (queue := IngestQueue(fleet)).running():
        yield lambda payload, device="a": queue.submit(device, payload).result(120)


def test_an_event_is_readable_when_acknowledged_and_refused_when_the_store_fails(
    fleet, post, monkeypatch
):
    def write_and_fail(name, content):
        put(name, content)
        raise OSError("The disk is full.")

    put = fleet.store.put
    with monkeypatch.context() as patch, pytest.raises(RequestRejected, match="InternalError"):
        patch.setattr(fleet.store, "put", write_and_fail)
        post(batch(event(1)))
    assert stored(fleet) == []
    assert post(batch(event(1)))["stored"] == 1
    assert stored(fleet, "id, device, device_group") == [("run-1", "a", "north")]
    Lake(fleet).delete_dead_files(timeout=120)
    assert parquet_on_disk(fleet) == ["run-1"]


def test_malformed_events_are_set_aside_once_and_cost_no_other(fleet, post, dead_letters):
    bad = {
        "event": "words",
        "schema": event(2, schema=2),
        "id": event(3, id="../x"),
        "reasons": event(4, reasons="slow"),
        "relevance": event(5, relevance=1.5),
        "latency_ms": event(6, latency_ms=2**40),
        "question": event(7, question="x" * 1001),
        "release": {"schema": 1, "id": "x", "reasons": []},
    }
    good = event(1, reasons=["slow", "from a later version"], later_field=1, time_ms=10**30)
    for outcome in ("stored", "duplicate"):
        reply = post(batch(*bad.values(), good))
        assert (reply[outcome], reply["malformed"]) == (1, len(bad))
    assert stored(fleet, "id, flagged, reasons") == [("run-1", True, 16)]
    assert sorted(row.reason.partition(":")[0] for row in dead_letters(fleet)) == sorted(bad)


@pytest.mark.parametrize(
    "payload",
    [b"{", b"[]", b'{"events": 3}', batch(*[1] * 501), batch("x" * 140_000), b"[" * 100_000],
    ids=lambda payload: payload[:14],
)
def test_a_batch_that_is_no_batch_or_too_large_is_refused(post, payload):
    with pytest.raises(RequestRejected, match="Invalid"):
        post(payload)


def test_a_device_over_its_rate_waits_and_others_do_not(fleet, monkeypatch):
    monkeypatch.setattr(ingest_queue, "EVENTS_PER_HOUR", 3)
    monkeypatch.setattr(ingest_queue.time, "monotonic", lambda: 10.0)
    queue = IngestQueue(fleet)
    replies = [queue.submit(device, batch(event(1), event(2))) for device in "aab"]
    monkeypatch.setattr(ingest_queue.time, "monotonic", lambda: 3610.0)
    replies.append(queue.submit("a", batch(event(3), event(4))))
    assert [reply.done() for reply in replies] == [False, True, False, False]
    assert replies[1].exception().reply["code"] == "RequestThrottled"
