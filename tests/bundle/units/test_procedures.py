import pytest
from support.texts import units_of_markdown

from jumpseat.bundle.passages import Passage

ORDERS = ["Open the flap.", "Press the red tab.", "Pull out the filter.", "Close the flap."]


def procedures(markdown):
    return [unit for unit in units_of_markdown(markdown) if unit.steps]


def steps_of(unit):
    return [Passage(unit.section, step).quote for step in unit.steps]


@pytest.mark.parametrize(
    "form",
    [
        lambda orders: "\n".join(f"{n}. {order}" for n, order in enumerate(orders, 1)),
        lambda orders: "\n".join(f"- {order}" for order in orders),
        "\n\n".join,
        " ".join,
    ],
    ids=["numbered", "bulleted", "paragraphs", "one paragraph"],
)
def test_a_procedure_is_found_however_it_is_laid_out(form):
    (unit,) = procedures(f"# Filter\n\nThe filter traps pollen.\n\n{form(ORDERS)}\n")
    assert [step.lstrip("1234. ") for step in steps_of(unit)] == ORDERS


def test_it_keeps_its_precondition_its_notices_and_the_warnings_around_it():
    (unit,) = procedures(
        "# Filter\n\nWarning: The fan can start at any time.\n\nThe engine must be cold.\n\n"
        "1. Open the flap.\n\nCaution: Do not bend the hinge.\n\n2. Pull out the filter.\n\n"
        "Note: Never wash the filter.\n"
    )
    assert Passage(unit.section, unit.context).quote == "The engine must be cold."
    assert steps_of(unit)[0] == "1. Open the flap. Caution: Do not bend the hinge."
    assert [warning.quote for warning in unit.warnings] == [
        "Warning: The fan can start at any time.",
        "Note: Never wash the filter.",
    ]


def test_numbers_that_start_again_begin_another_procedure():
    first, second = procedures(
        "# Seat\n\nTo fold the seat:\n\n1. Pull the strap.\n2. Push the backrest down.\n\n"
        "To raise the seat:\n\n1. Lift the backrest.\n2. Press it until it clicks.\n"
    )
    assert first.quote == "To fold the seat: 1. Pull the strap. 2. Push the backrest down."
    assert second.quote.startswith("To raise the seat: 1. Lift")


def test_a_lead_in_between_plain_orders_does_not_end_them():
    (unit,) = procedures(
        "# Jump starting\n\nSwitch off both engines.\n\nConnect the leads as follows:\n\n"
        "- Clamp the red lead to the positive post.\n- Clamp the black lead to the earth point.\n"
    )
    assert "Switch off" in unit.quote and unit.quote.endswith("earth point.")


def test_a_step_keeps_its_branches():
    (unit,) = procedures(
        "# Starting\n\n1. Select a gear:\n   - Manual gearbox: neutral.\n   - Automatic: P.\n"
        "2. Press the button.\n"
    )
    assert steps_of(unit)[0] == "1. Select a gear: Manual gearbox: neutral. Automatic: P."


@pytest.mark.parametrize("place", ["above", "below"])
def test_a_warning_that_several_subsections_share_reaches_each(place):
    warning = "Warning: Never work on the wipers with the ignition on.\n\n"
    steps = "1. Lift the arm.\n2. Pull off the blade.\n\n"
    front, rear = procedures(
        f"# Care\n\n## Wipers\n\n{warning * (place == 'above')}### Front\n\n{steps}"
        f"### Rear\n\n{steps}{warning * (place == 'below')}## Horn\n\nWarning: It is loud.\n"
    )
    assert (
        [w.quote for w in front.warnings] == [w.quote for w in rear.warnings] == [warning.strip()]
    )


@pytest.mark.parametrize(
    "text",
    [
        "The kit holds:\n\n- A jack.\n- A wrench.\n- A towing eye.",
        "Never do any of these:\n\n- Open the case.\n- Remove the cover.\n- Pull the cable.",
        "To open the window, press the switch. To close it, pull the switch. To stop it, let go.",
    ],
    ids=["things", "forbidden", "alternatives"],
)
def test_other_lists_are_no_procedures(text):
    assert not procedures(f"# Care\n\n{text}\n")
