import pytest
from support.dashboard import PASSWORD, Client

from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.storage.tables import sessions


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
