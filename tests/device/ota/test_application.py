"""The wheels that a release carries."""

import json

import pytest
from support.fleet import tiny_bundle, update, validated, wheel

from jumpseat.errors import JumpseatError
from jumpseat.fleet.releases import publishing


def application(folder, version, main):
    return wheel(folder, version, {"jumpseat/__init__.py": "", "jumpseat/__main__.py": main})


def test_a_bundle_that_needs_a_newer_application_must_carry_one(rig, car):
    path = tiny_bundle(rig.folder / "new", "new") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"oldest_application": "10.0"}))
    bundle = validated(path.parent)

    def ship(version, *wheels):
        publishing.publish(rig.fleet, bundle, version, "ann", wheels)
        rig.roll_out(version)
        return update(car).message

    assert "needs Jumpseat 10.0" in ship("2")
    with pytest.raises(JumpseatError, match=r"needs Jumpseat 10\.0"):
        ship("3", wheel(rig.folder, "9.0", {}))
    assert "no wheel" in ship("4", wheel(rig.folder, "10.0", {}, "py3-none-win_amd64"))
    assert "is active" in ship("5", wheel(rig.folder, "10.0", {}))


def test_a_wheel_that_is_renamed_or_damaged_is_refused(rig, car, monkeypatch):
    path = application(rig.folder, "9", "print('whole')")
    copy = path.with_stem(f"{path.stem} (1)")
    copy.write_bytes(path.read_bytes())
    with pytest.raises(JumpseatError, match=r"renamed|not a wheel"):
        rig.publish("2", wheels=[copy])
    path.write_bytes(path.read_bytes().replace(b"whole", b"holed"))
    with pytest.raises(JumpseatError, match="damaged"):
        rig.publish("2", wheels=[path])
    monkeypatch.setattr(publishing, "_validate_wheels", lambda *_: "9")
    rig.ship("2", wheels=[path])
    assert "cannot be unpacked" in update(car).message
