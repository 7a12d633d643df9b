"""What the fleet makes of batches, whoever brought them."""

import random
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest
from support.events import batch, event, parquet_on_disk, stored
from support.fleet import Rig
from support.programs import jumpseat
from support.services import postgresql

from jumpseat.bench.fleet.synthetic_events import fill
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events import columns, compaction, ingest_queue, tables, wipes
from jumpseat.fleet.events.batch_writer import write_batches
from jumpseat.fleet.events.ingest_queue import IngestQueue
from jumpseat.fleet.events.lake import EventFile, Lake, day_of, now_ms
from jumpseat.fleet.events.rows import DAY_MS, EventBatch
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries.rollups import read_all
from jumpseat.protocol.jobs import Rejected


@pytest.fixture
def fleet(rig, monkeypatch):
    monkeypatch.setattr(ingest_queue, "_MIN_SECONDS_PER_FILE", 0)
    for name in ("a", "b"):
        rig.enroll(name, "http://127.0.0.1:1", group="north")
    return rig.fleet


@pytest.fixture
def post(fleet):
    with (queue := IngestQueue(fleet)).running():
        yield lambda payload, device="a": queue.submit(device, payload).result(120)


def take(fleet, *events, device="a", era=0, received_ms=None):
    sent = EventBatch(device, received_ms or now_ms(), era)
    sent.extend(events)
    return write_batches(Lake(fleet), [sent])[0].counts


def set_aside(fleet):
    with fleet.database.reading() as db:
        return db.execute(tables.dead_letters.select()).all()


def test_each_event_counts_once_in_any_order_across_merges_and_restarts(fleet):
    chance, sent = random.Random(5), set()
    ids = [*(f"r{n % 3}-{n}" for n in range(200)), "r0", "r0-01", "r0-1-1", "r0-" + "9" * 40]
    for turn in range(24):
        device, chosen = chance.choice("ab"), chance.choices(ids, k=30)
        new = {(device, one) for one in chosen} - sent
        counts = take(fleet, *(event(0, id=one) for one in chosen), device=device)
        assert counts == Counter(stored=len(new), duplicate=30 - len(new))
        sent |= new
        if turn % 10 == 9:
            compaction.upkeep(fleet)
            fleet.database.close()
            fleet = Fleet(fleet.folder)
    fleet.database.close()
    assert stored(fleet, "device, id") == sorted(sent)
    assert len(parquet_on_disk(fleet)) == len(sent)
    assert len(list(fleet.folder.rglob("*.parquet"))) < 24


def test_an_event_is_readable_when_acknowledged_and_refused_when_the_store_fails(
    fleet, post, monkeypatch
):
    def write_and_fail(name, content):
        put(name, content)
        raise OSError("The disk is full.")

    put = fleet.store.put
    with monkeypatch.context() as patch, pytest.raises(Rejected, match="InternalError"):
        patch.setattr(fleet.store, "put", write_and_fail)
        post(batch(event(1)))
    assert stored(fleet) == []
    assert post(batch(event(1)))["stored"] == 1
    assert stored(fleet, "id, device, device_group") == [("run-1", "a", "north")]
    Lake(fleet).delete_dead_files(timeout=120)
    assert parquet_on_disk(fleet) == ["run-1"]


def test_malformed_events_are_set_aside_once_and_cost_no_other(fleet, post):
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
    assert sorted(row.reason.partition(":")[0] for row in set_aside(fleet)) == sorted(bad)


@pytest.mark.parametrize(
    "payload",
    [b"{", b"[]", b'{"events": 3}', batch(*[1] * 501), batch("x" * 140_000), b"[" * 100_000],
    ids=lambda payload: payload[:14],
)
def test_a_batch_that_is_no_batch_or_too_large_is_refused(post, payload):
    with pytest.raises(Rejected, match="Invalid"):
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


