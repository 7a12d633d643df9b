from support.dashboard import event, store
from support.fleet import update, wait_for

from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.auto_halt import halt_regressions


def answers(release, count, flagged, group="north", **fields):
    reasons = ["irrelevant"] * flagged + [None] * (count - flagged)
    return [
        event(None, reason, release=release, device_group=group, **fields) for reason in reasons
    ]


def states(board):
    return [rollout["state"] for rollout in board.view("overview")["rollouts"]]


def judge(board, events):
    board.show(events)
    halt_regressions(board.fleet.database, board.site.refresher.engine)
    return states(board)


def test_a_release_that_is_flagged_more_halts_until_it_is_resumed(board, client):
    car = board.enroll(group="north")
    board.ship("1")
    update(car)
    board.ship("2")
    board.show(answers("1", 200, 20) + answers("2", 40, 20))
    wait_for(lambda: states(board) == ["finished", "halted"], "the halt")
    update(car)
    assert car.state().active.version == "1"
    for path in ("/", "/rollouts"):
        assert "20 of its 40 answers were flagged (50%), against 10% on 1." in client.get(path)
    board.control("resume")
    assert judge(board, answers("2", 40, 4))[1] == "running"
    assert judge(board, answers("2", 40, 30))[1] == "halted"


def test_no_single_device_halts_a_rollout_to_many(board):
    for name in "abc":
        board.enroll(name)
    board.publish("1")
    board.ship("2")
    assert judge(board, answers("1", 200, 20) + answers("2", 300, 300, device="a")) == ["running"]
    assert judge(board, answers("2", 30, 3, device="b")) == ["running"]
    assert judge(board, answers("2", 30, 30, device="c")) == ["halted"]
    board.control("resume")
    assert judge(board, answers("2", 50, 50, device="b")) == ["running"]
    assert judge(board, answers("2", 25, 25, device="a")) == ["halted"]


def test_a_release_is_compared_within_its_groups_and_with_the_one_before(board):
    board.enroll(group="north")
    for version in "123":
        board.publish(version)
        board.roll_out(version, groups=["north"])
    hard = answers("1", 100, 60) + answers("2", 100, 40) + answers("3", 100, 40)
    assert "halted" not in judge(board, hard + answers("2", 5000, 0, "south"))
    board.roll_out("1", groups=["north"])
    assert "halted" not in judge(board, [])


def test_a_return_is_not_halted_by_flags_that_were_forgiven(board):
    board.enroll(group="north")
    board.publish("1")
    board.ship("2")
    assert judge(board, answers("1", 200, 20) + answers("2", 40, 20)) == ["halted"]
    board.control("resume")
    board.ship("3")
    board.roll_out("2")
    assert judge(board, answers("2", 10, 1))[-1] == "running"
    assert judge(board, answers("2", 40, 30))[-1] == "halted"


def test_a_halt_that_fails_shows_in_the_health_check_and_is_tried_again(board, client, monkeypatch):
    board.enroll(group="north")
    board.publish("1")
    board.ship("2")
    with monkeypatch.context() as breaking:
        breaking.setattr(control, "halt", lambda *_: 1 / 0)
        store(board.fleet, answers("1", 200, 20) + answers("2", 40, 20))
        wait_for(lambda: b'"halting":false' in client.get("/healthz").data, "the failure")
    wait_for(lambda: states(board) == ["halted"], "the halt")
