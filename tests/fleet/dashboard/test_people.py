"""Roles, a second person's approval, and forms that are stale or sent twice."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.dashboard import PASSWORD, event, spoken_in
from support.fleet import update

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth.roles import Role
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.app import PAGES
from jumpseat.fleet.review import amending

pytestmark = pytest.mark.slow

SAVE, BUILD = "Save the correction", "Build, validate and publish"
BABY = "Can the baby go in the front?"


def write(client, answer, questions=BABY):
    return client.get("/corrections/new").form(SAVE).send(questions=questions, answer=answer)


def press(client, button, path="/corrections"):
    return client.get(path).form(button).send()


def test_the_first_user_is_an_admin_and_later_ones_are_reviewers(rig):
    for name in ("ann", "bob", "Ann"):
        logins.set_password(rig.fleet.database, name, PASSWORD, "maker")
    with rig.fleet.database.reading() as db:
        assert logins.list_users(db) == {"ann": "admin", "bob": "reviewer"}


def test_each_role_is_refused_all_that_is_above_it(board):
    def find_refused(client):
        fields, refused = client.fresh_fields(), set()
        for address in (a for a in PAGES if a.startswith("POST") and "/log" not in a):
            path = re.sub(r"\{.*?\}", "1", address.split()[1])
            if client.request("POST", path, f"proof={fields['proof']}").status == 403:
                refused.add(path)
        return refused

    bob, found = board.client("bob", "viewer"), {}
    for role in Role:
        logins.change_role(board.fleet.database, "bob", role, "ann")
        found[role] = find_refused(bob)
    assert len(found["viewer"]) == sum(a.startswith("POST") for a in PAGES) - 2
    assert found["reviewer"] == {"/corrections", "/rollouts", "/rollouts/1/1", "/devices/1/wipe"}
    assert (found["releaser"], found["admin"]) == ({"/devices/1/wipe"}, set())


def test_a_viewer_is_offered_no_action(board, client):
    board.enroll()
    board.ship("1")
    board.show([event(BABY, "declined"), event("Why?", "declined")])
    write(client, "No.")
    viewer = board.client("eve", "viewer")
    for path in ("/review", "/topics", "/corrections", "/rollouts?version=1", "/devices/car"):
        page = viewer.get(path)
        assert page.status == 200 and not page.html.css("main [method=post], [href^='/review/']")


def test_nobody_ships_an_answer_alone(board, client):
    car = board.enroll()
    board.ship("1")
    bob = board.client("bob", "reviewer")
    assert "needs a second person" in write(client, "Yes, that is fine.").follow()
    assert not client.get("/corrections").form("Approve")
    assert "someone else must approve" in client.post("/corrections/1/approve")
    assert "These await approval: 1" in client.post("/corrections")
    assert b"fine" not in client.get("/export/corrections.csv").data

    bob.get("/corrections/1").form(SAVE).send(answer="No, never.")
    assert "someone else must approve" in bob.post("/corrections/1/approve")
    press(client, "Approve")
    bob.get("/corrections/1").form(SAVE).send(answer="Sometimes.")
    press(client, BUILD)
    board.roll_out(board.built().version)
    update(car)
    assert spoken_in(car) == {BABY: "No, never."}
    press(client, "Discard the change")
    assert client.get("/corrections").texts("article .answer, article .tag") == [
        *("No, never.", "In 2", "On 1 of 1 device")
    ]


def test_removing_an_author_approves_nothing(board, client):
    board.publish("1")
    write(board.client("bob", "reviewer"), "Yes, that is fine.")
    logins.remove_user(board.fleet.database, "bob", "ann")
    with pytest.raises(JumpseatError, match="await approval"):
        amending.plan_release(board.fleet, None, None)


def test_an_approval_is_for_the_text_that_was_shown(board, client):
    bob = board.client("bob", "reviewer")
    write(bob, "No, never.")
    approval = client.get("/corrections").form("Approve")
    bob.get("/corrections/1").form(SAVE).send(answer="Yes, that is fine.")
    page = approval.send()
    assert page.status == 409 and "because bob saved correction 1 after" in page
    assert client.get("/corrections").texts("article .tag") == ["Awaits approval"]


@pytest.mark.parametrize("path", ["/corrections/new", "/corrections/1"])
def test_a_second_save_shows_the_first_and_keeps_what_was_typed(board, client, path):
    bob = board.client("bob", "reviewer")
    if path[-1] == "1":
        write(client, "Ask us.")
    first, second = (who.get(path).form(SAVE) for who in (client, bob))
    first.send(questions=BABY, answer="No.")
    second = second.send(questions=BABY, answer="Never.")
    assert second.status == 409 and second.texts("#rival b, [name=answer]") == ["No.", "Never."]
    assert client.get("/corrections").texts(".answer") == ["No."]
    second.form(SAVE).send()
    assert client.get("/corrections").texts(".answer") == ["Never."]


def test_a_refusal_does_not_make_a_form_fresh(board, client):
    write(client, "Ask us.")
    refused = client.get("/corrections/1").form(SAVE).send(answer="...")
    board.client().get("/corrections/1").form(SAVE).send(answer="No.")
    assert refused.form(SAVE).send(answer="Never.").status == 409


def test_a_form_that_is_sent_twice_acts_once_and_says_so(board, client):
    for name in "abc":
        board.enroll(name)
    board.publish("1")
    board.show([event("Why?", "declined")])
    for path, button, typed in (
        ("/review", "Dismiss", {}),
        ("/corrections/new", SAVE, {"questions": BABY, "answer": "No."}),
        ("/corrections", BUILD, {}),
        ("/rollouts?version=1", "Start", {"stages": "5, 50, 100"}),
        ("/rollouts", "Open the next stage", {}),
        ("/rollouts", "Pause", {}),
        ("/corrections", "Withdraw", {}),
        ("/devices/a", "Wipe its history", {}),
    ):
        form = client.get(path).form(button)
        with ThreadPoolExecutor(2) as pool:
            replies = [pool.submit(form.send, **typed) for _ in range(2)]
        repeats = ["had already taken effect" in reply.result().follow() for reply in replies]
        assert sorted(repeats) == [False, True], button
        if button == BUILD:
            board.built()
    assert [row["action"] for row in board.view("log")[5:]] == [
        *("dismiss", "correct", "approve", "build", "publish", "rollout", "advance", "pause"),
        *("withdraw", "wipe"),
    ]


def test_a_stale_page_starts_opens_and_builds_nothing(board, client):
    for name in "abc":
        board.enroll(name)
    board.publish("1")
    start = client.get("/rollouts?version=1").form("Start")
    board.roll_out("1", stages=[5, 50, 100])
    assert "because ann started rollout 1" in start.send()
    advance, pause = map(client.get("/rollouts").form, ("Open the next stage", "Pause"))
    board.control("advance")
    assert advance.send().status == 409 and board.view("rollout", 1)["stage"] == 2
    assert pause.send().status == 303
    write(client, "No.")
    build = client.get("/corrections").form(BUILD)
    write(client, "Yes.", "Is this new?")
    assert "because ann approved correction 2" in build.send()
    assert client.post("/rollouts/1/resume", seen="").status == 409
