"""Snapshots of the lake, and files that are damaged or of a later version."""

from pathlib import Path

import pytest
from support.events import event, parquet_on_disk, stored
from support.programs import jumpseat

from jumpseat.bench.fleet.synthetic_events import store_synthetic_events
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events import compaction, wipes
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.queries.rollups import read_all


def test_a_reader_keeps_its_files_through_a_merge(fleet, ingest):
    lake = Lake(fleet)
    for number in range(9):
        ingest(fleet, event(number))
    with lake.snapshot() as before:
        compaction.compact(lake)
        with lake.snapshot() as after:
            assert (len(before.files), len(after.files)) == (9, 1)
            assert before.dataset().count_rows() == after.dataset().count_rows() == 9
    lake.delete_dead_files()
    assert len(list(fleet.folder.rglob("*.parquet"))) == 1


def damage_file(fleet, damage):
    """Does `damage` to the fleet's one file. Returns its path and what it held."""
    with Lake(fleet).snapshot() as snapshot:
        (path,) = map(Path, map(snapshot.location, snapshot.files))
    whole = path.read_bytes()
    path.write_bytes(damage(whole))
    return path, whole


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data.replace(b"question 1", b"Question 1", 1)]
)
def test_a_damaged_file_holds_up_no_other_and_is_wiped_once_it_is_restored(fleet, damage, ingest):
    ingest(fleet, event(1, reasons=["slow"]))
    path, whole = damage_file(fleet, damage)
    with Lake(fleet).snapshot() as snapshot, pytest.raises(JumpseatError, match=path.name):
        read_all(snapshot, now_ms())
    for number in range(2, 11):
        ingest(fleet, event(number), device="b" if number > 2 else "a")
    for name in "aa":
        with pytest.raises(JumpseatError, match=f"wiped from the files.*{path.name}.*discard"):
            wipes.wipe(fleet, name, "ann")
    with pytest.raises(JumpseatError, match=path.name):
        compaction.run_compaction(fleet)
    assert len(list(fleet.folder.rglob("*.parquet"))) == 2
    path.write_bytes(whole)
    compaction.run_compaction(fleet)
    assert parquet_on_disk(fleet, "device") == ["b"] * 8


def test_only_a_damaged_file_can_be_discarded(fleet, ingest):
    ingest(fleet, event(1), event(2))
    path, _ = damage_file(fleet, bytes)
    for name, cause in ((path.name, "can be read"), ("other.parquet", "lists no")):
        with pytest.raises(JumpseatError, match=cause):
            compaction.discard(fleet, name, "ann")
    damage_file(fleet, lambda _: b"")
    ingest(fleet, event(3))
    assert "Events lost: 2" in jumpseat("fleet", "discard", fleet.folder, path).stdout
    assert stored(fleet) == parquet_on_disk(fleet) == ["run-3"]


def test_a_file_of_a_later_version_is_never_rewritten_or_counted(fleet, monkeypatch, ingest):
    with monkeypatch.context() as patch:
        patch.setattr("jumpseat.fleet.events.lake.VERSION", 2)
        ingest(fleet, event(1))
    with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        wipes.wipe(fleet, "a", "ann")
    with Lake(fleet).snapshot() as snapshot, pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        read_all(snapshot, now_ms())


@pytest.mark.long
def test_invented_events_are_varied(fleet):
    store_synthetic_events(fleet, 3001)
    counted = "count(DISTINCT id), count(DISTINCT release), count(DISTINCT asked_ms // 86400000)"
    assert stored(fleet, counted) == [(3001, 3, 30)]
    ((questions, flagged),) = stored(fleet, "count(DISTINCT question), avg(flagged::int)")
    assert questions > 1000 and 0.1 < flagged < 0.3
