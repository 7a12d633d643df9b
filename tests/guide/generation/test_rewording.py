import pytest
from support.texts import units_of, units_of_markdown

from jumpseat.guide.dialogue.script import ScriptWriter
from jumpseat.guide.generation.rewording import VerifiedWording, may_reword, verify_draft
from jumpseat.guide.vehicle.equipment import Equipment
from jumpseat.text.languages import LANGUAGES

TILT = "To tilt the flap, simply press the rear switch."
DRAFT = "Press the rear switch to tilt the flap."


def test_only_the_answering_sentence_is_reworded():
    unit = units_of(TILT, headings=("When parked",))[0]
    script = ScriptWriter(LANGUAGES["en"], Equipment()).write(
        [unit], verify_draft(DRAFT, TILT).text
    )
    assert script.turns[0].text == f"When parked: {DRAFT}"


def test_a_failed_check_gives_its_reason_and_no_wording():
    assert verify_draft(DRAFT.replace("rear", "front"), TILT) == VerifiedWording("", "adds “front”")


def test_a_copy_is_a_quote():
    assert verify_draft(TILT, TILT) == VerifiedWording()


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (TILT, [True]),
        ("Warning: The flap is hot.", [False]),
        ("You may not drive with the flap open.", [False]),
        ("Never do these:\n\n- Open the flap.", [False, False]),
        ("1. Open the flap.\n2. Pull out the filter.", [False, True, True]),
    ],
)
def test_warnings_prohibitions_and_whole_procedures_keep_the_manuals_words(markdown, expected):
    assert list(map(may_reword, units_of_markdown(f"# Flap\n\n{markdown}\n"))) == expected
