"""Backups, and fleets that are restored from them after their cars have moved on."""

import random
import shutil
from contextlib import ExitStack
from itertools import count
from urllib.parse import urlsplit

import pytest
from support.dashboard import Board, event, spoken_in
from support.fleet import Rig, answer_of, update
from support.services import postgresql

from jumpseat.errors import JumpseatError
from jumpseat.fleet.backup import RestoreOptions, restore_backup, write_backup
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases.publishing import rotate_keys

pytestmark = pytest.mark.slow


def back_up(rig, name="backup"):
    write_backup(rig.fleet, rig.folder / name, "ann")
    return rig.folder / name


def restore(backup, folder, rotations=3, **options):
    done = restore_backup(backup, folder / "fleet", "ann", RestoreOptions(rotations, **options))
    done.fleet.database.close()
    return done


def take_over(proxy, rig):
    proxy.upstream = urlsplit(rig.url).port
    return rig


def check_round_trip(folder, source=(), target=()):
    with Board(folder / "old", **dict(source)) as board:
        proxy = board.proxy()
        car = board.enroll(url=proxy.url)
        board.publish_edition("1", {"Horn": "Press it."})
        board.roll_out("1")
        board.show([event("any sunroof", "declined")] * 3)
        board.client().post("/corrections/new", questions="a jack", answer="Under the floor.")
        log, backup = board.view("log"), back_up(board)
        assert backup.stat().st_mode & 0o077 == 0
        assert restore(backup, folder / "new", **dict(target)).paused == [1]
        with Board(folder / "new") as restored:
            assert restored.view("log")[: len(log)] == log
            restored.show()
            client = take_over(proxy, restored).client()
            assert client.get("/review").texts(".times b") == ["3"]
            client.post("/corrections")
            restored.roll_out(restored.built().version)
            update(car)
            assert spoken_in(car) == {"a jack": "Under the floor."}


def test_a_running_fleet_comes_back_whole(tmp_path):
    check_round_trip(tmp_path)


@pytest.mark.long
def test_a_fleet_moves_from_and_to_postgresql(tmp_path):
    with postgresql() as old, postgresql() as new:
        check_round_trip(tmp_path, {"database": old}, {"database": new})
        with pytest.raises(JumpseatError, match="holds a fleet"):
            restore(tmp_path / "old/backup", tmp_path / "again", database=old)


def test_a_restored_fleet_rolls_back_a_car_that_saw_later_releases_and_keys(rig, proxy, car):
    backup = back_up(rig)
    rotate_keys(rig.fleet, None, None, "ann")
    rotate_keys(rig.fleet, None, rig.folder / "new.pem", "ann")
    rig.ship("2")
    update(car)
    for name in ("first", "second"):
        restore(backup, rig.folder / name, root_keys=[rig.folder / "new.pem"])
        with Rig(rig.folder / name) as restored:
            take_over(proxy, restored).roll_out("1")
            update(car)
            assert answer_of(car) == "1"
            restored.ship("2", name)
            update(car)
            assert answer_of(car) == name


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.long) for n in (1, 2, 3))])
def test_whatever_happens_the_next_rollout_reaches_every_car(rig, proxy, seed):
    """A history of releases, returns, rotations, backups and restores from the latest backup."""
    chance, numbers, versions = random.Random(seed), count(1), ["0"]
    cars = [rig.enroll(name, proxy.url) for name in "ab"]
    rig.publish("0")
    with ExitStack() as stack:
        for action in ["backup", *chance.sample(["publish", "rotate", "restore"] * 3, 9)]:
            name = str(next(numbers))
            if action == "backup":
                backup, known = back_up(rig), [*versions]
            elif action == "publish":
                rig.publish(name)
                versions.append(name)
            elif action == "rotate":
                rotate_keys(rig.fleet, None, None, "ann")
            else:
                restore(backup, rig.folder / name)
                rig = take_over(proxy, stack.enter_context(Rig(rig.folder / name)))
                backup, versions = back_up(rig), [*known]
            rig.roll_out(version := chance.choice(versions))
            for car in chance.sample(cars, chance.choice([1, 2])):
                update(car)
                assert (
                    answer_of(car) == rig.view("device", car.enrolment.name)["version"] == version
                )


def test_a_root_key_that_is_offline_is_asked_for(rig):
    rig.publish("1")
    key = (rig.fleet.keys / "root.pem").rename(rig.folder / "root.pem")
    backup, other = back_up(rig), next(rig.fleet.keys.glob("?" * 64 + ".pem"))
    assert not restore(backup, rig.folder / "a").has_new_roots
    with pytest.raises(JumpseatError, match="None of these"):
        restore(backup, rig.folder / "b", root_keys=[other])
    assert restore(backup, rig.folder / "b", root_keys=[key]).has_new_roots


def test_a_damaged_backup_restores_nothing_and_no_fleet_is_overwritten(rig):
    rig.publish("1", "some words of the manual")
    whole, damaged = back_up(rig).read_bytes(), rig.folder / "damaged"
    for content in (b"", whole[:-100], whole.replace(b"some words", b"same words")):
        damaged.write_bytes(content)
        with pytest.raises(JumpseatError, match="is damaged"):
            restore(damaged, rig.folder / "new")
        assert not any((rig.folder / "new/fleet").iterdir())
    with pytest.raises(JumpseatError, match="is in use"):
        restore(rig.folder / "backup", rig.folder)


@pytest.mark.parametrize("lost", ["keys", "fleet.sqlite"])
def test_a_fleet_that_has_lost_a_part_makes_no_new_one(rig, lost):
    rig.publish("1")
    rig.fleet.database.close()
    shutil.move(rig.fleet.folder / lost, rig.folder)
    with pytest.raises(JumpseatError, match="missing"):
        Fleet(rig.fleet.folder, create=True)
    assert not (rig.fleet.folder / lost).exists()


def test_publishing_clears_what_a_killed_publish_left(board):
    board.publish("1")
    (left := board.fleet.folder / "store/files/.abc.1234.partial").write_bytes(b"half")
    board.publish_edition("2", {"Horn": "Press it."}, product="Car")
    assert not left.exists()
