"""The sample guide, with a profile and signals."""

import json
import subprocess

import pytest
from support.programs import command

from jumpseat import Guide
from jumpseat.guide.vehicle.signals import PARSERS, SPEED, WHEELS

PROFILE = (
    'has = "20-inch wheels"\nlacks = "Lane Centering"\nunits = "Metric"\nemergency_number = 112'
)
LOW_TYRE = f"{WHEELS[0]}.Tire.IsPressureLow"


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    path = tmp_path_factory.mktemp("car") / "car.toml"
    path.write_text(PROFILE)
    return path


@pytest.fixture(scope="module")
def loaded(sample_bundle, profile):
    return Guide.open(sample_bundle, threads=1, profile=profile)


@pytest.fixture
def guide(loaded):
    for path in PARSERS:
        loaded.set_signal(path, None)
    return loaded


def test_the_guide_gives_this_cars_value_in_its_unit(guide):
    said = guide.ask("What is the tire pressure for a normal load?").answer
    assert "2.9 bar" in said
    assert "2.7" not in said and "psi" not in said


def test_the_guide_knows_what_the_car_lacks_and_whom_to_call(guide):
    answer = guide.ask("How do I turn on lane centering?")
    assert answer.answer.startswith("Your vehicle does not have the Lane Centering.")
    assert answer.sources and not answer.more
    assert guide.ask("my car is on fire").answer.endswith("The emergency number is 112.")


def test_a_lit_lamp_is_explained_and_an_unknown_one_asked_about(guide):
    assert guide.ask("What's that light?").act == "clarify"
    assert guide.set_signal(LOW_TYRE, True)
    answer = guide.ask("What's that light?")
    assert answer.act == "answer" and "Check and inflate all four tires" in answer.answer
    assert answer.sources[0].section.endswith("Indicator lights")


def test_on_the_move_a_procedure_opens_with_parking_and_then_goes_on(guide):
    guide.set_signal(SPEED, 90)
    talk = guide.conversation()
    assert talk.ask("How do I change a wheel?").answer.startswith("Do this only when parked.")
    assert talk.ask("next").answer.startswith("There are 5 steps.")


def test_ask_takes_a_profile_and_signals(sample_bundle, profile):
    signals = [
        f"{WHEELS[0]}.Tire.Pressure=250",
        f"{WHEELS[1]}.Tire.Pressure=9999",
        "Vehicle.Sped=1",
    ]
    options = ["--json", "--profile", profile, *(f"--signal={each}" for each in signals)]
    done = subprocess.run(
        command("ask", sample_bundle, "Are my tyres OK?", *options),
        capture_output=True,
        text=True,
        check=True,
    )
    said = json.loads(done.stdout)["answer"]
    assert said.startswith(
        "Your tyres read: front left 2.5 bar. I have no reading for: front right"
    )
    assert "2.9 bar" in said
    assert "counts as unknown" in done.stderr and "nearest is Vehicle.Speed" in done.stderr
