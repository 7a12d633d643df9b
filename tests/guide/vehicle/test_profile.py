import pytest

from jumpseat import JumpseatError
from jumpseat.cli.options import load_profile
from jumpseat.guide.vehicle.profile import Market, Profile, read_profile

CLEAN = Profile(("diesel", "sunroof"), ("tow bar",), Market.US, "911")


@pytest.mark.parametrize(
    "text",
    [
        'has = ["diesel", "sunroof"]\nlacks = ["tow bar"]\nunits = "us"\nemergency_number = "911"',
        '\ufeffHas = "diesel, sunroof"\r\nLACKS = " tow  bar"\r\nUnits = "U.S."\r\n'
        "emergency-number = 911\r\n",
    ],
)
def test_a_profile_is_read_as_people_type_it(tmp_path, text):
    (tmp_path / "car.toml").write_bytes(text.encode())
    assert read_profile(tmp_path / "car.toml") == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'lack = ["tow bar"]', "Did you mean lacks"),
        (b'[profile]\nhas = ["diesel"]', r"no \[table\]"),
        (b'units = "imperial"', '"metric", "us" or "uk"'),
        (b"has = [diesel]", "not valid TOML"),
        (b"has = [1]", "names in quotes"),
        (b'has = "a"\nHas = "b"', "twice"),
        (b"emergency_number = true", "one telephone number"),
        ('has = "diesel"'.encode("utf-16"), "not UTF-8"),
        pytest.param(b"#" * 200_000, "too many", id="huge"),
        (b"# to do", "is empty"),
        (None, "Cannot read"),
    ],
)
def test_a_faulty_profile_is_refused_with_the_cause(tmp_path, content, message):
    if content:
        (tmp_path / "car.toml").write_bytes(content)
    with pytest.raises(JumpseatError, match=message):
        read_profile(tmp_path / "car.toml")


def test_a_devices_own_profile_is_used_unless_another_is_given(tmp_path, monkeypatch):
    (tmp_path / "profile.toml").write_text('has = "diesel"')
    (tmp_path / "other.toml").write_text('has = "petrol"')
    assert load_profile(None, tmp_path) is None
    monkeypatch.setattr("jumpseat.device.folder.is_device", lambda _: True)
    assert load_profile(None, tmp_path) == Profile(("diesel",), strict=False)
    assert load_profile(tmp_path / "other.toml", tmp_path) == Profile(("petrol",))