def test_times_come_from_the_fleets_clock_where_a_devices_is_wrong(fleet):
    now = now_ms()
    times = [
        {"time_ms": 5000, "age_ms": 60_000},
        {"time_ms": now - DAY_MS},
        {"time_ms": now + 1000},
        {"time_ms": 5000},
        {"time_ms": now + 400 * DAY_MS},
        {"age_ms": now - 5000},
        {},
    ]
    take(fleet, *(event(n, **fields) for n, fields in enumerate(times)), received_ms=now)
    found = [row[1:] for row in stored(fleet, "id, received_ms - asked_ms, dated")]
    assert found == [(60_000, True), (DAY_MS, True), (0, True), *[(0, False)] * 4]


def test_verdicts_flag_an_answer_once_and_add_no_answer(fleet):
    take(fleet, event(1, latency_ms=9), event(2, reasons=["declined"], latency_ms=9))
    take(fleet, event(3, about="run-1", reasons=["asked_again"], latency_ms=9))
    take(fleet, event(4, about="run-1", reasons=["unhelpful"], flagged_before=True))
    take(fleet, event(5, about="run-2", reasons=["asked_again"], flagged_before=True))
    counted = "countif(is_answer), countif(flagged), countif(declined), count(latency_ms)"
    assert stored(fleet, counted) == [(2, 2, 1, 2)]


def test_a_reader_keeps_its_files_through_a_merge(fleet):
    lake = Lake(fleet)
    for number in range(9):
        take(fleet, event(number))
    with lake.snapshot() as before:
        compaction.compact(lake)
        with lake.snapshot() as after:
            assert (len(before.files), len(after.files)) == (9, 1)
            assert before.dataset().count_rows() == after.dataset().count_rows() == 9
    lake.delete_dead_files()
    assert len(list(fleet.folder.rglob("*.parquet"))) == 1


def test_merging_keeps_files_few_and_rewrites_each_event_a_few_times():
    today, files, rewritten = day_of(now_ms()), [], 0
    name = f"events/day={today}/x"

    def merge(day):
        nonlocal rewritten
        for group in compaction.plan_merges(files, day):
            rows = sum(file.rows for file in group)
            files[:] = [file for file in files if not any(file is one for one in group)]
            files.append(EventFile(name, rows, 400 * rows, 0, 0))
            rewritten += rows

    for _ in range(2000):
        files.append(EventFile(name, 300, 400 * 300, 0, 0))
        merge(today)
        assert len(files) < 32
    merge(today + timedelta(1))
    assert rewritten < 5 * 2000 * 300
    assert sum(file.bytes < compaction.TARGET_FILE_BYTES for file in files) <= 1
    assert max(file.bytes for file in files) < 2 * compaction.TARGET_FILE_BYTES


def test_retention_drops_whole_days_and_bounds_what_is_set_aside(fleet, monkeypatch):
    monkeypatch.setattr(compaction, "MAX_DEAD_LETTERS", 2)
    fleet.configure(keep_days=7)
    for days in (9, 6):
        old = columns.table([{"id": f"{days} days", "asked_ms": 1}])
        Lake(fleet).add(old, day_of(now_ms() - days * DAY_MS))
    take(fleet, event(1), "x", "y", "z")
    compaction.upkeep(fleet)
    assert stored(fleet) == parquet_on_disk(fleet) == ["6 days", "run-1"]
    assert len(set_aside(fleet)) == 2
    compaction.expire(Lake(fleet), now_ms() + 10 * DAY_MS)
    with fleet.database.reading() as db:
        assert stored(fleet) == set_aside(fleet) == db.execute(tables.seen_ids.select()).all() == []


def test_an_operators_wipe_erases_what_is_stored_and_what_comes_late(fleet):
    take(fleet, event(1), event(2, age_ms=DAY_MS), "a's words")
    take(fleet, event(3), device="b")
    assert wipes.wipe(fleet, "a", "ann") == 2
    assert stored(fleet) == parquet_on_disk(fleet) == ["run-3"]
    assert set_aside(fleet) == []
    time.sleep(0.002)
    late = [event(1), event(4, age_ms=DAY_MS), event(5, after_ms=now_ms() - DAY_MS), "a's words"]
    take(fleet, *late, event(6, age_ms=0), event(7, after_ms=now_ms()))
    compaction.upkeep(fleet)
    assert stored(fleet) == ["run-3", "run-6", "run-7"]
    assert [row.content for row in set_aside(fleet)] == [""]
    with pytest.raises(JumpseatError, match="no device 'c'"):
        wipes.wipe(fleet, "c", "ann")


