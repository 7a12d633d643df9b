import pytest
from support.fleet import answer_of, update

from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.protocol.enrolment import ENROLMENT_FILE


def test_a_revoked_device_keeps_answering_and_can_be_enrolled_again(rig, car, proxy):
    rig.ship("2")
    credentials.revoke(rig.fleet, "car", "ann")
    with pytest.raises(JumpseatError, match="credential"):
        update(car)
    assert answer_of(car) == "1"
    assert update(rig.enroll(url=proxy.url)).status == "SUCCEEDED"
    with pytest.raises(JumpseatError, match="credential"):
        update(car)  # it still holds the earlier token


def test_keys_and_credentials_are_private_and_the_fleet_keeps_no_token(rig, car):
    fleet = rig.fleet.folder
    secrets = [*rig.fleet.keys.iterdir(), *fleet.glob("fleet.*"), car.folder / ENROLMENT_FILE]
    assert not [path for path in (*secrets, fleet, car.folder) if path.stat().st_mode & 0o077]
    token = car.enrolment.token.encode()
    assert not [path for path in fleet.rglob("*") if path.is_file() and token in path.read_bytes()]


def test_plain_http_is_for_loopback_only(rig):
    with pytest.raises(JumpseatError, match="loopback only"):
        rig.enroll(url="http://fleet.example.invalid")
    assert not (rig.folder / "car").exists()
