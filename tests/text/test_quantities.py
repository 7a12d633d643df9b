import random

import pytest
from num2words import num2words

from jumpseat.text.quantities import find_quantities
from jumpseat.voice.tts.normalize.spoken_form import to_spoken_form

DASHES = "-‐‑‒–—―−﹣－"
CELSIUS = "degree celsius"


def read(text):
    return [(figure.number, figure.unit) for figure in find_quantities(text)]


@pytest.mark.parametrize("gap", ["", " ", "\u00a0", "\u2009"], ids=ascii)
@pytest.mark.parametrize("dash", DASHES, ids=ascii)
def test_any_dash_is_a_minus_before_a_figure_and_a_range_between_two(dash, gap):
    for lead in ("", "Winter mix: ", "It starts at ", "Cold (", "Freezing point "):
        text = f"{lead}{dash}{gap}25 °C"
        assert read(text) == [("-25", CELSIUS)], text
        assert to_spoken_form(text).endswith("minus twenty-five degrees Celsius"), text
    if dash != "−" or not gap:
        text = f"40{gap}{dash}{gap}60 °C"
        assert read(text) == [("40-60", CELSIUS)]
        assert to_spoken_form(text) == "forty to sixty degrees Celsius"


@pytest.mark.parametrize(
    ("group", "point"), [",.", " .", " ,", "\u00a0,", "\u202f,", "\u2009.", "'.", "’.", ".,"]
)
def test_a_number_reads_the_same_in_every_countrys_notation(group, point):
    chance = random.Random(0)
    for _ in range(30):
        whole, tenths = 10 * chance.randint(100, 10 ** chance.randint(3, 6)), chance.randrange(10)
        written = f"{whole:,}".replace(",", group) + f"{point}{tenths}" * bool(tenths)
        text = f"Drive {written} km."
        assert read(text) == [(f"{whole}.{tenths}" if tenths else str(whole), "kilometer")], text
        words = num2words(whole).replace(",", "").replace(" and ", " ")
        words += f" point {num2words(tenths)}" * bool(tenths)
        assert to_spoken_form(text) == f"Drive {words} kilometers."


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("2,2-2,5 bar", [("2.2-2.5", "bar")]),
        ("0,7 to 0,8 mm", [("0.7-0.8", "millimeter")]),
        ("0,750 l", [("0.750", "liter")]),
        ("1.500–2.000 rpm", [("1500-2000", "r-p-m")]),
        ("10...15 Nm", [("10-15", "newton meter")]),
        ("-30--20 °C", [("-30--20", CELSIUS)]),
        ("4¾ quarts", [("4 3/4", "quart")]),
        ("4-3/4 qt", [("4 3/4", "quart")]),
        ("1¹⁄₂″", [("1 1/2", "inch")]),
        ("¾ turn", [("3/4", "")]),
        ("10⁻³ litres", [("10^-3", "liter")]),
        ("6 m², 10 \u00b5m", [("6", "square meter"), ("10", "micrometer")]),
        ("4 k\u2126 +/-1 Ω", [("4", "kilohm"), ("1", "ohm")]),
        ("Add 4L", [("4", "liter")]),
    ],
)
def test_figures_are_read_however_they_are_typeset(text, figures):
    assert read(text) == figures


@pytest.mark.parametrize(
    ("text", "figures"),
    [
        ("Torque - 25 Nm", [("25", "newton meter")]),
        ("Maximum temperature – 45 °C", [("45", CELSIUS)]),
        ("Tools: – 4 bolts", [("4", "")]),
        ("5 mm -8 mm", [("5", "millimeter"), ("8", "millimeter")]),
        ("Model 3 100 km", [("3", ""), ("100", "kilometer")]),
        ("1.609 km, 1.250 in", [("1.609", "kilometer"), ("1.250", "inch")]),
        ("fuses 2,5 and 7", [("2,5", ""), ("7", "")]),
        ("Shift to 4L", [("4l", "")]),
        ("235/55R18", [("235/55r18", "")]),
    ],
)
def test_a_look_alike_gains_no_sign_digits_or_unit(text, figures):
    assert read(text) == figures


def test_a_figures_place_is_that_in_the_text_as_written():
    text = "Up to 1\u202f850,5 kg at – 25 ℃ with 1½ qt."
    written = [text[figure.start : figure.end] for figure in find_quantities(text)]
    assert written == ["1\u202f850,5 kg", "– 25 ℃", "1½ qt"]
