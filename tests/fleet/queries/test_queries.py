import math
import random
from collections import Counter

import pytest
from support.dashboard import event, store
from support.fleet import Rig
from support.printed import printed
from support.programs import jumpseat, program

from jumpseat.cli.fleet import app
from jumpseat.fleet.events.columns import REASON_BITS
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.queries import engines, metrics, sql
from jumpseat.fleet.queries.metrics import MetricsFilter
from jumpseat.fleet.queries.rollups import RollupCache, read_all

NOW = now_ms()
QUESTIONS = (
    "Où est le cric ?",
    "胎压是多少",
    "'); DROP TABLE events; --",
    ":now $now ${x} {y}",
    None,
)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    chance = random.Random(1)
    events = [
        event(
            chance.choice(QUESTIONS),
            chance.choice([*REASON_BITS, *[None] * 14]),
            release=chance.choice(["1", "2", None]),
            device_group=chance.choice(["north", "o'clock", None]),
            asked_ms=NOW - chance.randrange(chance.choice([1, 100, 1000])) * sql.HOUR_MS,
            latency_ms=int(chance.lognormvariate(6, 1.2)),
            answer=chance.choice(["Yes.", "No.", None]),
        )
        for _ in range(3000)
    ]
    events += [event("Why?", "unhelpful", is_answer=False, latency_ms=None, asked_ms=NOW)] * 5
    events += [events[-1] | {"flagged": False, "reasons": REASON_BITS["asked_again"]}]
    with Rig(tmp_path_factory.mktemp("stored")) as rig:
        for start in range(3):
            store(rig.fleet, events[start::3])
        with Lake(rig.fleet).snapshot() as snapshot:
            yield rig.fleet, snapshot, events


def assert_figures(found, events):
    counts = [sum(row[name] for row in events) for name in ("is_answer", "flagged", "declined")]
    assert [found.answers, found.flagged, found.declined] == counts
    assert found.reasons == {
        n: sum(row["reasons"] == b for row in events) for n, b in REASON_BITS.items()
    }
    waits = sorted(row["latency_ms"] for row in events if row["is_answer"])
    for rank, share in ((found.median_ms, 0.5), (found.p95_ms, 0.95)):
        assert rank == pytest.approx(waits[math.ceil(share * len(waits)) - 1], rel=0.05, abs=1)


def test_figures_match_a_plain_count(stored):
    _, snapshot, events = stored
    duck, since = read_all(snapshot, NOW), (NOW // sql.DAY_MS - 20) * sql.DAY_MS
    assert_figures(metrics.query_total(duck, MetricsFilter()), events)
    found = metrics.query_over_time(
        duck, MetricsFilter(since, group="o'clock"), sql.DAY_MS, "release"
    )
    wanted = {}
    for row in events:
        if row["asked_ms"] >= since and row.get("device_group") == "o'clock":
            day = row["asked_ms"] // sql.DAY_MS * sql.DAY_MS
            wanted.setdefault((row["release"] or "", day), []).append(row)
    assert {(part, day) for part in found for day in found[part]} == wanted.keys()
    for (part, day), own in wanted.items():
        assert_figures(found[part][day], own)


def test_the_report_lists_the_most_flagged_questions(stored):
    fleet, _, events = stored
    report = printed("fleet report", jumpseat("fleet", "report", fleet.folder, "--json").stdout)
    assert (report["answers"], report["flagged"]) == (3000, sum(e["flagged"] for e in events))
    asked = Counter(row["question"] for row in events if row["flagged"] and row["question"])
    assert {row["question"]: row["times"] for row in report["questions"]} == asked
    assert [row["times"] for row in report["questions"]] == sorted(asked.values(), reverse=True)
    assert sum(day["answers"] for day in report["days"]) == 3000


def test_a_file_is_read_once_until_it_ages(stored):
    rollups, snapshot = RollupCache(), stored[1]
    assert len(list(rollups.refresh(snapshot, NOW))) == 3
    before = metrics.build_report(rollups.to_engine())
    assert not list(rollups.refresh(snapshot, NOW + 1000))
    assert len(list(rollups.refresh(snapshot, NOW + 9 * sql.DAY_MS))) == 3
    assert metrics.build_report(rollups.to_engine()) == before


@pytest.mark.long
def test_spark_gives_what_duckdb_gives(stored, capsys):
    program("java")
    pytest.importorskip("pyspark")
    fleet, snapshot, _ = stored
    for flags in ([], ["--engine", "spark", "--master", "local[1]"]):
        app(["report", str(fleet.folder), "--json", *flags], standalone_mode=False)
    by_duckdb, by_spark = capsys.readouterr().out.splitlines()
    assert by_spark == by_duckdb

    def everything(engine):
        scope = MetricsFilter(NOW // sql.DAY_MS * sql.DAY_MS - 3 * sql.DAY_MS, "2", "o'clock")
        return (
            metrics.query_over_time(engine, scope, sql.HOUR_MS, "group"),
            engine.fetch_rows(sql.COHORTS),
            engine.fetch_rows(sql.TOP_DEVICES),
            engine.fetch_rows(sql.QUESTIONS, frequent=2, newest=2),
        )

    with engines.open_spark(snapshot, NOW, "local[1]") as spark:
        assert everything(spark) == everything(read_all(snapshot, NOW))
