import errno
import json

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.dashboard import Board, Client, event, store
from support.fleet import wait_for

from jumpseat.errors import JumpseatError
from jumpseat.fleet import server
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.dashboard import monitoring
from jumpseat.fleet.events.lake import now_ms
from jumpseat.fleet.queries.sql import MINUTE_MS
from jumpseat.fleet.storage.database import log_action


def test_metrics_and_health(board, client):
    board.publish("1")
    board.show([event("Why?", "slow"), event(), event(release="made up")])
    families = text_string_to_metric_families(client.get("/metrics").data.decode())
    found = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert found["jumpseat_answers", "1"] == 2 and found["jumpseat_flagged", "1"] == 1
    assert found["jumpseat_review_groups", "open"] == 1
    assert found["jumpseat_latency_seconds", "50"] == 0.4
    assert ("jumpseat_answers", "made up") not in found
    assert json.loads(client.get("/healthz").data)["status"] == "ok"


def test_a_file_that_cannot_be_read_is_reported_and_the_others_count(board, client, monkeypatch):
    with monkeypatch.context() as losing:
        losing.setattr(board.fleet.store, "put", lambda name, content: None)
        store(board.fleet, [event(asked_ms=now_ms() + MINUTE_MS)])
    wait_for(lambda: client.get("/healthz").status == 503, "the failure")
    board.show([event()] * 2)
    page = client.get("/")
    assert "cannot be read: 1" in page and page.texts("#answers") == ["2"]


def test_metrics_need_a_token_but_on_loopback(board):
    stranger, token = Client(board.url), credentials.issue_token(board.fleet, "scraper", "ann")
    assert stranger.get("/metrics").status == 200
    assert stranger.get("/metrics", X_Forwarded_For="192.0.2.1").status == 401
    assert stranger.get("/metrics", Host="example.com").status == 401
    assert Client(board.proxy().url).get("/metrics").status == 401
    assert (
        stranger.get("/metrics", Host="example.com", Authorization=f"Bearer {token}").status == 200
    )


def test_metrics_need_a_token_once_devices_come_through_a_proxy(board):
    board.enroll(url="https://fleet.example")
    assert Client(board.url).get("/metrics").status == 401


def test_a_full_disk_fails_the_health_check(board, client, monkeypatch):
    def refuse(**_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as filling:
        filling.setattr(monitoring, "TemporaryFile", refuse)
        assert json.loads(client.get("/healthz").data)["disk"] is False
    assert client.get("/healthz").status == 200
    with pytest.raises(JumpseatError, match="full"), board.fleet.database.writing() as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        log_action(db, "ann", "fill", "x" * 10**6, {})
    assert client.get("/healthz").status == 503


def test_signing_goes_on_after_any_error(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "_MAINTENANCE_INTERVAL_SECONDS", 0)
    with Board(tmp_path) as board:
        client = Client(board.url)
        with monkeypatch.context() as breaking:
            breaking.setattr(board.fleet.repository, "needs_signing", lambda: 1 / 0)
            wait_for(lambda: b'"signing":false' in client.get("/healthz").data, "the failure")
        wait_for(lambda: client.get("/healthz").status == 200, "the recovery")
