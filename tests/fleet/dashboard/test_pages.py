"""The overview, release, rollout and device pages, and their CSV exports."""

import csv
import io

from support.dashboard import event
from support.fleet import update

from jumpseat.fleet.events.lake import now_ms
from jumpseat.fleet.queries.sql import DAY_MS

EMPTY = {
    "/": "No answers yet",
    "/review": "Nothing to review",
    "/topics": "No gaps found",
    "/corrections": "No corrections yet",
    "/releases": "No releases yet",
    "/rollouts": "No rollouts yet",
    "/devices": "No devices yet",
}


def rows_of(page):
    return list(csv.DictReader(io.StringIO(page.data.decode("utf-8-sig"), newline="")))


def test_an_empty_page_says_what_to_do(client):
    for path, title in EMPTY.items():
        assert client.get(path).texts(".empty h2") == [title]
    for name in ("events", "figures", "review", "topics", "corrections", "devices"):
        page = client.get(f"/export/{name}.csv")
        assert page.status == 200 and b"," in page.data and not rows_of(page)


def test_the_overview_and_the_releases_count_by_release_group_and_period(board, client):
    for version in "12":
        board.publish(version)
    old = [event(device_group="north", asked_ms=now_ms() - 3 * DAY_MS)] * 9
    new = [event(None, why, release="2", device_group="south") for why in ("declined", "slow")]
    board.show([*old, event(None, "slow"), *new, event(release="2", latency_ms=3000)])

    def totals(query):
        return client.get(f"/?{query}").texts(".totals dt + dd")

    assert totals("") == ["13", "23.1%", "7.7%", "400 ms"]
    assert totals("period=hour")[0] == "4"
    assert totals("release=2&group=south")[:3] == ["2", "100.0%", "50.0%"]
    assert "No answers match" in client.get("/?release=' or ''='")
    assert client.get("/?split=group").texts("#chart-answers li") == ["No group", "north", "south"]
    assert client.get("/releases").texts("tr:nth-child(4) td") == ["66.7% +56.7 points", "10.0%"]
    assert sum(int(row["answers"]) for row in rows_of(client.get("/export/figures.csv"))) == 13
    assert len(rows_of(client.get("/export/events.csv?release=2"))) == 3


def test_odd_addresses_get_a_page_and_no_crash(board, client):
    board.show([event("Why?", "declined")])
    for path in EMPTY:
        assert client.get(f"{path}?page=²&period=x&split=y&show=z&q=%00%25&done=x").status == 200
        assert client.get(f"{path}?page={'9' * 5000}").status == 200
    for path in ("/review/x", "/devices/x%00", f"/corrections/{2**70}", "/export/x.csv"):
        assert client.get(path).status == 404


def test_a_formula_stays_text_in_every_csv(board, client):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t+1", " \u200b=A1", "＝A1"]
    plain = ['Say "hi", twice\nplease', "胎压是多少", "2 - 1 = 1"]
    asked = [*formulas, *plain, "a;=A1;+A1"]
    board.show(event(text, "declined", answer=text, section=text) for text in asked)
    wanted = {*(f"'{text}" for text in formulas), *plain, "a;'=A1;'+A1"}
    assert {row["question"] for row in rows_of(client.get("/export/events.csv"))} == wanted
    for name in ("review", "topics"):
        rows = rows_of(client.get(f"/export/{name}.csv"))
        assert (
            rows and {row[k] for row in rows for k in ("question", "answer", "section")} <= wanted
        )


def test_a_rollout_is_started_and_steered_and_a_device_is_shown(board, client):
    car, _ = board.enroll("car_1", group="north"), board.enroll("carx1")
    board.publish("1")
    refused = client.post("/rollouts", version="1", groups="nort")
    assert refused.status == 422 and "The fleet has: north" in refused
    assert client.post("/rollouts", version="1", stages="50%, 100%").status == 303
    for action, state in (("pause", "Paused"), ("resume", "Running"), ("advance", "Running")):
        client.post(f"/rollouts/1/{action}")
        assert client.get("/rollouts").texts("h2 .tag") == [state]
    update(car)
    assert client.get("/rollouts").texts(".legend li") == ["1 succeeded", "1 queued"]
    assert board.view("log")[-1]["by"] == "ann"
    assert client.get("/devices?q=R_1").texts("td a") == ["car_1"]
    assert "Succeeded" in client.get("/devices/car_1")
    assert [row["version"] for row in rows_of(client.get("/export/devices.csv"))] == ["1", ""]
