"""The path through AWS. Nothing here reaches AWS: moto stands in for S3, on loopback."""

import base64
import gzip
import io
import json
import re
import time
import zlib
from contextlib import nullcontext
from dataclasses import fields

import boto3
import cfnlint.api
import duckdb
import pyarrow.parquet as pq
import pytest
from cfnlint.decode import cfn_yaml
from support.events import batch, event, queue, stored
from support.fleet import Rig
from support.printed import printed
from typer.testing import CliRunner
from werkzeug.wrappers import Response

from jumpseat.cli import app
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.events import compaction, firehose, tables, wipes
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.protocol.events import Event, events_topic, receipts_topic

pytestmark = pytest.mark.slow


def record(*events, device="car", **more):
    return batch(*events, **{"device": device, "received_ms": now_ms(), "era": 0} | more)


def run(*arguments):
    result = CliRunner().invoke(app, ["fleet", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def template():
    return run("template")


def test_objects_in_each_form_are_read_once_and_broken_records_cost_no_other(rig, tmp_path):
    car, hour = rig.enroll(), tmp_path / "raw/2026/01/02/03"
    hour.mkdir(parents=True)
    queue(car, event(0))
    send_events(car, make_transport(car))
    one, two, three, four = (record(event(n, question='}{"device" é\n')) for n in range(1, 5))
    (hour / "joined").write_bytes(record(event(0)) + one + two[:50] + three)
    (hour / "lines.gz").write_bytes(gzip.compress(b"\r\n".join([one, b"\xff?", b"", four, b""])))
    (hour / "cut.gz").write_bytes(gzip.compress(two)[:30])
    (hour / "stranger").write_bytes(record(event(9), device="stranger"))
    counts = firehose.ingest_deliveries(
        Lake(rig.fleet), str(tmp_path / "raw"), RateLimiter(9, 3600)
    )
    assert counts == {"stored": 3, "duplicate": 2, "malformed": 4}
    assert stored(rig.fleet) == ["run-0", "run-1", "run-3", "run-4"]
    listed = [
        printed("fleet malformed", line) for line in run("malformed", rig.fleet.folder).splitlines()
    ]
    assert "The device is not enrolled." in [row["reason"] for row in listed]


def test_the_command_takes_what_is_new_and_forgets_what_is_gone(rig, tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "EVENTS_PER_HOUR", 2)
    rig.enroll(url="http://127.0.0.1:1")
    (raw := tmp_path / "raw").mkdir()
    run("configure", rig.fleet.folder, "--firehose", raw)

    def ingest():
        counts = printed("fleet ingest", run("ingest", rig.fleet.folder, "--json"))
        return {name: count for name, count in counts.items() if count}

    (raw / "first").write_bytes(record(event(1)))
    assert (ingest(), ingest()) == ({"stored": 1}, {})
    (raw / "first").unlink()
    (raw / "second").write_bytes(record(event(2), event(3), event(4)))
    assert ingest() == {"malformed": 3}
    with rig.fleet.database.reading() as db:
        assert [row.name for row in db.execute(tables.deliveries.select())] == [str(raw / "second")]


@pytest.fixture
def s3(aws):
    s3 = boto3.client("s3")
    s3.create_bucket(Bucket="cars")
    return s3


@pytest.fixture
def s3_rig(s3, tmp_path):
    with Rig(tmp_path, store="s3://cars/fleet", firehose="s3://cars/raw") as rig:
        for name in ("car", "other"):
            rig.enroll(name, "http://127.0.0.1:1")
        yield rig


def read_every_version(s3):
    """All that the bucket holds of events, unpacked and decoded."""
    found = []
    for one in s3.list_object_versions(Bucket="cars")["Versions"]:
        data = s3.get_object(Bucket="cars", Key=one["Key"], VersionId=one["VersionId"])[
            "Body"
        ].read()
        if one["Key"].endswith(".parquet"):
            data = str(pq.read_table(io.BytesIO(data)).to_pylist()).encode()
        elif one["Key"].endswith(".gz"):
            data = zlib.decompressobj(31).decompress(data)
        found += [data, *map(base64.b64decode, re.findall(rb'(?:Data|Payload)": "([^"]*)', data))]
    return b"".join(found)


def put_failures(s3, when, device, *events):
    """As the rule's error action and Firehose write them."""
    payload = base64.b64encode(batch(events[0], device="forged", era=0)).decode()
    report = {"topic": events_topic(device), "base64OriginalPayload": payload, "failures": []}
    s3.put_object(Bucket="cars", Key=f"failed/rule/{when}-{device}.json", Body=json.dumps(report))
    raw = base64.b64encode(record(events[1], device=device, received_ms=when)).decode()
    body = json.dumps({"attemptsMade": 1, "rawData": raw})
    s3.put_object(Bucket="cars", Key=f"failed/firehose/processing-failed/{device}", Body=body)


def test_from_firehose_to_parquet_on_s3(s3, s3_rig):
    for n in range(9):
        body = record(event(n)) + record(event(0), device="other")
        s3.put_object(Bucket="cars", Key=f"raw/2026/01/02/03/{n}", Body=body)
    put_failures(s3, now_ms(), "car", event(9), event(10))
    assert compaction.run_compaction(s3_rig.fleet) == {"stored": 12, "duplicate": 8}
    assert wipes.wipe(s3_rig.fleet, "car", "ann") == 11
    assert stored(s3_rig.fleet, "device") == ["other"]
    assert s3.list_objects_v2(Bucket="cars", Prefix="fleet/events/day=")["KeyCount"] == 1
    assert compaction.run_compaction(s3_rig.fleet) == {}


@pytest.mark.parametrize("by", ["operator", "device"])
def test_a_wipe_reaches_every_object_and_version_in_the_bucket(s3, s3_rig, by):
    def put(name, *records):
        s3.put_object(Bucket="cars", Key=f"raw/{name}.gz", Body=gzip.compress(b"".join(records)))

    def secret(number, **fields):
        return event(number, question="my secret", age_ms=0, **fields)

    fleet, before = s3_rig.fleet, now_ms() - 60_000
    s3.put_bucket_versioning(Bucket="cars", VersioningConfiguration={"Status": "Enabled"})
    theirs = record(event(1, question="their words"), device="other")
    mine = [
        record(secret(n, page=page), received_ms=before) for n, page in ((1, 1), (2, -1), (3, 1))
    ]
    put("read", mine[0], theirs, mine[1], mine[2][:-5])
    s3.put_object(Bucket="cars", Key="raw/cut.gz", Body=gzip.compress(mine[2])[:-6])
    compaction.run_compaction(fleet)
    (first,) = (one["Key"] for one in s3.list_objects(Bucket="cars", Prefix="fleet/ev")["Contents"])
    merged = "fleet/events/merged-by-an-earlier-release.parquet"
    s3.copy_object(Bucket="cars", Key=merged, CopySource=f"cars/{first}")
    s3.delete_object(Bucket="cars", Key=merged)
    put("unread", record(secret(4), received_ms=before))
    put_failures(s3, before, "car", secret(5), secret(6))
    assert read_every_version(s3).count(b"my secret") == 9
    if by == "operator":
        wipes.wipe(fleet, "car", "ann")
    else:
        put("wipe", record(era=7))
        compaction.run_compaction(fleet)
    assert b"my secret" not in read_every_version(s3)
    time.sleep(0.002)
    later = record(event(8, question="said later", age_ms=0), era=7 * (by == "device"))
    put("late", record(secret(7), received_ms=before), later)
    compaction.run_compaction(fleet)
    left = read_every_version(s3)
    assert [left.count(words) for words in (b"my secret", b"their words", b"said later")] == [
        0,
        2,
        2,
    ]
    assert stored(fleet, "question") == ["said later", "their words"]


@pytest.mark.parametrize("versioned", [False, True])
def test_a_wipe_waits_for_the_right_to_list_versions_only_where_there_are_some(
    aws, s3, s3_rig, versioned
):
    if versioned:
        s3.put_bucket_versioning(Bucket="cars", VersioningConfiguration={"Status": "Enabled"})
    s3.put_object(Bucket="cars", Key="raw/1", Body=record(event(1, question="my secret")))
    denied = Response("<Error><Code>AccessDenied</Code></Error>", 403)
    aws.meddle = lambda request: denied if "versions" in request.args else None
    with pytest.raises(JumpseatError, match=r"waits.*AccessDenied") if versioned else nullcontext():
        wipes.wipe(s3_rig.fleet, "car", "ann")
    aws.meddle = lambda request: None
    assert (b"my secret" in read_every_version(s3)) == versioned
    compaction.run_compaction(s3_rig.fleet)
    assert b"my secret" not in read_every_version(s3)


def test_the_template_passes_cfn_lint(template):
    assert cfnlint.api.lint(template) == []


def test_the_template_agrees_with_the_schema_and_its_view_counts_once(template, tmp_path):
    resources = cfn_yaml.loads(template)["Resources"]
    assert f"'{events_topic('+')}'" in resources["Rule"]["Properties"]["TopicRulePayload"]["Sql"]
    (receipt,) = resources["ReceiptRule"]["Properties"]["TopicRulePayload"]["Actions"]
    assert receipt["Republish"]["Topic"] == receipts_topic("${topic(2)}")
    table = resources["Batches"]["Properties"]["TableInput"]["StorageDescriptor"]["Columns"]
    types = {str(column["Name"]): str(column["Type"]) for column in table}
    assert re.findall(r"(\w+):", types["events"]) == [field.name for field in fields(Event)]

    inner = types["events"].removeprefix("array<struct<").removesuffix(">>")
    members = re.sub(r"(\w+):", r'"\1" ', inner.replace("array<string>", "string[]"))
    path, kept = tmp_path / "raw.json", record(event(2, reasons=["declined"]), era=5)
    path.write_bytes(b"\n".join([record(event(1)), kept, kept]))
    with duckdb.connect() as db:  # it reads Athena's SQL, but for two functions
        db.read_json(str(path), columns=types | {"events": f"struct({members})[]"}).create(
            "batches"
        )
        db.sql("CREATE MACRO from_unixtime(seconds) AS seconds")
        db.sql(resources["View"]["Properties"]["QueryString"].replace("cardinality", "len"))
        found = db.sql("SELECT id, is_answer, flagged, declined FROM events").fetchall()
    assert found == [("run-2", True, True, True)]
