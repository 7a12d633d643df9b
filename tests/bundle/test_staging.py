from pathlib import Path

import pytest

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import Part
from jumpseat.bundle.staging import stage_bundle


def test_a_new_edition_replaces_the_old_and_keeps_the_users_files(target, write, editions):
    (target / "notes-202412251230.txt").write_text("mine")
    write(target, "new")
    assert editions(target) == {"new"}
    assert len(list(target.iterdir())) == len(Part) + 2
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("moves", range(len(Part) + 1))
def test_an_interruption_at_any_move_leaves_the_earlier_bundle(
    target, monkeypatch, moves, write, editions
):
    allowed = iter(range(moves))

    def move(source, destination):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        source.rename(destination)

    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises(KeyboardInterrupt):
        write(target, "new")
    assert editions(target) == {"old"}


def test_a_folder_that_is_no_bundle_is_left_alone(tmp_path, write):
    for name in ("manifest.json", "manual-202412251230.pdf"):
        (tmp_path / name).write_text("{}")
    for target in (tmp_path, tmp_path / "manifest.json"):
        with pytest.raises(JumpseatError, match="exists and is not a bundle"):
            write(target, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}", "{}"]


def test_a_mounted_folder_is_staged_on_its_own_file_system(target, monkeypatch, editions):
    monkeypatch.setattr(Path, "is_mount", lambda path: path == target)
    with stage_bundle(target, "en", {}) as stage:
        assert stage.parent == target
        for part in Part:
            (stage / part).write_text("new")
    assert editions(target) == {"new"}
    assert len(list(target.iterdir())) == len(Part) + 1


def test_two_builds_cannot_write_one_bundle(target, write, editions):
    with stage_bundle(target, "en", {}) as stage:
        for part in Part:
            (stage / part).write_text("first")
        with pytest.raises(JumpseatError, match="Another build"):
            write(target, "second")
    assert editions(target) == {"first"}
