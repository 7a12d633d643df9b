"""The review loop through its pages: the queue, corrections, and building the next release."""

import gc

import pytest
from support.dashboard import Board, event, spoken_in
from support.fleet import update, wait_for, wheel
from support.programs import jumpseat
from support.services import postgresql

from jumpseat.fleet.dashboard import exports
from jumpseat.fleet.events.lake import Lake
from jumpseat.fleet.review import amending
from jumpseat.fleet.review.flagged_questions import FlaggedQuestion, hash_question
from jumpseat.studio.evaluation.questions import read_questions
from jumpseat.studio.faq.table import read_pairs

pytestmark = pytest.mark.slow

WIPER, LIKE_IT, REAR = "how to fold the wiper", "how to fold a wiper", "how to fold the rear wiper"
SAVE = "Save the correction"
GROUP = f"/review/{hash_question(WIPER)}"


def flag_some(board):
    board.publish("1")
    said = {"answer": "Lift it.", "passage": "Lift the arm.", "section": "Wipers", "page": 7}
    board.show(
        [event(WIPER, "irrelevant", **said)] * 2
        + [event("How to fold the WIPER?", "slow", asked_ms=1), event(LIKE_IT, "declined")]
        + [event("any sunroof", "declined")] * 3
        + [event(REAR, "declined"), event("a fine question")]
    )


@pytest.fixture
def client(board, client):
    flag_some(board)
    return client


def list_questions(client, status="open"):
    return client.get(f"/review?show={status}").texts("article h2")


def test_like_questions_are_grouped_and_each_is_embedded_once(board, client):
    page = client.get("/review")
    assert page.texts("article h2") == [WIPER, "any sunroof", REAR]
    assert page.texts(".times b") == ["4", "3", "1"]
    assert page.texts("article dd")[:2] == ["Lift it.", "Lift the arm. Wipers, page 7"]
    assert client.get("/review?q=A+WIPER&reason=slow").texts("article h2") == [WIPER]
    assert client.get("/topics").texts(".measure span") == ["3 times", "2 times"]
    later = {"is_answer": False, "flagged": False, "latency_ms": None}
    verdicts = [event(question, "unhelpful", **later) for question in (REAR, "its answer is lost")]
    board.show([event(REAR, "declined")] * 9 + verdicts)
    assert list_questions(client)[0] == REAR
    assert client.get("/review?reason=unhelpful").texts(".times b") == ["10"]
    assert sorted(board.tools.embedded) == sorted([WIPER, LIKE_IT, REAR, "any sunroof"])


def press(client, button, path="/review"):
    return client.get(path).form(button).send()


def test_a_dismissed_group_stays_away_until_it_is_restored(board, client):
    assert "Dismissed 2 wordings." in press(client, "Dismiss").follow()
    board.show([event(LIKE_IT, "declined")])
    assert list_questions(client) == ["any sunroof", REAR]
    assert list_questions(client, "dismissed") == [WIPER]
    press(client, "Restore", "/review?show=dismissed")
    assert list_questions(client)[0] == WIPER


def test_dismiss_and_undo_cover_only_the_wordings_that_were_shown(board, client):
    later, form = "how to fold my wiper", client.get("/review").form("Dismiss")
    board.show([event(later, "declined")] * 9)
    undo = form.send().follow().form("Undo")
    assert list_questions(client)[0] == later
    assert "Dismissed 1 wording." in press(client, "Dismiss").follow()
    assert "Restored 2 wordings." in undo.send().follow()
    assert list_questions(client, "dismissed") == [later]


def test_dismiss_and_undo_say_when_they_did_nothing(board, client):
    bob = board.client("bob", "reviewer")
    late, undo = bob.get("/review").form("Dismiss"), press(client, "Dismiss").follow().form("Undo")
    assert "Nothing was changed, because ann dismissed this question" in late.send()
    bob.get(GROUP).form(SAVE).send(answer="Pull it.")
    assert "Nothing was changed" in undo.send()
    assert "because bob saved correction 1" in late.send()
    assert list_questions(client, "corrected") == [WIPER]


