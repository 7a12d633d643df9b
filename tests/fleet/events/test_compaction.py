from datetime import timedelta

from support.events import event, parquet_on_disk, stored

from jumpseat.fleet.events import columns, compaction, tables
from jumpseat.fleet.events.lake import EventFile, Lake, now_ms, to_utc_date
from jumpseat.fleet.events.rows import DAY_MS


def test_merging_keeps_files_few_and_rewrites_each_event_a_few_times():
    today, files, rewritten = to_utc_date(now_ms()), [], 0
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


def test_retention_drops_whole_days_and_bounds_what_is_set_aside(
    fleet, monkeypatch, ingest, dead_letters
):
    monkeypatch.setattr(compaction, "MAX_DEAD_LETTERS", 2)
    fleet.configure(keep_days=7)
    for days in (9, 6):
        old = columns.to_table([{"id": f"{days} days", "asked_ms": 1}])
        Lake(fleet).add(old, to_utc_date(now_ms() - days * DAY_MS))
    ingest(fleet, event(1), "x", "y", "z")
    compaction.run_compaction(fleet)
    assert stored(fleet) == parquet_on_disk(fleet) == ["6 days", "run-1"]
    assert len(dead_letters(fleet)) == 2
    compaction.expire(Lake(fleet), now_ms() + 10 * DAY_MS)
    with fleet.database.reading() as db:
        assert (
            stored(fleet) == dead_letters(fleet) == db.execute(tables.seen_ids.select()).all() == []
        )
