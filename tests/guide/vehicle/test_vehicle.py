"""A profile and signals against a small manual, with no model."""

import pytest
from support.texts import units_of_markdown

from jumpseat.bundle.approved import ApprovedAnswer, GroundingPassage
from jumpseat.bundle.changes import Change, ChangeKind
from jumpseat.errors import JumpseatError, UnsupportedFeatureError
from jumpseat.guide.answer import Act
from jumpseat.guide.vehicle.names import list_names
from jumpseat.guide.vehicle.profile import Market, Profile
from jumpseat.guide.vehicle.signals import LAMPS, SPEED, WHEELS, Signals
from jumpseat.guide.vehicle.vehicle import Vehicle
from jumpseat.text.languages import LANGUAGES

MANUAL = """# Handbook

## Driving

### Starting

1. With a manual gearbox, select neutral.
2. With an automatic gearbox, select P.
3. Press the START button.

### Cruise control

1. Accelerate to the speed that you want.
2. Press SET.

### Diesel engine

Wait for the glow plugs.

### Petrol engine

Do not pump the pedal.

### Dual sunroof (if equipped)

Slide the switch back. It then opens fully.

### Extending the tow bar

Pull the handle.

### Warning lamps

| Lamp | Meaning | What to do |
|---|---|---|
| Amber horseshoe, steady | Low tyre pressure | Check all four tyres |
| Amber horseshoe, flashing | Low tyre pressure cannot be detected | See a dealer |
| Red oil can | Oil pressure is low | Stop at once |
| Amber fuel pump | Low fuel | Refuel |
| Amber triangle | Low fuel in the reserve tank | Refuel now |

## Care

### Tyre pressures

| Engine | Front | Rear |
|---|---|---|
| Petrol | 2.2 bar (32 psi) | 2.1 bar (30 psi) |
| Diesel | 2.4 bar (35 psi) | 2.3 bar (33 psi) |

Keep the spare tyre at 4.2 bar (61 psi).

### Changing a wheel

1. Loosen the wheel nuts.
2. Raise the car with the jack.
"""
OIL = "Vehicle.Powertrain.CombustionEngine.EngineOil.PressureStatus"
LOW_TYRE, PRESSURE = f"{WHEELS[0]}.Tire.IsPressureLow", f"{WHEELS[0]}.Tire.Pressure"
ENGLISH = LANGUAGES["en"]


@pytest.fixture(scope="module")
def units():
    return units_of_markdown(MANUAL)


@pytest.fixture
def car(units):
    def make(*has, signals=(), **rest):
        vehicle = Vehicle(units, ENGLISH, Profile(has, **rest))
        for path, value in dict(signals).items():
            vehicle.signals.set(path, value, lasting=True)
        return vehicle

    return make


def find(units, text, procedure=False):
    return next(u for u in units if text in u.quote and bool(u.steps) is procedure)


def say(script):
    return " ".join(turn.text for turn in script.turns)


def test_a_manual_lists_its_names(units):
    names = list_names(units)
    assert names.variants == ["automatic gearbox", "Diesel", "manual gearbox", "Petrol"]
    assert names.extras == ["Dual sunroof"]
    assert {"tow bar", "Cruise control"} <= {*names.features}


@pytest.mark.parametrize(
    ("typed", "nearest"), [("deisel", "Diesel"), ("tow barr", "tow bar"), ("deisel manual", "")]
)
def test_an_unknown_name_is_an_error_that_keeps_a_devices_release(units, typed, nearest):
    for arguments in ({"fitted": typed}, {"profile": Profile(lacks=(typed,))}):
        with pytest.raises(UnsupportedFeatureError, match=f'"{typed}". The nearest is "{nearest}'):
            Vehicle(units, ENGLISH, **arguments)


@pytest.mark.parametrize("name", ["DIESEL", "1.5 diesel engine", "gasoline", "Moonroof", "jack"])
def test_a_name_may_be_any_that_the_manual_uses(car, name):
    assert car(name).equipment


def test_a_lenient_profile_warns_and_keeps_its_other_names(car, units, caplog):
    assert not car("deisel", "petrol", strict=False).applies(find(units, "glow plugs"))
    assert "deisel" in caplog.text


def test_a_car_cannot_both_have_and_lack_a_thing(car):
    with pytest.raises(JumpseatError, match="both"):
        car("towbar", lacks=("Tow bar",))


def test_a_procedure_loses_the_other_branch_and_is_numbered_again(car, units):
    assert say(car("automatic").write_script([find(units, "START", procedure=True)])) == (
        "There are 2 steps. 1. With an automatic gearbox, select P. 2. Press the START button."
    )


def test_steps_that_refer_to_each_other_keep_their_numbers():
    units = units_of_markdown(MANUAL.replace("START button.", "START button, or repeat step 2."))
    vehicle = Vehicle(units, ENGLISH, Profile(("automatic",)))
    assert "3. Press" in say(vehicle.write_script([find(units, "START", procedure=True)]))


def test_a_missing_feature_is_said_to_be_missing_and_whether_it_is_an_extra(car, units):
    vehicle = car(lacks=("sunroof", "trailer hitch"))
    assert say(vehicle.answer_by_rule("open the moonroof", False).script) == (
        "Your vehicle does not have the sunroof. This is an optional extra."
    )
    assert say(vehicle.write_script([find(units, "handle")])) == (
        "Your vehicle does not have the tow bar. The manual does not list it as an optional extra."
    )
    assert not vehicle.answer_by_rule("can I tow without a tow bar", False)


def test_a_fitted_extra_is_not_called_one(car, units):
    assert "optional" in say(car().write_script([find(units, "Slide")]))
    assert "optional" not in say(car("sunroof").write_script([find(units, "Slide")]))


