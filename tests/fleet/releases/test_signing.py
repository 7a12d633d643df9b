"""Tampered and forged releases that a device refuses. The guide keeps answering throughout."""

import json
import shutil
from dataclasses import replace
from itertools import repeat

import pytest
from support.fleet import Rig, answer_of, tiny_bundle, update, validated, wheel

from jumpseat.bundle import manifest
from jumpseat.errors import JumpseatError
from jumpseat.fleet.releases import publishing
from jumpseat.protocol.release import split_manifest, to_blob

pytestmark = pytest.mark.slow


def assert_refused_then_mended(car, proxy, words):
    with pytest.raises(JumpseatError, match=words):
        update(car)
    assert answer_of(car) == "1"
    proxy.behave()
    assert update(car).status == "SUCCEEDED"


def test_a_change_to_any_file_or_metadata_is_refused(rig, car, proxy):
    def flipped(reply):
        at = max(reply.body.find(b'"expires":"') + 14, 0) if b"expires" in reply.body else 0
        body = reply.body[:at] + bytes([reply.body[at] ^ 1]) + reply.body[at + 1 :]
        return replace(reply, body=body)

    bundle = rig.publish("2")
    rig.roll_out("2")
    with rig.fleet.database.reading() as db:
        document = publishing.find_release(db, "2").document
    piece = next(
        to_blob(piece).name
        for piece in split_manifest((bundle / "manifest.json").read_bytes())
        if b"passages-" in piece
    )
    for word in ("timestamp", "snapshot", "targets", document, piece, to_blob(b"2").name):
        proxy.change(word, flipped)
        with pytest.raises(JumpseatError, match="Refused"):
            update(car)
    assert_refused_then_mended(car, proxy, "signed hash")


@pytest.mark.parametrize("word", ["start-next", "timestamp", "targets", to_blob(b"2").name])
def test_an_endless_reply_is_refused(rig, car, proxy, word):
    rig.ship("2")
    proxy.change(word, lambda reply: replace(reply, body=repeat(b"2" * 65536)))
    assert_refused_then_mended(car, proxy, "longer than it may be")


def test_metadata_under_another_fleets_keys_is_refused(rig, car):
    rig.ship("2")
    with Rig(rig.folder / "other") as other:
        other.ship("2", "forged")
        publishing.rotate_keys(other.fleet, None, None, "ann")
        shutil.copytree(
            other.fleet.folder / "store", rig.fleet.folder / "store", dirs_exist_ok=True
        )
    for _ in ("with their root", "without it"):
        with pytest.raises(JumpseatError, match="Refused the fleet's metadata"):
            update(car)
        rig.fleet.store.locate("metadata/2.root.json").unlink(missing_ok=True)
    rig.roll_out("2")  # signing again takes nothing from the store
    update(car)
    assert answer_of(car) == "2"


def test_keys_that_were_rotated_away_sign_nothing(rig, car):
    stolen = rig.folder / "stolen"
    shutil.copytree(rig.fleet.folder, stolen / "fleet")
    publishing.rotate_keys(rig.fleet, None, None, "ann")
    rig.ship("2")
    with Rig(stolen) as thief:
        thief.ship("2", "forged")
    shutil.copytree(stolen / "fleet" / "store", rig.fleet.folder / "store", dirs_exist_ok=True)
    with pytest.raises(JumpseatError, match="Refused the fleet's metadata"):
        update(car)


def test_replayed_metadata_is_refused(rig, car, proxy):
    old = rig.fleet.store.locate("metadata/timestamp.json").read_bytes()
    rig.ship("2", "1")
    update(car)
    rig.ship("3")
    proxy.change("timestamp", lambda reply: replace(reply, body=old))
    assert_refused_then_mended(car, proxy, "must be >=")


@pytest.mark.parametrize(
    ("version", "words"), [("1", "has not returned to it"), ("draft", "has not rolled it out")]
)
def test_a_forged_job_installs_no_other_release(rig, car, proxy, version, words):
    rig.publish("draft")
    rig.ship("2")
    update(car)
    document = {"operation": "jumpseat-install", "release": version}
    job = {"timestamp": 0, "execution": {"jobId": "x", "jobDocument": document}}
    proxy.change("start-next", lambda reply: replace(reply, body=json.dumps(job).encode()))
    assert words in update(car).message
    assert answer_of(car) == "2"


@pytest.mark.parametrize("name", ["../../escaped-0123456789ab.txt", "{}/escaped-0123456789ab.txt"])
def test_a_signed_path_that_leaves_the_slot_is_refused(rig, car, monkeypatch, name):
    bundle = tiny_bundle(rig.folder / "evil", "2")
    honest = manifest.Bundle(bundle)
    fields = json.loads((bundle / "manifest.json").read_text())
    fields["files"]["passages.jsonl"]["path"] = name.format(rig.folder)
    (bundle / "manifest.json").write_text(json.dumps(fields))
    with pytest.raises(JumpseatError, match="damaged"):
        publishing.publish(rig.fleet, validated(bundle), "2", "ann")
    with monkeypatch.context() as patch:
        patch.setattr(manifest, "Bundle", lambda _: honest)
        publishing.publish(rig.fleet, bundle, "2", "ann")
    rig.roll_out("2")
    assert update(car).status == "REJECTED"
    assert (answer_of(car), list(rig.folder.rglob("escaped*"))) == ("1", [])


def test_a_wheel_with_a_path_that_leaves_its_folder_is_refused(rig, car):
    rig.ship("2", wheels=[wheel(rig.folder, "9", {"../../escaped.py": ""})])
    assert "leaves its folder" in update(car).message
    assert (answer_of(car), list(rig.folder.rglob("escaped*"))) == ("1", [])
