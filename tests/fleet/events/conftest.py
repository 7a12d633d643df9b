import pytest

from jumpseat.fleet.events import ingest_queue, tables
from jumpseat.fleet.events.batch_writer import write_batches
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import EventBatch


@pytest.fixture
def fleet(rig, monkeypatch):
    monkeypatch.setattr(ingest_queue, "_MIN_SECONDS_PER_FILE", 0)
    for name in ("a", "b"):
        rig.enroll(name, "http://127.0.0.1:1", group="north")
    return rig.fleet


@pytest.fixture
def ingest():
    """Stores events as one batch from a device, and returns their counts by outcome."""

    def ingest(fleet, *events, device="a", era=0, received_ms=None):
        sent = EventBatch(device, received_ms or now_ms(), era)
        sent.extend(events)
        return write_batches(Lake(fleet), [sent])[0].counts

    return ingest


@pytest.fixture
def dead_letters():
    def read(fleet):
        with fleet.database.reading() as db:
            return db.execute(tables.dead_letters.select()).all()

    return read
