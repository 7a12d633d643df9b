"""The path through AWS. Nothing here reaches AWS: moto stands in for Firehose and S3."""

import gzip
import re
from dataclasses import fields

import boto3
import cfnlint.api
import duckdb
import pytest
from cfnlint.decode import cfn_yaml
from moto import mock_aws
from moto.server import ThreadedMotoServer
from support.events import batch, event, queue, stored
from support.fleet import Rig
from support.printed import printed
from typer.testing import CliRunner

from jumpseat.cli import app
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.events import compaction, firehose, tables, wipes
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.protocol.events import Event, events_topic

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


def test_from_firehose_to_parquet_on_s3(tmp_path, dummy_aws, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        s3 = boto3.client("s3")
        s3.create_bucket(Bucket="cars")
        with Rig(tmp_path, store="s3://cars/fleet", firehose="s3://cars/raw") as rig:
            for name in ("car", "other"):
                rig.enroll(name, "http://127.0.0.1:1")
            for n in range(9):
                body = record(event(n)) + record(event(0), device="other")
                s3.put_object(Bucket="cars", Key=f"raw/2026/01/02/03/{n}", Body=body)
            assert compaction.run_compaction(rig.fleet) == {"stored": 10, "duplicate": 8}
            assert wipes.wipe(rig.fleet, "car", "ann") == 9
            assert stored(rig.fleet, "device") == ["other"]
            assert s3.list_objects_v2(Bucket="cars", Prefix="fleet/events/day=")["KeyCount"] == 1
    finally:
        server.stop()


def test_a_policy_from_before_events_is_widened_and_an_edited_one_is_left(tmp_path, dummy_aws):
    def policy():
        return iot.get_policy(policyName="cars")["policyDocument"]

    def set_policy(document):
        iot.create_policy_version(policyName="cars", policyDocument=document, setAsDefault=True)

    with mock_aws(), Rig(tmp_path, broker="mqtts://127.0.0.1:1", aws_policy="cars") as rig:
        iot = boto3.client("iot")
        rig.enroll("a", "http://127.0.0.1:1")
        current = policy()
        earlier = re.sub(r', "[^"]*/events"', "", current)
        edited = earlier.replace("iot:Receive", "iot:RetainPublish")
        for before, after in ((earlier, current), (edited, edited)):
            set_policy(before)
            run("configure", rig.fleet.folder, "--aws-policy", "cars")
            assert policy() == after
        assert current != earlier


def test_the_template_passes_cfn_lint(template):
    assert cfnlint.api.lint(template) == []


def test_the_template_agrees_with_the_schema_and_its_view_counts_once(template, tmp_path):
    resources = cfn_yaml.loads(template)["Resources"]
    assert f"'{events_topic('+')}'" in resources["Rule"]["Properties"]["TopicRulePayload"]["Sql"]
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
