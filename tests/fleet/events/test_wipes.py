import time

import pytest
from support.events import event, parquet_on_disk, stored
from support.fleet import Rig
from support.services import postgresql

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events import compaction, wipes
from jumpseat.fleet.events.lake import now_ms
from jumpseat.fleet.events.rows import DAY_MS


def test_an_operators_wipe_erases_what_is_stored_and_what_comes_late(fleet, ingest, dead_letters):
    ingest(fleet, event(1), event(2, age_ms=DAY_MS), "a's words")
    ingest(fleet, event(3), device="b")
    assert wipes.wipe(fleet, "a", "ann") == 2
    assert stored(fleet) == parquet_on_disk(fleet) == ["run-3"]
    assert dead_letters(fleet) == []
    time.sleep(0.002)
    late = [event(1), event(4, age_ms=DAY_MS), event(5, after_ms=now_ms() - DAY_MS), "a's words"]
    ingest(fleet, *late, event(6, age_ms=0), event(7, after_ms=now_ms()))
    compaction.run_compaction(fleet)
    assert stored(fleet) == ["run-3", "run-6", "run-7"]
    assert [row.content for row in dead_letters(fleet)] == [""]
    with pytest.raises(JumpseatError, match="no device 'c'"):
        wipes.wipe(fleet, "c", "ann")


def test_a_devices_wipe_holds_in_any_order_of_arrival(fleet, ingest):
    now = now_ms()
    ingest(fleet, event(1, age_ms=0), received_ms=now - 9000)
    ingest(fleet, event(4, age_ms=5000), era=20, received_ms=now - 1000)
    ingest(fleet, event(3, age_ms=0), era=10, received_ms=now - 7000)
    ingest(fleet, event(2), received_ms=now - 8000)
    ingest(fleet, event(5, age_ms=0), received_ms=now)  # from the same name, enrolled anew
    compaction.run_compaction(fleet)
    assert stored(fleet) == parquet_on_disk(fleet) == ["run-4", "run-5"]


@pytest.mark.long
def test_a_wipe_leaves_no_malformed_words_in_postgresqls_pages(tmp_path, ingest):
    def read_pages():
        with rig.fleet.database.reading() as db:
            db.exec_driver_sql("CHECKPOINT")
            file = "pg_read_binary_file(pg_relation_filepath('events_aside'))"
            return db.exec_driver_sql(f"SELECT {file}").scalar_one()

    with postgresql() as url, Rig(tmp_path, database=url) as rig:
        rig.enroll("a", "http://127.0.0.1:1")
        ingest(rig.fleet, "my secret")
        assert b"my secret" in read_pages()
        wipes.wipe(rig.fleet, "a", "ann")
        assert b"my secret" not in read_pages()
