"""The S3 store, on a real SeaweedFS, and its addresses at AWS."""

import random
from contextlib import suppress

import boto3
import pytest
from botocore.exceptions import BotoCoreError, ClientError
from support.fleet import Rig, answer_of, healthy_unless_bad, update, wait_for
from support.services import seaweedfs
from werkzeug.wrappers import Response

from jumpseat.bundle.manifest import Part
from jumpseat.device.ota import updater
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.fleet.releases import usb_export
from jumpseat.fleet.storage.object_store import S3Store
from jumpseat.protocol.release import to_blob


@pytest.mark.long
def test_a_fleet_on_s3(tmp_path, dummy_aws, monkeypatch):
    model = random.Random(1).randbytes(9_000_000)  # enough for a multipart upload
    with seaweedfs(tmp_path / "s3") as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        s3 = boto3.client("s3")

        def takes_writes():
            with suppress(BotoCoreError, ClientError):
                s3.create_bucket(Bucket="fleet")
            with suppress(BotoCoreError, ClientError):
                return s3.put_object(Bucket="fleet", Key="probe", Body=b"1")

        wait_for(takes_writes, "SeaweedFS")
        with Rig(tmp_path, store="s3://fleet/cars") as rig:
            car = rig.enroll()
            rig.ship("1", parts={Part.LANGUAGE_MODEL: model})
            assert update(car).status == "SUCCEEDED"
            with HttpsTransport(car).open(to_blob(model).name, 8_999_000) as (start, chunks):
                assert (start, b"".join(chunks)) == (8_999_000, model[8_999_000:])
            rig.publish("2")
            usb_export.export(rig.fleet, "2", tmp_path / "stick", "ann")
            updater.update_from_usb(car, tmp_path / "stick", healthy_unless_bad)
            assert answer_of(car) == "2"
            assert not (rig.fleet.folder / "store").exists()


@pytest.mark.parametrize(
    ("bucket", "region", "start"),
    [
        ("cars", "af-south-1", "https://cars.s3.af-south-1.amazonaws.com/x?"),
        ("my.cars", "me-central-1", "https://s3.me-central-1.amazonaws.com/my.cars/x?"),
    ],
)
def test_a_presigned_address_names_the_buckets_region(
    dummy_aws, monkeypatch, bucket, region, start
):
    """Presigning sends nothing, and the one request for the region is answered here."""
    monkeypatch.setattr("botocore.endpoint.Endpoint.make_request", lambda *_: pytest.fail("sent"))
    monkeypatch.setattr(S3Store, "_fetch_region", lambda _: region)
    address = S3Store(f"s3://{bucket}").locate("x")
    assert address.startswith(start) and f"%2F{region}%2Fs3%2F" in address


@pytest.mark.parametrize("status", [200, 403])
def test_the_region_comes_from_the_bucket_and_another_service_keeps_its_address(aws, status):
    aws.meddle = lambda _: Response("", status, {"x-amz-bucket-region": "eu-south-2"})
    address = S3Store("s3://cars/fleet").locate("x")
    assert address.startswith(f"{aws.url}/cars/fleet/x?") and "%2Feu-south-2%2Fs3%2F" in address
