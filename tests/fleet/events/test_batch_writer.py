import random
from collections import Counter

import pytest
from support.events import event, parquet_on_disk, stored
from support.fleet import Rig
from support.services import postgresql

from jumpseat.fleet.events import compaction, wipes
from jumpseat.fleet.events.lake import now_ms
from jumpseat.fleet.events.rows import DAY_MS
from jumpseat.fleet.folder import Fleet


def test_each_event_counts_once_in_any_order_across_merges_and_restarts(fleet, ingest):
    chance, sent = random.Random(5), set()
    ids = [*(f"r{n % 3}-{n}" for n in range(200)), "r0", "r0-01", "r0-1-1", "r0-" + "9" * 40]
    for turn in range(24):
        device, chosen = chance.choice("ab"), chance.choices(ids, k=30)
        new = {(device, one) for one in chosen} - sent
        counts = ingest(fleet, *(event(0, id=one) for one in chosen), device=device)
        assert counts == Counter(stored=len(new), duplicate=30 - len(new))
        sent |= new
        if turn % 10 == 9:
            compaction.run_compaction(fleet)
            fleet.database.close()
            fleet = Fleet(fleet.folder)
    fleet.database.close()
    assert stored(fleet, "device, id") == sorted(sent)
    assert len(parquet_on_disk(fleet)) == len(sent)
    assert len(list(fleet.folder.rglob("*.parquet"))) < 24


def test_times_come_from_the_fleets_clock_where_a_devices_is_wrong(fleet, ingest):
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
    ingest(fleet, *(event(n, **fields) for n, fields in enumerate(times)), received_ms=now)
    found = [row[1:] for row in stored(fleet, "id, received_ms - asked_ms, dated")]
    assert found == [(60_000, True), (DAY_MS, True), (0, True), *[(0, False)] * 4]


def test_verdicts_flag_an_answer_once_and_add_no_answer(fleet, ingest):
    ingest(fleet, event(1, latency_ms=9), event(2, reasons=["declined"], latency_ms=9))
    ingest(fleet, event(3, about="run-1", reasons=["asked_again"], latency_ms=9))
    ingest(fleet, event(4, about="run-1", reasons=["unhelpful"], flagged_before=True))
    ingest(fleet, event(5, about="run-2", reasons=["asked_again"], flagged_before=True))
    counted = "countif(is_answer), countif(flagged), countif(declined), count(latency_ms)"
    assert stored(fleet, counted) == [(2, 2, 1, 2)]


@pytest.mark.long
def test_events_on_postgresql(tmp_path, ingest, dead_letters):
    with postgresql() as url, Rig(tmp_path, database=url) as rig:
        for name in ("a", "b"):
            rig.enroll(name, "http://127.0.0.1:1")
            ingest(rig.fleet, event(59), event(1, question="\0"), "\0", device=name)
        assert ingest(rig.fleet, event(59)) == {"duplicate": 1}
        assert wipes.wipe(rig.fleet, "b", "ann") == 2
        compaction.run_compaction(rig.fleet)
        assert (stored(rig.fleet, "device"), len(dead_letters(rig.fleet))) == (["a", "a"], 1)
