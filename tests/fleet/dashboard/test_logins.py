import re
import subprocess

import pytest
from support.dashboard import PASSWORD, Board, Client
from support.programs import command, jumpseat

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.app import PAGES
from jumpseat.fleet.storage.tables import sessions

ROUTES = [re.sub(r"\{.*?\}", "1", address).split() for address in PAGES if "/login" not in address]


def test_every_page_needs_a_login(board):
    stranger = Client(board.url)
    for method, path in ROUTES:
        page = stranger.post(path) if method == "POST" else stranger.get(path)
        assert page.status == 303 and page.headers["Location"].startswith("/login"), path


def test_every_change_needs_the_forms_own_proof(board, client):
    others = board.client().proof()
    for path in (path for method, path in ROUTES if method == "POST"):
        assert client.post(path, proof=others).status == 403, path
    for headers in ({"Origin": "http://example.com"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/logout", headers).status == 403
    assert Client(board.url).post("/login", name="ann", password=PASSWORD, proof="").status == 403
    assert client.post("/logout", {"Origin": board.url}).status == 303
    assert client.get("/").status == 303


def test_a_login_has_a_new_private_cookie_and_leads_only_to_our_own_pages(board):
    for back, wanted in (("/review?q=a", "/review?q=a"), ("//example.com", "/"), ("/\\x", "/")):
        client = Client(board.url)
        client.get("/login")
        before, page = (
            client.cookie,
            client.post(f"/login?next={back}", name=" Ann", password=PASSWORD),
        )
        assert page.headers["Location"] == wanted
        assert client.cookie != before and "HttpOnly" in page.headers["Set-Cookie"]
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    kept = b"".join(path.read_bytes() for path in board.fleet.folder.glob("fleet.sqlite*"))
    assert PASSWORD.encode() not in kept and client.cookie[-64:].encode() not in kept


def test_a_session_ends_with_time_a_reset_or_a_removal(board):
    database = board.fleet.database

    def age():
        with database.writing() as db:
            db.execute(sessions.update().values(expires=sessions.c.expires - 12 * 3600))

    for end in (
        age,
        lambda: logins.set_password(database, "ann", PASSWORD, "ann"),
        lambda: logins.remove_user(database, "ann", "ann"),
    ):
        client = board.client()
        assert client.get("/devices").status == 200
        end()
        assert client.get("/devices").status == 303
    with pytest.raises(JumpseatError, match="12 to"):
        logins.set_password(database, "ann", "short", "ann")


def test_guessing_is_throttled(board):
    client = Client(board.url)
    assert [client.log_in(password="wrong").status for _ in range(6)] == [401] * 5 + [429]
    assert client.log_in().status == 429


def test_the_throttle_is_by_address_and_ends():
    throttle = logins.LoginThrottle()
    assert sum(throttle.try_attempt("a", f"user{n}", 0) for n in range(100)) == 30
    assert throttle.try_attempt("b", "user1", 1)
    assert not throttle.try_attempt("a", "other", 299)
    assert throttle.try_attempt("a", "other", 300)


def test_metrics_need_a_token_but_on_loopback(board):
    stranger, token = Client(board.url), credentials.issue_token(board.fleet, "scraper", "ann")
    assert stranger.get("/metrics").status == 200
    assert stranger.get("/metrics", X_Forwarded_For="192.0.2.1").status == 401
    assert stranger.get("/metrics", Host="example.com").status == 401
    assert (
        stranger.get("/metrics", Host="example.com", Authorization=f"Bearer {token}").status == 200
    )


def test_with_the_fleets_own_certificate_people_come_in_by_loopback(tmp_path):
    with Board(tmp_path, tls=True) as board:
        assert board.url.startswith("https://")
        assert board.server.dashboard_url.startswith("http://127.0.0.1:")
        assert "No answers yet" in board.client().get("/")
        assert board.client().get("/v1/status").status == 404


def test_the_server_prints_the_first_login_and_a_command_adds_another(tmp_path):
    serving = command("fleet", "serve", tmp_path, "--port", 0)
    with subprocess.Popen(serving, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(server.stderr.readline() for _ in range(3))
            url, password = re.search(r"Dashboard: (\S+).*password (\S+)", said, re.S).groups()
            assert Client(url).log_in("admin", password).status == 303
            password = jumpseat("fleet", "user", tmp_path, "bo").stdout.strip()
            assert Client(url).log_in("bo", password).status == 303
        finally:
            server.kill()