def test_a_question_that_leaves_a_correction_is_open_and_gets_its_own_answer(client):
    client.get(GROUP).form(SAVE).send(answer="Pull it.")
    client.get("/corrections/1").form(SAVE).send(questions=WIPER)
    assert LIKE_IT in list_questions(client)
    client.get(f"/review/{hash_question(LIKE_IT)}").form(SAVE).send(answer="Push it.")
    assert client.get("/corrections").texts(".answer") == ["Push it.", "Pull it."]


def test_an_approved_answer_is_not_shown_as_the_manuals_words(board, client):
    said = {"answer": "Ask us.", "passage": "Ask us.", "origin": "approved"}
    board.show([event("who to ask", "unhelpful", **said)] * 9)
    labels, texts = (client.get("/review").texts(f"article {tag}")[:2] for tag in ("dt", "dd"))
    assert labels[1] == "An approved answer" and "not quoted from the manual" in texts[1]
    assert client.get("/export/review.csv").data.count(b"Ask us.") == 1


def test_a_wipe_erases_words_from_every_page_and_from_memory(board, client):
    board.enroll("other")
    board.show([event(f"{WIPER} secretly", "declined", device="other")] * 9)
    press(client, "Dismiss")
    assert "secretly" in client.get("/review?show=dismissed")
    stalled = exports._read_event_batches(board.fleet, 0)
    next(stalled)
    client.post("/devices/other/wipe")
    with Lake(board.fleet).snapshot() as snapshot:
        assert len([*board.fleet.folder.rglob("*.parquet")]) == len(snapshot.files)
    board.show()
    assert list_questions(client, "dismissed") == [WIPER]
    for path in ("/review?show=dismissed", "/topics", "/export/review.csv", "/export/events.csv"):
        assert b"secretly" not in client.get(path).data
    assert not [path for path in board.fleet.folder.rglob("*") if file_contains(path, b"secretly")]
    gc.collect()
    assert not [
        w for w in gc.get_objects() if type(w) is FlaggedQuestion and "secretly" in w.question
    ]


def file_contains(path, words):
    return path.is_file() and words in path.read_bytes()


def test_a_correction_is_built_shipped_and_opens_again_if_it_fails(board, client):
    car = board.enroll()
    assert client.get(GROUP).texts("[name=questions]") == [f"{WIPER} {LIKE_IT}"]
    client.post(GROUP, questions=f"{WIPER}\r\n\r\n{LIKE_IT}\r\n{WIPER}?", answer=" Pull\r\nit. ")
    page = client.get("/review?show=corrected")
    assert page.texts("article h2, article .note bdi") == [WIPER, "Pull it."]

    board.tools.may_go_on.clear()
    try:
        client.post("/corrections")
        wait_for(lambda: "Amending" in client.get("/corrections"), "its progress")
        assert "is being built" in client.post("/corrections", version="9")
        client.post("/corrections/new", questions="any sunroof", answer="No.")
    finally:
        board.tools.may_go_on.set()
    assert not board.built().failure
    assert client.get("/corrections").texts("article .tag") == ["Waiting for a release", "In 2"]
    press(client, "Start", "/rollouts?version=2")
    update(car)
    assert spoken_in(car) == {WIPER: "Pull it.", LIKE_IT: "Pull it."}

    board.show([event(WIPER, "slow")])
    assert list_questions(client) == [REAR]
    board.show([event(WIPER, "unhelpful", release="2", answer="Pull it.")])
    board.show([event(WIPER, "slow", release="1", answer="Lift it.")])  # a car that is behind
    page = client.get("/review?q=the+wiper")
    assert "Flagged again" in page and page.texts("article dd")[0] == "Pull it."
    client.get(GROUP).form(SAVE).send(questions=WIPER, answer="Push it.")
    assert WIPER not in list_questions(client)
    client.post("/corrections/2/withdraw")
    client.post("/corrections")
    board.roll_out(board.built().version)
    update(car)
    assert spoken_in(car) == {WIPER: "Push it."}