def test_news_and_approved_answers_are_only_for_this_car(car, units):
    plugs, pedal, roof = (find(units, text) for text in ("glow", "pedal", "Slide"))
    changes = [
        Change(ChangeKind.ADDED, u.section.file, u.section.headings, None, u.sentence.text)
        for u in (plugs, pedal, roof)
    ]
    changes.append(Change(ChangeKind.REMOVED, "manual.md", plugs.section.headings, None, "Wait."))
    vehicle = car("petrol", lacks=("sunroof",))
    assert vehicle.select_changes(changes) == changes[1:2]
    assert car().select_changes(changes) == changes
    ground = GroundingPassage(plugs.section.file, plugs.section.headings, (), (plugs.quote,))
    entry = ApprovedAnswer("Why wait?", "For the plugs.", b"", (ground,))
    assert not vehicle.admits(entry, "Why wait?")
    assert car("diesel").admits(entry, "Why wait?")


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=LANGUAGES)
def test_each_language_names_the_emergency_number_and_every_lamp(units, language):
    vehicle = Vehicle(units, language, Profile(emergency_number="112"))
    texts = vehicle.add_emergency_number(language.list_emergency_texts() | {"fire": "Dial 112."})
    assert [text.count("112") for text in texts.values()] == [1] * len(language.emergencies)
    assert [*language.vehicle.lamps] == [lamp.name for lamp in LAMPS]


def test_a_signal_goes_stale():
    now = [0]
    signals = Signals(lambda: now[0])
    signals.set(SPEED, 50), signals.set(LOW_TYRE, True)
    assert signals.is_moving()
    now[0] = 11
    assert not signals.is_moving() and signals.list_lit_lamps()
    now[0] = 61
    assert not signals.list_lit_lamps()


@pytest.mark.parametrize("value", [None, 65535, -1, float("nan"), "high", True, [220]])
def test_an_impossible_value_replaces_the_last_with_unknown(value):
    signals = Signals()
    assert signals.set(PRESSURE, 220)
    assert not signals.set(PRESSURE, value)
    assert signals.get(PRESSURE) is None


def test_another_vss_signal_is_ignored_and_a_malformed_path_refused():
    assert not Signals().set("Vehicle.Cabin.Sunroof.Position", 3)
    with pytest.raises(JumpseatError, match="not a VSS path"):
        Signals().set("speed", 3)


def test_the_gravest_lamp_is_explained_first(car):
    vehicle = car(signals={LOW_TYRE: "true", OIL: "alert"})
    said = say(vehicle.answer_by_rule("what's that light", True).script)
    assert said.startswith("Your vehicle reports low oil pressure, low tyre pressure.")
    assert said.index("Stop at once") < said.index("Check all four")
    assert "dealer" not in said


def test_no_lamp_is_guessed(car):
    assert not car(signals={LOW_TYRE: False}).answer_by_rule("what's that light", True)
    assert not car(signals={LOW_TYRE: True}).answer_by_rule("what's that red light", True)
    for path in ("Vehicle.Powertrain.FuelSystem.IsFuelLevelLow", "Vehicle.ADAS.ABS.IsError"):
        ruled = car(signals={path: True}).answer_by_rule("what's that light", True)
        assert ruled.act is Act.CLARIFY
        assert not any(turn.passages for turn in ruled.script.turns)


def test_tyre_readings_stand_beside_this_cars_values(car):
    signals = {PRESSURE: 207, LOW_TYRE: True, f"{WHEELS[3]}.Tire.Pressure": 228}
    vehicle = car("diesel", units=Market.US, signals=signals)
    said = say(vehicle.answer_by_rule("Are my tyres OK?", False).script)
    assert said.startswith(
        "Your vehicle reports low pressure: front left. Your tyres read: front left 30 psi, rear "
        "right 33 psi. I have no reading for: front right, rear left. The manual says:"
    )
    assert "35 psi" in said
    assert not any(other in said for other in ("32 psi", "bar", "61"))


@pytest.mark.parametrize(
    "question", ["how do I check my tyre pressure", "what should my tyre pressure be"]
)
def test_a_question_for_the_manual_gets_no_readings(car, question):
    assert not car(signals={PRESSURE: 207}).answer_by_rule(question, False)


def test_on_the_move_a_job_for_a_parked_car_says_so_and_answers_are_shorter(car, units):
    moving, parked = car("sunroof", signals={SPEED: 80}), car("sunroof", signals={SPEED: 0})
    wheel, cruise = find(units, "jack", procedure=True), find(units, "SET", procedure=True)
    assert moving.write_script([wheel]).turns[0].text == ENGLISH.vehicle.park_first
    assert moving.write_script([wheel]).turns[1:] == parked.write_script([wheel]).turns
    assert moving.write_script([cruise]) == parked.write_script([cruise])
    roof = [find(units, "Slide")]
    assert say(parked.write_script(roof)) == "Slide the switch back. It then opens fully."
    assert say(moving.write_script(roof)) == "Slide the switch back."
    assert moving.write_script(roof).from_signals and not parked.write_script(roof).from_signals


def test_a_driver_whose_brakes_fail_is_not_told_to_park_first():
    units = units_of_markdown(
        "# Handbook\n\n## Stopping\n\n1. If the brake pedal fails, change down.\n"
        "2. Apply the parking brake gently.\n"
    )
    vehicle = Vehicle(units, ENGLISH)
    vehicle.signals.set(SPEED, 80, lasting=True)
    assert "parked" not in say(vehicle.write_script([find(units, "gently", procedure=True)]))
