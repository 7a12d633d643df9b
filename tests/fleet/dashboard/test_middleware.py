import re

from support.dashboard import PASSWORD, Client

from jumpseat.fleet.dashboard.app import PAGES

ROUTES = [re.sub(r"\{.*?\}", "1", address).split() for address in PAGES if "/login" not in address]


def test_every_page_needs_a_login(board):
    stranger = Client(board.url)
    for method, path in ROUTES:
        page = stranger.post(path) if method == "POST" else stranger.get(path)
        assert page.status == 303 and page.headers["Location"].startswith("/login"), path


def test_every_change_needs_the_sessions_csrf_token(board, client):
    others = board.client().fresh_fields()["proof"]
    for path in (path for method, path in ROUTES if method == "POST"):
        assert client.post(path, proof=others).status == 403, path
    for headers in ({"Origin": "http://example.com"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/logout", headers).status == 403
    assert Client(board.url).post("/login", name="ann", password=PASSWORD, proof="").status == 403
    assert client.post("/logout", {"Origin": board.url}).status == 303
    assert client.get("/").status == 303
