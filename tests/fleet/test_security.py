"""What a device and the server refuse. The guide keeps answering throughout."""

import json
import shutil
import ssl
from dataclasses import replace
from itertools import repeat

import pytest
import urllib3
from support.fleet import Rig, answer_of, tiny_bundle, update, validated, wheel

from jumpseat.bundle import manifest
from jumpseat.device.folder import Device
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.auth.rate_limit import Allowance
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.transport import jobs_api
from jumpseat.protocol.enrolment import ENROLMENT, SERVER_NAME, SETTINGS
from jumpseat.protocol.release import blob_of, pieces


def call(rig, method, path, token=None, **body):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return urllib3.request(method, f"{rig.url}{path}", headers=headers, retries=False, **body)


def assert_refused_then_mended(car, proxy, words):
    with pytest.raises(JumpseatError, match=words):
        update(car)
    assert answer_of(car) == "1"
    proxy.behave()
    assert update(car).status == "SUCCEEDED"


def test_a_change_to_any_file_or_metadata_is_refused(rig, car, proxy):
    def flipped(reply):
        at = max(reply.body.find(b'"expires":"') + 14, 0) if b"expires" in reply.body else 0
        body = reply.body[:at] + bytes([reply.body[at] ^ 1]) + reply.body[at + 1 :]
        return replace(reply, body=body)

    bundle = rig.publish("2")
    rig.roll_out("2")
    with rig.fleet.database.reading() as db:
        document = publishing.find_release(db, "2").document
    piece = next(
        blob_of(piece).name
        for piece in pieces((bundle / "manifest.json").read_bytes())
        if b"passages-" in piece
    )
    for word in ("timestamp", "snapshot", "targets", document, piece, blob_of(b"2").name):
        proxy.change(word, flipped)
        with pytest.raises(JumpseatError, match="Refused"):
            update(car)
    assert_refused_then_mended(car, proxy, "signed hash")


@pytest.mark.parametrize("word", ["start-next", "timestamp", "targets", blob_of(b"2").name])
def test_an_endless_reply_is_refused(rig, car, proxy, word):
    rig.ship("2")
    proxy.change(word, lambda reply: replace(reply, body=repeat(b"2" * 65536)))
    assert_refused_then_mended(car, proxy, "longer than it may be")


def test_metadata_under_another_fleets_keys_is_refused(rig, car):
    rig.ship("2")
    with Rig(rig.folder / "other") as other:
        other.ship("2", "forged")
        publishing.rotate_keys(other.fleet, None, None, "ann")
        shutil.copytree(
            other.fleet.folder / "store", rig.fleet.folder / "store", dirs_exist_ok=True
        )
    for _ in ("with their root", "without it"):
        with pytest.raises(JumpseatError, match="Refused the fleet's metadata"):
            update(car)
        rig.fleet.store.locate("metadata/2.root.json").unlink(missing_ok=True)
    rig.roll_out("2")  # signing again takes nothing from the store
    update(car)
    assert answer_of(car) == "2"


def test_keys_that_were_rotated_away_sign_nothing(rig, car):
    stolen = rig.folder / "stolen"
    shutil.copytree(rig.fleet.folder, stolen / "fleet")
    publishing.rotate_keys(rig.fleet, None, None, "ann")
    rig.ship("2")
    with Rig(stolen) as thief:
        thief.ship("2", "forged")
    shutil.copytree(stolen / "fleet" / "store", rig.fleet.folder / "store", dirs_exist_ok=True)
    with pytest.raises(JumpseatError, match="Refused the fleet's metadata"):
        update(car)


def test_replayed_metadata_is_refused(rig, car, proxy):
    old = rig.fleet.store.locate("metadata/timestamp.json").read_bytes()
    rig.ship("2", "1")
    update(car)
    rig.ship("3")
    proxy.change("timestamp", lambda reply: replace(reply, body=old))
    assert_refused_then_mended(car, proxy, "must be >=")


@pytest.mark.parametrize(
    ("version", "words"), [("1", "has not returned to it"), ("draft", "has not rolled it out")]
)
def test_a_forged_job_installs_no_other_release(rig, car, proxy, version, words):
    rig.publish("draft")
    rig.ship("2")
    update(car)
    document = {"operation": "jumpseat-install", "release": version}
    job = {"timestamp": 0, "execution": {"jobId": "x", "jobDocument": document}}
    proxy.change("start-next", lambda reply: replace(reply, body=json.dumps(job).encode()))
    assert words in update(car).message
    assert answer_of(car) == "2"


@pytest.mark.parametrize("name", ["../../escaped-0123456789ab.txt", "{}/escaped-0123456789ab.txt"])
def test_a_signed_path_that_leaves_the_slot_is_refused(rig, car, monkeypatch, name):
    bundle = tiny_bundle(rig.folder / "evil", "2")
    honest = manifest.Bundle(bundle)
    fields = json.loads((bundle / "manifest.json").read_text())
    fields["files"]["passages.jsonl"]["path"] = name.format(rig.folder)
    (bundle / "manifest.json").write_text(json.dumps(fields))
    with pytest.raises(JumpseatError, match="damaged"):
        publishing.publish(rig.fleet, validated(bundle), "2", "ann")
    with monkeypatch.context() as patch:
        patch.setattr(manifest, "Bundle", lambda _: honest)
        publishing.publish(rig.fleet, bundle, "2", "ann")
    rig.roll_out("2")
    assert update(car).status == "REJECTED"
    assert (answer_of(car), list(rig.folder.rglob("escaped*"))) == ("1", [])


