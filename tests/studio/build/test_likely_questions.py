import json

import pytest
from support.texts import units_of_markdown

from jumpseat import Guide
from jumpseat.errors import JumpseatError
from jumpseat.studio.build.builder import build_bundle
from jumpseat.studio.build.likely_questions import (
    LikelyQuestion,
    attach_questions,
    list_likely_questions,
    read_likely_questions,
)

MANUAL = """# Wheels

Warning: Tighten the **wheel nuts** to 150 Nm.

The Zephra unit sits under the left bench.

# Filter

1. Open the flap.
2. Pull out the filter.
"""


def attach(*pairs, manual=MANUAL):
    units = attach_questions(units_of_markdown(manual), [LikelyQuestion(*p) for p in pairs], "en")
    return [(unit.kind, unit.sentence.text) for unit in units if unit.questions]


@pytest.mark.parametrize(
    "evidence",
    [
        "Tighten the wheel nuts to 150 Nm.",
        "tighten the wheel nuts to 150 Nm",
        "Hello. Tighten the wheel nuts to 150 Nm.",
    ],
)
def test_evidence_is_found_as_a_writer_copies_it(evidence):
    assert [text for _, text in attach(("how tight", evidence))] == [
        "Warning: Tighten the wheel nuts to 150 Nm."
    ]


def test_a_question_on_a_first_step_finds_the_whole_procedure_too():
    assert [kind for kind, _ in attach(("change the filter", "Open the flap."))] == [
        "procedure",
        "fact",
    ]


def test_evidence_that_the_manual_lacks_is_named(caplog):
    assert not attach(("how tight", "Tighten the wheel nuts to 120 Nm.", "", "pairs.csv, line 7"))
    assert (
        "pairs.csv, line 7: the manual does not say “Tighten the wheel nuts to 120" in caplog.text
    )


def test_a_new_edition_keeps_the_questions_that_still_hold():
    pairs = [
        LikelyQuestion("how tight", "Tighten the wheel nuts to 150 Nm."),
        LikelyQuestion("where", "The Zephra unit sits under the left bench."),
    ]
    kept = list_likely_questions(attach_questions(units_of_markdown(MANUAL), pairs, "en"))
    units = attach_questions(units_of_markdown(MANUAL.replace("150", "130")), kept, "en")
    assert [question for unit in units for question in unit.questions] == ["where"]


def test_a_question_stays_in_its_section_where_another_has_the_same_sentence():
    manual = "# Front\n\nTighten the nuts to 150 Nm.\n\n# Rear\n\nTighten the nuts to {} Nm.\n"
    pair = LikelyQuestion("rear torque", "Tighten the nuts to 150 Nm.", section="manual.md > Rear")
    units = attach_questions(units_of_markdown(manual.format(150)), [pair], "en")
    assert [unit.questions for unit in units] == [(), ("rear torque",)]
    kept = list_likely_questions(units)
    units = attach_questions(units_of_markdown(manual.format(130)), kept, "en")
    assert [unit.questions for unit in units] == [(), ()]


def test_a_file_copied_from_a_chat_is_read(tmp_path):
    line = json.dumps({"question": "Tu\u0308r zu?", "evidence": "See //a #1."})
    (tmp_path / "pairs.jsonl").write_text(f"// ours\n```json\n{line}\n```\n")
    [pair] = read_likely_questions(tmp_path / "pairs.jsonl")
    assert (pair.question, pair.evidence, pair.place[-6:]) == ("Tür zu?", "See //a #1.", "line 3")


def test_a_file_without_evidence_is_refused(tmp_path):
    (tmp_path / "pairs.csv").write_text("question,answer\nhow tight,150 Nm\n")
    with pytest.raises(JumpseatError, match="evidence"):
        read_likely_questions(tmp_path / "pairs.csv")


def test_a_likely_question_teaches_the_guide_a_word_that_the_manual_lacks(tmp_path, tiny_q4):
    (tmp_path / "manual.md").write_text(MANUAL)
    pair = {
        "question": "where is the heater",
        "evidence": "The Zephra unit sits under the left bench.",
    }
    (tmp_path / "pairs.jsonl").write_text(json.dumps(pair))
    (tmp_path / "own.toml").write_text('Fire = "Leave the van, and call 112."')
    options = {"pairs": tmp_path / "pairs.jsonl", "emergencies": tmp_path / "own.toml"}
    build_bundle([tmp_path / "manual.md"], tmp_path / "bundle", str(tiny_q4), **options)
    guide = Guide.open(tmp_path / "bundle")
    assert guide.ask("where's the heater").answer == pair["evidence"]
    assert guide.ask("The van is on fire!").answer == "Leave the van, and call 112."
    assert "brake pedal" in guide.ask("My brakes have failed!").answer
