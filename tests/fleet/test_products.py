"""Several products in one fleet."""

import pytest
from support.dashboard import event, spoken_in
from support.fleet import healthy_unless_bad, update

from jumpseat.device.ota.updater import update_from_usb
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.releases import usb_export
from jumpseat.fleet.review import amending
from jumpseat.fleet.rollouts.auto_halt import halt_regressions

pytestmark = pytest.mark.slow

CLEAN = "how do I clean it"


def publish_both(board):
    board.publish_edition("car-1", {"Horn": "Press it."}, product="Car")
    board.publish_edition("tv-1", {"Remote": "Point it."}, product="TV & more")


def test_a_rollout_reaches_only_its_own_product(board):
    car, tv = board.enroll("a", product="Car"), board.enroll("b", group="g", product="TV & more")
    publish_both(board)
    board.roll_out("car-1")
    board.roll_out("tv-1")
    late = board.enroll("c", product="car")
    for device in (car, tv, late):
        update(device)
    assert [d.state().active.version for d in (car, tv, late)] == ["car-1", "tv-1", "car-1"]
    assert late.enrolment.product == "Car"
    with pytest.raises(JumpseatError, match="group 'g' is of the product Car"):
        board.roll_out("car-1", groups=["g"])
    with pytest.raises(JumpseatError, match="Say what d is with --product: Car, TV & more"):
        board.enroll("d")
    credentials.revoke(board.fleet, "b", "ann")
    assert board.enroll("b").enrolment.product == "TV & more"


@pytest.mark.parametrize("product", ["Car", None])
def test_a_device_refuses_another_products_stick(board, product):
    car = board.enroll(group="cars", product=product)
    publish_both(board)
    if not product:
        board.roll_out("car-1", groups=["cars"])
        update(car)
    usb_export.export(board.fleet, "tv-1", board.folder / "stick", "ann")
    result = update_from_usb(car, board.folder / "stick", healthy_unless_bad)
    assert "It is for TV & more, and this device is for Car" in result.message


def test_a_device_of_no_named_product_keeps_that_of_its_first_rollout(board):
    def list_products():
        return [device["product"] for device in board.view("all_devices")]

    board.enroll("a", group="cars"), board.enroll("b", group="sets")
    publish_both(board)
    assert board.view("rollout", board.roll_out("tv-1"))["devices"] == {}
    board.roll_out("car-1", groups=["cars"])
    assert list_products() == ["Car", None]
    assert board.view("rollout", board.roll_out("tv-1", groups=["sets"]))["devices"] == {
        "queued": 1
    }
    assert board.view("rollout", board.roll_out("tv-1"))["devices"] == {"queued": 1}
    assert list_products() == ["Car", "TV & more"]


def test_each_product_has_its_own_queue_corrections_and_releases(board, client):
    publish_both(board)
    tv, of_tv = board.enroll(product="TV & more"), "?product=TV+%26+more"
    board.show([event(CLEAN, "declined", release=v) for v in ("car-1", "car-1", "tv-1")])
    page = client.get(f"/review{of_tv}")
    assert (client.get("/review").texts(".times b"), page.texts(".times b")) == (["2"], ["1"])
    form = client.get(page.html.css_first("[data-key=a]").attributes["href"])
    assert "All caught up" in form.form("Save the correction").send(answer="Dry.").follow()
    assert client.get("/review").texts("article h2") == [CLEAN]
    assert "No corrections yet" in client.get("/corrections")
    with pytest.raises(JumpseatError, match="several products"):
        amending.plan_release(board.fleet, None, None)
    client.get(f"/corrections{of_tv}").form("Build, validate and publish").send()
    board.roll_out(board.built().version)
    update(tv)
    assert spoken_in(tv) == {CLEAN: "Dry."}
    assert client.get(f"/releases{of_tv}").texts("th[scope=col]") == ["tv-2", "tv-1"]
    assert client.get("/review?product=Van").status == 404


def test_a_release_is_not_halted_by_comparison_with_another_product(board):
    publish_both(board)
    number = board.roll_out("tv-1")
    board.show([event(release="car-1")] * 200 + [event(None, "slow", release="tv-1")] * 40)
    halt_regressions(board.fleet.database, board.site.refresher.engine)
    assert board.view("rollout", number)["state"] == "running"
