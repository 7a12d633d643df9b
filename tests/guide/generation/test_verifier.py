import random
import re
from pathlib import Path

import pytest

from jumpseat.guide.generation.verifier import find_fault


def passes(wording, text):
    """For any sentence of the text, or for all of it, as a table's row is kept whole."""
    sentences = {text, *re.split(r"(?<=\.) (?=[A-Z])", text)}
    return any(not find_fault(wording, sentence) for sentence in sentences)


def wrong_rewordings(name):
    text = re.sub(r"(?m)^# .*\n", "", Path(__file__).with_name(name).read_text("utf-8"))
    for group in text.strip().split("\n\n"):
        passage, *lines = group.splitlines()
        body = passage.split(": ", 1)[1]
        for kind, answer in (line.split(": ", 1) for line in lines):
            if kind != "faithful":
                yield answer, body


@pytest.mark.parametrize(
    ("name", "count"), [("rewordings.txt", 225), ("rewordings_of_a_copier.txt", 150)]
)
def test_no_wrong_rewording_passes(name, count):
    cases = list(wrong_rewordings(name))
    assert len(cases) == count
    assert [case[0] for case in cases if passes(*case)] == []


@pytest.mark.parametrize(
    ("passage", "wording"),
    [
        ("To fold the mirrors, simply press Fold.", "Press Fold to fold the mirrors."),
        ("The cap should be turned to the left.", "Turn the cap to the left."),
        ("If the lamp stays on, call a garage.", "Call a garage if the lamp stays on."),
        ("Fit a new blade (see Wipers), which stops streaks.", "Fit a new blade."),
        ("You must also tow at 30 mph (48 km/h).", "Tow at 30 mph."),
        ("To turn it on or off, press Mode.", "Press Mode to turn it on or off."),
        ("For the van, the tank holds 60 litres.", "The tank holds 60 litres for the van."),
    ],
)
def test_an_edit_that_keeps_the_meaning_passes(passage, wording):
    assert find_fault(wording, passage) == ""


@pytest.mark.parametrize(
    ("passage", "wording"),
    [
        ("The front takes 30 psi and the rear takes 34 psi.", "The front takes 34 psi."),
        ("Before you open the cap, stop the engine.", "Before you stop the engine, open the cap."),
        ("The key is charged by the pad.", "The key charges the pad."),
        ("Shift from Drive to Neutral.", "Shift from Neutral to Drive."),
        ("Tow it with all wheels raised.", "Tow it with all wheels"),
        ("Never open the cap when it is hot.", "When it is hot, never open the cap."),
        ("Opening the cap on a hot engine causes burns.", "Open the cap on a hot engine."),
        ("Cruise control is hazardous on icy roads.", "Use cruise control on icy roads."),
        ("The airbag must be off for a child seat.", "The airbag is off for a child seat."),
        ("Apply the brake when you park.", "The brake is applied when you park."),
        ("The brake is applied when you park.", "Apply the brake when you park."),
        ("You must apply the brake on a slope.", "You apply the brake on a slope."),
        ("The green lamp should be illuminated.", "Illuminate the green lamp."),
        ("The belt must be replaced by a dealer.", "Replace the belt by a dealer."),
        ("The belt must be replaced.", "Replac the belt."),
        ("You should feel some resistance.", "Feel some resistance."),
        ("You may hear a click.", "Hear a click."),
        ("You may trap your fingers in the window.", "Trap your fingers in the window."),
        ("You can scratch the paint with a brush.", "Scratch the paint with a brush."),
        ("Fill the tank with diesel exhaust fluid.", "Fill the tank with diesel."),
        ("If the brake lamp comes on, stop driving.", "If the brake lamp comes on."),
        ("Remove the cap, with the engine cold.", "Remove the cap."),
        ("Pull over and switch off the engine.", "Pull over."),
        ("Change the oil every 9,000 km (4,000 km in dust).", "Change the oil every 9,000 km."),
        ("Use 32 psi (front) and 36 psi (rear).", "Use 32 psi and 36 psi."),
        ("The gap is .5 mm.", "The gap is 5 mm."),
        ("If fog, rain or snow falls, slow down.", "Rain or snow falls, slow down if fog."),
        ("Cold may reduce the range.", "Cold reduces the range."),
        (
            "Hold the knob for 3 seconds. However, it fails when wet.",
            "Hold the knob for 3 seconds.",
        ),
    ],
)
def test_the_passages_own_words_can_still_be_wrong(passage, wording):
    assert find_fault(wording, passage)


def test_no_exchange_of_two_figures_passes():
    chance = random.Random(0)
    shapes = (
        "The front takes {} bar, the rear {} bar and the spare {} bar.",
        "Use {} kg in town. Use {} kg on hills. Use {} kg on snow.",
        "Between {} and {} km, drive at {} mph.",
    )
    for _ in range(60):
        shape, figures = chance.choice(shapes), chance.sample(range(2, 99), 3)
        one, other = chance.sample(range(3), 2)
        swapped = list(figures)
        swapped[one], swapped[other] = figures[other], figures[one]
        passage = shape.format(*figures)
        assert find_fault(shape.format(*figures), passage) == ""
        assert find_fault(shape.format(*swapped), passage), shape.format(*swapped)