def test_warnings_and_failures_outlast_the_server(tmp_path):
    with Board(tmp_path) as board:
        board.publish("1")
        for question, answer in (("how tight", "Use 90 Nm."), ("a", "B."), ("c", "It is unsafe.")):
            (client := board.client()).post("/corrections/new", questions=question, answer=answer)
            client.post("/corrections")
            board.built()
    with Board(tmp_path) as board:
        page = (client := board.client()).get("/corrections")
        assert "Release 4 was not published It contradicts the manual." in page
        for shown in (page, client.get("/rollouts?version=3")):
            assert "The answer to “how tight” has a figure." in shown


def test_a_failed_build_is_shown_and_publishes_nothing(board, client):
    assert "Write one first" in client.post("/corrections")
    client.post(GROUP, questions=WIPER, answer="Something unsafe.")
    assert "Release 1 exists" in client.post("/corrections", version="1")
    client.post("/corrections")
    board.built()
    assert "It contradicts the manual." in client.get("/corrections")
    assert len(board.view("published")) == 1 and not (board.fleet.folder / "amending").exists()


def test_the_next_release_keeps_the_application_and_meets_the_fleets_demands(board, client):
    board.publish("1.9", wheels=[wheel(board.folder, "7.0", {"a": "b"})])
    board.fleet.configure(require=["pi5", "pi4"])
    client.post(GROUP, questions=WIPER, answer="Pull it.")
    client.post("/corrections")
    board.built()
    last = board.view("published")[-1]
    assert (last["version"], last["application"]) == ("1.10", "7.0")
    assert [report["device"] for report in last["validations"]] == ["pi5", "pi4"]
    assert board.tools.earlier.digest == board.view("published")[-2]["bundle_digest"]
    assert len(amending.plan_release(board.fleet, "1", None).changes) == 1


def test_a_refused_correction_keeps_what_was_typed(client):
    client.post(GROUP, questions=WIPER, answer="Pull it.")
    for questions, answer, cause in (
        ("", "Yes.", "1 to 20"),
        ("Why?", "...", "Write the answer"),
        ("Why?", "word " * 70 + "more", "70 words"),
        (WIPER.upper(), "Other.", "already has an answer"),
    ):
        page = client.post("/corrections/new", questions=questions, answer=answer)
        assert page.status == 422 and cause in page.texts("[role=alert]")[0]
        assert page.texts("[name=answer]") == [answer]


@pytest.mark.parametrize("name", ["pairs.jsonl", "pairs.csv"])
def test_exported_corrections_are_approved_answers_and_questions(board, client, name):
    answer, path = 'Lift it; then say "fertig", 好.', board.folder / name
    client.post(GROUP, questions=f"{WIPER}\n{LIKE_IT}", answer=answer)
    assert jumpseat("fleet", "corrections", board.fleet.folder, "-o", path).returncode == 0
    wanted = [(WIPER, answer), (LIKE_IT, answer)]
    assert [(pair.question, pair.answer) for pair in read_pairs(path)] == wanted
    assert [(one.text, one.expected) for one in read_questions(path)] == wanted


@pytest.mark.long
def test_a_review_on_postgresql(tmp_path):
    with postgresql() as url, Board(tmp_path, database=url) as board:
        flag_some(board)
        client = board.client()
        press(client, "Dismiss", "/review?q=rear")
        client.post(GROUP, questions=f"{WIPER}\n{LIKE_IT}", answer="Pull\0 it.")
        client.post("/corrections")
        assert not board.built().failure and list_questions(client) == ["any sunroof"]
        for path in ("/", "/releases", "/rollouts", "/devices?q=%00a", "/metrics", "/corrections"):
            assert client.get(path).status == 200
