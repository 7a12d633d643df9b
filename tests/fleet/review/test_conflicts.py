import pytest

pytestmark = pytest.mark.slow

MANUAL = {f"Part {n}": f"This is sentence number {n} of the manual." for n in range(9)}
WARNING, SAVE = {"Seats": "Never do that."}, "Save the correction"
TEXT = {"questions": "baby in the front?", "answer": "Yes, that is fine."}


def test_a_conflict_is_saved_only_with_a_reason_which_the_approver_sees(board, client):
    board.publish_edition("1", MANUAL | WARNING)
    other = board.client("bob", "releaser")
    assert client.post("/corrections/check", **TEXT).data == b"It says never."
    refused = client.get("/corrections/new").form(SAVE).send(**TEXT)
    assert refused.status == 422 and refused.texts("#conflict output") == ["It says never."]
    refused.form(SAVE).send(reason="It has no airbag.").follow()
    page = other.get("/corrections")
    assert "ann has overridden this: It has no airbag." in page
    page.form("Approve").send().follow().form("Build, validate and publish").send()
    assert not board.built().failure


def test_a_conflict_that_came_later_stops_the_release_until_it_is_overridden(board, client):
    client.post("/corrections/new", **TEXT).follow()
    assert [*board.publish_edition("1", MANUAL | WARNING).held] == [1]
    client.get("/corrections").form("Approve").send()
    client.post("/corrections")
    assert "Correction 1 conflicts. It says never." in board.built().failure
    client.get("/corrections/1").form(SAVE).send(reason="It has no airbag.").follow()
    client.post("/corrections")
    assert not board.built().failure
