"""Who may call the HTTP API, and within which limits."""

import json

import urllib3

from jumpseat.fleet.auth import credentials
from jumpseat.fleet.auth.rate_limit import RateLimiter
from jumpseat.fleet.transport import jobs_api
from jumpseat.protocol.release import to_blob


def call(rig, method, path, token=None, **body):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return urllib3.request(method, f"{rig.url}{path}", headers=headers, retries=False, **body)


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
            *(("GET", path) for path in ("metadata/timestamp.json", to_blob(b"1").name)),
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


def test_messages_are_limited_in_size_shape_and_rate(rig, car, monkeypatch):
    def post(path, body):
        return call(rig, "POST", f"/v1/things/car/{path}", car.enrolment.token, body=body)

    assert post("status", bytes(140_000)).status == 413
    assert post("jobs/get", b"[" * 100_000).json()["code"] == "InvalidJson"
    status = {"version": "1\x1b[2J", "since": None, "failed": {}, "problem": None}
    assert post("status", json.dumps(status)).json()["code"] == "InvalidRequest"
    take = RateLimiter.take  # one message now costs more than a minute allows
    cost = jobs_api.MESSAGES_PER_MINUTE + 1
    monkeypatch.setattr(RateLimiter, "take", lambda self, name, _, now: take(self, name, cost, now))
    assert post("jobs/get", b"{}").json()["code"] == "RequestThrottled"
