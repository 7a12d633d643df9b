"""A maker's new bundle: which product it is for, and what becomes of the corrections."""

import shutil

import pytest
from support.dashboard import spoken_in, write_bundle
from support.fleet import update

from jumpseat.errors import JumpseatError
from jumpseat.fleet.review import amending, corrections
from jumpseat.fleet.review.editions import publish_edition
from jumpseat.progress import ignore_progress

pytestmark = pytest.mark.slow

CAR = {
    "Wheels": "Tighten each wheel nut to 150 Nm, and check again after 50 km.",
    "Wipers": "Lift the arm away from the glass before you slide the blade off.",
    "Horn": "Press the middle of the steering wheel to sound it.",
}
KETTLE = {"Filling": "Fill it with at most 1.7 litres of cold water, and close the lid."}
SEATS, HOOK = "are there massage seats", "any coat hook"


def correct(board, question, answer, product="default", number=None):
    with board.fleet.database.writing() as db:
        corrections.save(db, product, number, [question], answer, "ann")


def withdraw(board, number):
    with board.fleet.database.writing() as db:
        corrections.withdraw(db, number, "ann")


def build(board):
    plan = amending.plan_release(board.fleet, None, None)
    amending.build_release(board.fleet, board.tools, plan, "ann", ignore_progress)
    return plan.version


@pytest.fixture
def ship(board):
    """Rolls a release out, and returns what a car then says."""
    car = board.enroll()

    def ship(version):
        board.roll_out(version)
        update(car)
        return spoken_in(car)

    return ship


def test_a_rebuilt_bundle_gets_the_corrections_and_keeps_the_makers_answers(board, ship):
    board.publish_edition("1", CAR, {HOOK: "One."})
    correct(board, SEATS, "No.")
    correct(board, HOOK, "Two.")
    done = board.publish_edition("2", CAR | {"Fuel": "Use diesel."}, {HOOK: "One.", "why": "So."})
    assert [change.kind for change in done.carried] == ["changed", "added"] and not done.held
    assert ship("2") == {SEATS: "No.", HOOK: "Two.", "why": "So."}
    withdraw(board, 2)
    assert ship(build(board)) == {SEATS: "No.", HOOK: "One.", "why": "So."}


def test_withdrawing_never_costs_the_maker_an_answer(board, ship):
    board.publish_edition("1", CAR, {HOOK: "One.", SEATS: "Yes."}, held=[SEATS])
    correct(board, HOOK, "Two.")
    withdraw(board, 1)
    with pytest.raises(JumpseatError, match="has every approved correction"):
        build(board)
    correct(board, HOOK, "One.")
    correct(board, SEATS, "No.")
    assert ship(build(board)) == {HOOK: "One.", SEATS: "No."}
    withdraw(board, 2)
    withdraw(board, 3)
    assert ship(build(board)) == {HOOK: "One."}  # and the held answer is still not said


def test_an_old_export_does_not_bring_back_a_withdrawn_or_changed_answer(board, ship):
    board.publish_edition("1", CAR)
    correct(board, SEATS, "Yes.")
    correct(board, HOOK, "One.")
    withdraw(board, 1)
    correct(board, HOOK, "Two.", number=2)
    board.publish_edition("2", CAR, {SEATS: "Yes.", HOOK: "One."})
    assert ship("2") == {HOOK: "Two."}


@pytest.mark.parametrize(
    ("manual", "answers", "held", "cause"),
    [
        ({"Seats": "There are massage seats."}, {}, (), "now says “There are massage seats.”"),
        ({}, {SEATS: "Yes."}, (), "the maker's own answer to “are there massage seats” is new"),
        ({}, {SEATS: "No."}, [SEATS], "the bundle holds this answer"),
    ],
)
def test_a_correction_is_held_until_it_is_approved_again(
    board, client, ship, manual, answers, held, cause
):
    board.publish_edition("1", CAR)
    correct(board, SEATS, "No.")
    correct(board, HOOK, "Two.")
    assert [*board.publish_edition("2", CAR | manual, answers, held=held).held] == [1]
    assert ship("2").get(SEATS) != "No." and ship("2")[HOOK] == "Two."
    page = client.get("/corrections")
    assert cause in page and page.texts("#correction-1 .tag")[0] == "Held for review"
    page.form("Approve").send()
    assert ship(build(board))[SEATS] == "No."


def test_nothing_is_published_if_the_corrections_fail_validation(board):
    board.publish_edition("1", CAR)
    correct(board, SEATS, "That is unsafe.")
    with pytest.raises(JumpseatError, match=r"could not be carried into it\. It contradicts"):
        board.publish_edition("2", CAR)
    assert len(board.view("published")) == 1


def test_a_correction_from_before_the_first_release_goes_into_it(board, ship):
    correct(board, SEATS, "No.")
    board.publish_edition("1", CAR, built_for="Tessel")
    assert ship("1") == {SEATS: "No."}
    assert board.client().get("/corrections").texts("article .tag")[0] == "In 1"


def test_publishing_again_restores_files_and_changes_no_release(board, ship):
    board.publish_edition("1", CAR)
    correct(board, SEATS, "No.")
    bundle = write_bundle(board.folder / "next", CAR)
    publish_edition(board.fleet, board.tools, bundle, "2", "maker")
    before = board.view("published")
    for path in (board.fleet.folder / "store" / "files").iterdir():
        if path.read_bytes() == b"embedder.gguf":
            path.unlink()
    assert publish_edition(board.fleet, board.tools, bundle, "2", "maker").new_bytes == 13
    assert board.view("published") == before and ship("2") == {SEATS: "No."}


def test_a_release_can_go_out_when_the_one_before_cannot_be_read(board, client):
    board.ship("1")
    shutil.rmtree(board.fleet.folder / "store" / "files")
    assert "cannot be read from the store" in client.get("/corrections")
    board.publish("2")
    page = client.get("/rollouts?version=2")
    assert "Publish 1 again" in page and page.form("Start").send().status == 303


def test_a_bundle_is_of_the_product_that_it_names_or_resembles(board):
    def find_product(manual, **options):
        version = str(len(board.view("published")))
        return board.publish_edition(version, manual, **options).product

    assert find_product(CAR) == find_product(CAR | {"Horn": "Pull the stalk."}) == "default"
    with pytest.raises(
        JumpseatError, match=r"shares 0% with default.*--product: default, or a new"
    ):
        find_product(KETTLE)
    assert find_product(KETTLE, built_for="Kettle One") == "Kettle One"
    assert find_product(KETTLE) == find_product(CAR, product=" kettle  one") == "Kettle One"
    with pytest.raises(JumpseatError, match="Cannot tell which product"):
        find_product(CAR)
    assert find_product(CAR, built_for="Tessel", product="default") == "default"
    for wrong in ("Kettle One", "default"):
        with pytest.raises(JumpseatError, match=f"built for Van, and not for {wrong}"):
            find_product(KETTLE, built_for="Van", product=wrong)
    with pytest.raises(JumpseatError, match="exists, for default"):
        board.publish_edition("0", KETTLE, product="Kettle One")
    with pytest.raises(JumpseatError, match="cannot be a product's name"):
        find_product(CAR, product=" ")
