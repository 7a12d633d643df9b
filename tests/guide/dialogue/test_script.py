"""Properties of what is read out, over every unit of the sample and of the invented manuals."""

import re
from itertools import pairwise

import pytest
from support.programs import ROOT
from support.texts import compile_sections, units_of_markdown

from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.guide.dialogue.script import ScriptWriter
from jumpseat.guide.vehicle.equipment import Equipment
from jumpseat.manual import read_manual
from jumpseat.studio.build.builder import SAMPLE_MANUAL
from jumpseat.text.languages import LANGUAGES
from jumpseat.text.length import spoken_words

MANUALS = [SAMPLE_MANUAL, *sorted(ROOT.glob("training/manuals/*/manual.md"))]
WRITER = ScriptWriter(LANGUAGES["en"], Equipment())


@pytest.fixture(scope="module", params=MANUALS, ids=lambda path: path.parent.name)
def scripts(request):
    code = re.search(r"-(de|zh)$|$", request.param.parent.name)[1] or "en"
    writer = ScriptWriter(LANGUAGES[code], Equipment())
    units = compile_sections(read_manual([request.param]).sections, code)
    return [(unit, writer.write([unit])) for unit in units]


def list_said(script):
    passages = (passage for turn in script.turns for passage in turn.passages)
    return [(id(passage.section), at) for passage in passages for at in passage.indices]


@pytest.mark.slow
def test_a_procedure_is_read_whole_in_order_and_with_every_warning(scripts):
    for unit, script in scripts:
        if not unit.steps:
            continue
        said = list_said(script)
        places = [said.index((id(unit.section), at)) for at in unit.indices]
        assert places[len(unit.context) :] == sorted(places[len(unit.context) :])
        text = " ".join(turn.text for turn in script.turns)
        assert all(each.text in text for warning in unit.warnings for each in warning.sentences)
        assert str(len(unit.steps)) in script.turns[0].text[:20]
        numbers = [number for turn in script.turns for number in turn.steps]
        assert all(1 <= len(turn.steps) <= 2 for turn in script.turns)
        assert all(one <= other for one, other in pairwise(numbers))


@pytest.mark.slow
def test_no_turn_is_long_unless_one_sentence_with_its_context_is(scripts):
    for unit, script in scripts:
        assert unit.sentence.text in " ".join(turn.text for turn in script.turns)
        for turn in script.turns:
            own = [at for p in turn.passages for at in p.indices if at not in unit.context]
            assert spoken_words(turn.text) <= MAX_ANSWER_WORDS or len(own) <= 2, turn.text


def test_the_gravest_warning_opens_a_procedure_and_another_waits_for_its_step():
    (unit,) = (
        unit
        for unit in units_of_markdown(
            "# Jump starting\n\n1. Switch off both engines.\n2. Open the bonnet of each vehicle.\n"
            "3. Clamp the black lead to the earth point.\n\n"
            "Warning: Never smoke, and never let any flame or spark come near either vehicle while "
            "you open the bonnet or switch off the engines, since hydrogen gathers there.\n\n"
            "Caution: A loose black lead at the earth point can melt.\n"
        )
        if unit.steps
    )
    text = " ".join(turn.text for turn in WRITER.write([unit]).turns)
    marks = [
        "There are 3 steps. Warning: Never smoke",
        "1. Switch",
        "2. Open",
        "can melt",
        "3. Clamp",
    ]
    assert sorted(marks, key=text.index) == marks


def test_a_quote_from_another_section_comes_with_its_heading():
    units = units_of_markdown("# Front\n\nThe bulb is an H4.\n\n# Rear\n\nThe bulb is a W5W.\n")
    assert WRITER.write(units).turns[0].text == "The bulb is an H4. Under Rear: The bulb is a W5W."


def test_each_turn_of_a_long_forbidden_list_says_that_it_is_forbidden():
    items = "".join(f"- Load item {n} {'and more ' * 12}onto the roof.\n" for n in range(9))
    unit = units_of_markdown(f"# Roof\n\nNever do any of these:\n\n{items}")[0]
    turns = WRITER.write([unit]).turns
    assert len(turns) > 2 and "item 8" in turns[-1].text
    assert all(turn.text.startswith("Never do any of these: Load") for turn in turns)