def damaged(fleet, damage):
    """Does `damage` to the fleet's one file. Returns its path and what it held."""
    with Lake(fleet).snapshot() as snapshot:
        (path,) = map(Path, map(snapshot.location, snapshot.files))
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    return path, whole


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"question 1", b"Question 1", 1)]
)
def test_a_damaged_file_holds_up_no_other_and_is_wiped_once_it_is_restored(fleet, damage):
    take(fleet, event(1, reasons=["slow"]))
    path, whole = damaged(fleet, damage)
    with Lake(fleet).snapshot() as snapshot, pytest.raises(JumpseatError, match=path.name):
        read_all(snapshot, now_ms())
    for number in range(2, 11):
        take(fleet, event(number), device="b" if number > 2 else "a")
    for name in "aa":
        with pytest.raises(JumpseatError, match=f"wiped from the files.*{path.name}.*discard"):
            wipes.wipe(fleet, name, "ann")
    with pytest.raises(JumpseatError, match=path.name):
        compaction.upkeep(fleet)
    assert len(list(fleet.folder.rglob("*.parquet"))) == 2
    path.write_bytes(whole)
    compaction.upkeep(fleet)
    assert parquet_on_disk(fleet, "device") == ["b"] * 8


def test_only_a_damaged_file_can_be_discarded(fleet):
    take(fleet, event(1), event(2))
    path, _ = damaged(fleet, bytes)
    for name, cause in ((path.name, "can be read"), ("other.parquet", "lists no")):
        with pytest.raises(JumpseatError, match=cause):
            compaction.discard(fleet, name, "ann")
    damaged(fleet, lambda _: b"")
    take(fleet, event(3))
    assert "Events lost: 2" in jumpseat("fleet", "discard", fleet.folder, path).stdout
    assert stored(fleet) == parquet_on_disk(fleet) == ["run-3"]


def test_a_devices_wipe_holds_in_any_order_of_arrival(fleet):
    now = now_ms()
    take(fleet, event(1, age_ms=0), received_ms=now - 9000)
    take(fleet, event(4, age_ms=5000), era=20, received_ms=now - 1000)
    take(fleet, event(3, age_ms=0), era=10, received_ms=now - 7000)
    take(fleet, event(2), received_ms=now - 8000)
    take(fleet, event(5, age_ms=0), received_ms=now)  # from the same name, enrolled anew
    compaction.upkeep(fleet)
    assert stored(fleet) == parquet_on_disk(fleet) == ["run-4", "run-5"]


@pytest.mark.long
def test_events_on_postgresql(tmp_path):
    with postgresql() as url, Rig(tmp_path, database=url) as rig:
        for name in ("a", "b"):
            rig.enroll(name, "http://127.0.0.1:1")
            take(rig.fleet, event(59), event(1, question="\0"), "\0", device=name)
        assert take(rig.fleet, event(59)) == {"duplicate": 1}
        assert wipes.wipe(rig.fleet, "b", "ann") == 2
        compaction.upkeep(rig.fleet)
        assert (stored(rig.fleet, "device"), len(set_aside(rig.fleet))) == (["a", "a"], 1)


def test_a_file_of_a_later_version_is_never_rewritten_or_counted(fleet, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("jumpseat.fleet.events.lake.VERSION", 2)
        take(fleet, event(1))
    with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        wipes.wipe(fleet, "a", "ann")
    with Lake(fleet).snapshot() as snapshot, pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        read_all(snapshot, now_ms())


@pytest.mark.long
def test_invented_events_are_varied(fleet):
    fill(fleet, 3001)
    counted = "count(DISTINCT id), count(DISTINCT release), count(DISTINCT asked_ms // 86400000)"
    assert stored(fleet, counted) == [(3001, 3, 30)]
    ((questions, flagged),) = stored(fleet, "count(DISTINCT question), avg(flagged::int)")
    assert questions > 1000 and 0.1 < flagged < 0.3
