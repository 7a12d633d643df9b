"""What the lists show under a search or a filter, and that their exports agree."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.dashboard import PASSWORD, event
from support.fleet import update, wait_for

from jumpseat.fleet.events.batch_writer import write_batches
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.events.rows import EventBatch
from jumpseat.fleet.storage import tables
from jumpseat.fleet.transport.jobs_api import JobsApi

pytestmark = pytest.mark.slow


def export(client, path, column):
    text = client.get(f"/export/{path}").data.decode("utf-8-sig")
    return [row[column] for row in csv.DictReader(io.StringIO(text))]


def test_devices_are_found_by_a_whole_version_by_group_and_by_failure(board, client):
    cars = [board.enroll(name, group=name) for name in "abc"]
    for car, version, text in zip(cars, ("1.1", "1.10", "2"), ("x", "y", "bad"), strict=True):
        board.publish(version, text)
        board.roll_out(version, groups=[car.enrolment.name])
        update(car)
    assert client.get("/devices?q=1.1").texts("td a") == ["a"]
    assert export(client, "devices.csv?q=1.1", "name") == ["a"]
    assert client.get("/releases?group=a").texts("tr:nth-child(2) td") == ["0", "0", "1"]
    link = client.get("/rollouts").html.css_first("article p a").attributes["href"]
    assert client.get(link).texts("td a") == ["c"] and "it says bad things" in client.get(link)
    reasons = [row["reason"] for row in board.view("failures", None)]
    assert export(client, "devices.csv?failed=3", "reason") == reasons != []


def test_the_queue_exports_what_its_page_shows(board, client):
    board.show([event("any sunroof", "declined"), event("wiper blades", "slow")])
    assert export(client, "review.csv?q=wiper", "question") == ["wiper blades"]
    assert export(client, "review.csv?reason=declined", "question") == ["any sunroof"]
    assert export(client, "review.csv?show=dismissed", "question") == []


def test_the_overview_says_what_it_leaves_out(board, client):
    board.enroll()
    batch = EventBatch("car", now_ms())
    batch.extend([{"schema": 99}])
    write_batches(Lake(board.fleet), [batch])
    board.show([event(device_group=f"g{n}") for n in range(23)])
    page = client.get("/")
    assert "And 3 more" in page and "rejected 1 event " in page and "schema: this" in page


def test_text_outlasts_the_session_in_which_it_was_written(board, client):
    form = client.get("/corrections/new").form("Save the correction")
    with board.fleet.database.writing() as db:
        db.execute(tables.sessions.delete())
    login = form.send(questions="a jack\nthe jack", answer='Under "it".')
    login = login.form("Log in").send(name="ann", password="mistyped")
    draft = login.form("Log in").send(name="ann", password=PASSWORD)
    page = draft.form("Save the correction").send().follow()
    assert page.texts(".answer") == ['Under "it".'] and "the jack" in page


def test_a_device_that_waits_for_the_database_holds_up_no_other_request(board, client, monkeypatch):
    car, waiting, handle = board.enroll(), [], JobsApi.handle_status

    def announce(*arguments):
        waiting.append(True)
        return handle(*arguments)

    monkeypatch.setattr(JobsApi, "handle_status", announce)
    with ThreadPoolExecutor(1) as pool, board.fleet.database.writing():
        pool.submit(update, car)
        wait_for(lambda: waiting, "the device's report")
        assert client.get("/devices").status == 200