def test_a_wheel_with_a_path_that_leaves_its_folder_is_refused(rig, car):
    rig.ship("2", wheels=[wheel(rig.folder, "9", {"../../escaped.py": ""})])
    assert "leaves its folder" in update(car).message
    assert (answer_of(car), list(rig.folder.rglob("escaped*"))) == ("1", [])


def test_a_device_acts_only_as_itself(rig, car):
    rig.enroll("other", group="a")
    rig.publish("2")
    number = rig.roll_out("2", groups=["a"])
    token, done = car.enrolment.token, {"status": "FAILED"}
    for path in ("status", "jobs/start-next", f"jobs/rollout-{number}/update"):
        assert call(rig, "POST", f"/v1/things/other/{path}", token, json=done).status == 403
    reply = call(rig, "POST", f"/v1/things/car/jobs/rollout-{number}/update", token, json=done)
    assert reply.json()["code"] == "ResourceNotFound"
    assert rig.view("rollout", number)["devices"] == {"queued": 1}


def test_every_route_needs_the_right_kind_of_token(rig, car):
    operator = credentials.issue_token(rig.fleet, "bob", "ann")
    routes = {
        operator: [
            *(("GET", path) for path in ("status", "log", "devices", "devices/car")),
            *(("POST", path) for path in ("rollouts", "rollouts/1/cancel", "devices/car/revoke")),
        ],
        car.enrolment.token: [
            *(("GET", path) for path in ("metadata/timestamp.json", blob_of(b"1").name)),
            *(("POST", f"things/car/{path}") for path in ("status", "jobs/get")),
        ],
    }
    for right, listed in routes.items():
        for method, path in listed:
            for wrong in (None, "guess", *routes.keys() - {right}):
                assert call(rig, method, f"/v1/{path}", wrong).status == 401
    for path in ("/docs", "/openapi.json", "/v1/files/..%2f..%2fkeys%2froot.pem", "/v1/files/.."):
        assert call(rig, "GET", path, car.enrolment.token).status == 404


def test_an_operator_steers_with_a_token_until_it_is_revoked(rig, car):
    token = credentials.issue_token(rig.fleet, "bob", "ann")
    rig.publish("2")
    for bad in ({"version": "9"}, {"version": "2", "plan": {"group": ["a"]}}, []):
        assert call(rig, "POST", "/v1/rollouts", token, json=bad).status == 422
    number = call(rig, "POST", "/v1/rollouts", token, json={"version": "2"}).json()["id"]
    assert call(rig, "POST", f"/v1/rollouts/{number}/pause", token).json()["state"] == "paused"
    assert call(rig, "POST", "/v1/devices/car/revoke", token).json()["revoked"]
    assert [row["by"] for row in call(rig, "GET", "/v1/log", token).json()[-3:]] == ["bob"] * 3
    assert call(rig, "GET", "/v1/status", token).json()["devices"] == 0
    credentials.revoke_token(rig.fleet, "bob", "ann")
    assert call(rig, "GET", "/v1/status", token).status == 401


def test_a_revoked_device_keeps_answering_and_can_be_enrolled_again(rig, car, proxy):
    rig.ship("2")
    credentials.revoke(rig.fleet, "car", "ann")
    with pytest.raises(JumpseatError, match="credential"):
        update(car)
    assert answer_of(car) == "1"
    assert update(rig.enroll(url=proxy.url)).status == "SUCCEEDED"
    with pytest.raises(JumpseatError, match="credential"):
        update(car)  # it still holds the earlier token


def test_messages_are_limited_in_size_shape_and_rate(rig, car, monkeypatch):
    def post(path, body):
        return call(rig, "POST", f"/v1/things/car/{path}", car.enrolment.token, body=body)

    assert post("status", bytes(140_000)).status == 413
    assert post("jobs/get", b"[" * 100_000).json()["code"] == "InvalidJson"
    status = {"version": "1\x1b[2J", "since": None, "failed": {}, "problem": None}
    assert post("status", json.dumps(status)).json()["code"] == "InvalidRequest"
    take = Allowance.take  # one message now costs more than a minute allows
    cost = jobs_api.MESSAGES_PER_MINUTE + 1
    monkeypatch.setattr(Allowance, "take", lambda self, name, _, now: take(self, name, cost, now))
    assert post("jobs/get", b"{}").json()["code"] == "RequestThrottled"


def test_keys_and_credentials_are_private_and_the_fleet_keeps_no_token(rig, car):
    fleet = rig.fleet.folder
    secrets = [*rig.fleet.keys.iterdir(), *fleet.glob("fleet.*"), car.folder / SETTINGS]
    assert not [path for path in (*secrets, fleet, car.folder) if path.stat().st_mode & 0o077]
    token = car.enrolment.token.encode()
    assert not [path for path in fleet.rglob("*") if path.is_file() and token in path.read_bytes()]


def test_plain_http_is_for_loopback_only(rig):
    with pytest.raises(JumpseatError, match="loopback only"):
        rig.enroll(url="http://fleet.example.invalid")
    assert not (rig.folder / "car").exists()


def test_https_needs_no_set_up_and_trusts_only_its_own_fleet(tmp_path):
    with Rig(tmp_path / "a", tls=True) as rig, Rig(tmp_path / "b", tls=True) as other:
        car = rig.enroll()
        rig.ship("1")
        assert rig.url.startswith("https://")
        assert update(car).status == "SUCCEEDED"
        context = ssl.create_default_context(cafile=car.folder / "authority.pem")
        context.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
        pool = urllib3.PoolManager(ssl_context=context, server_hostname=SERVER_NAME)
        assert pool.request("GET", f"{rig.url}/v1/status").status == 401
        ENROLMENT.write(car.folder / SETTINGS, vars(car.enrolment) | {"url": other.url})
        with pytest.raises(JumpseatError, match="certificate verify failed"):
            update(Device(car.folder))
