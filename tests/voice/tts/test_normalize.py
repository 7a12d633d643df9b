import random
import re
import time
import timeit
from decimal import Decimal

import pytest

from jumpseat.text.units import UNITS
from jumpseat.voice.tts.normalize.spoken_form import prepare_for_espeak, to_spoken_form


def table(rows):
    pairs = [row.strip().split(" => ") for row in rows.strip().splitlines()]
    return pytest.mark.parametrize(("written", "said"), pairs, ids=[pair[0] for pair in pairs])


@table("""
    2.9 bar => two point nine bar
    42 psi => forty-two P-S-I
    15 A => fifteen amps
    a 15A fuse => a fifteen amp fuse
    12V => twelve volts
    the 12 V battery => the twelve volt battery
    175 N·m => one hundred seventy-five newton meters
    29 lb. ft (39 Nm) => twenty-nine pound feet, thirty-nine newton meters
    129 lb. ft => one hundred twenty-nine pound feet
    4,695 mm => four thousand six hundred ninety-five millimeters
    10 000 km => ten thousand kilometers
    1,00,000 km => one hundred thousand kilometers
    2,9 bar => two point nine bar
    .5 mm => zero point five millimeters
    1 L or 1.0 L => one liter or one point zero liters
    Speed (km/h) => Speed, kilometers per hour
    250 Wh/km => two hundred fifty watt hours per kilometer
    5 m³ => five cubic meters
    10x20mm => ten by twenty millimeters
    Wait 5 min. Then 2 min. more => Wait five minutes. Then two minutes more
    $25.50 => twenty-five dollars fifty
""")
def test_quantities_are_said_with_their_units(written, said):
    assert to_spoken_form(written) == said


@table("""
    184.8 in => one hundred eighty-four point eight inches
    put 2 in the box => put two in the box
    2 in (5 cm) deep => two inches, five centimeters, deep
    6 in. from it => six inches from it
    18" => eighteen inches
    18" wheels => eighteen inch wheels
    5'11" => five feet eleven inches
    Select "Trip 2" now => Select Trip two now
    Plug Model 7 in. => Plug Model seven in.
    Step 2 A chime sounds => Step two A chime sounds
    2 A/C vents => two A-C vents
""")
def test_a_word_or_quotation_mark_is_not_taken_for_a_unit(written, said):
    assert to_spoken_form(written) == said


@table("""
    −20 °C => minus twenty degrees Celsius
    -20°C/-4°F => minus twenty degrees Celsius, minus four degrees Fahrenheit
    below - 5° F => below minus five degrees Fahrenheit
    -30–-20 °C => minus thirty to minus twenty degrees Celsius
    5 °C -3 °C => five degrees Celsius minus three degrees Celsius
    10-80% => ten to eighty percent
    10% - 80% => ten percent to eighty percent
    500-1000 rpm => five hundred to one thousand R-P-M
    5 +/- 1 V => five plus or minus one volt
    page 7-3 => page seven dash three
    Fuse 3 - 10 A => Fuse three, ten amps
    speed > 50 km/h => speed more than fifty kilometers per hour
    <5 V => less than five volts
    1/2 => one half
    1½ turns => one and a half turns
    1/2 in => half an inch
    4/32" => four thirty-seconds of an inch
    30/32 psi => thirty slash thirty-two P-S-I
    120 6 => one hundred twenty, six
    10³ => ten cubed
    2*3 => two by three
    10.5:1 => ten point five to one
""")
def test_signs_ranges_and_fractions_keep_their_value(written, said):
    assert to_spoken_form(written) == said


@table("""
    as low as - 25 °C => as low as minus twenty-five degrees Celsius
    - 0.5° at the front => minus zero point five degrees at the front
    Freezing point – 25 °C => Freezing point minus twenty-five degrees Celsius
    14 °F (– 10 ℃) => fourteen degrees Fahrenheit, minus ten degrees Celsius
    – 30 – 50 °C => minus thirty to fifty degrees Celsius
    -10 ... +40 °C => minus ten to plus forty degrees Celsius
    -½ in => minus half an inch
    40-60 => forty to sixty
    40 — 60 °C => forty to sixty degrees Celsius
    10−15 Nm => ten to fifteen newton meters
    10...15 Nm => ten to fifteen newton meters
    750 - 650 = 100 => seven hundred fifty minus six hundred fifty equals one hundred
    Torque - 25 Nm => Torque, twenty-five newton meters
    - 4 bolts => four bolts
    the - terminal, the + terminal => the minus terminal, the plus terminal
    Press + or - to set it => Press plus or minus to set it
    the negative (–) post => the negative post
    Stop - then look => Stop, then look
""")
def test_a_dash_is_a_minus_a_range_or_a_pause(written, said):
    assert to_spoken_form(written) == said


@table("""
    1 850 kg => one thousand eight hundred fifty kilograms
    15.000 km => fifteen thousand kilometers
    1.250 in => one point two five zero inches
    2,2-2,5 bar => two point two to two point five bar
    1 800 555 0142 => one, eight hundred, five five five, zero one four two
    4¾ quarts => four and three quarters quarts
    ¾ turn => three quarters of a turn
    a ¼ turn => a quarter turn
    1¹⁄₂ in => one and a half inches
    1<sup>1</sup>&frasl;<sub>2</sub> in => one and a half inches
    the 5/8 in socket => the five eighths inch socket
    ⅙ => one sixth
    2/3rd full => two thirds full
    10⁻³ L => ten to the power of minus three liters
    75 kg² => seventy-five kilograms
    20*30*40 cm => twenty by thirty by forty centimeters
    2 x 12 V => two times twelve volts
    $25 \\pm 2$ Nm => twenty-five plus or minus two newton meters
    ≤ 10 \u00b5m, 4 k\u2126 => at most ten micrometers, four kilohms
    -1° 30’ ± 5’ => minus one degree thirty minutes plus or minus five minutes
    Shift to 4L => Shift to four L
    Add 4L => Add four liters
    row 2A => row two A
    M10x1.5 => M ten by one point five
    0W- 20 => zero W twenty
    1-800-555-HELP => one, eight hundred, five five five, help
    Qty. 2 => quantity two
    Base: ✗; Top: ✔ => Base: no; Top: yes
    A green ✓ appears => A green check mark appears
    Press <Page Up> or <enter> => Press Page Up or enter
    Touch < or > => Touch left arrow or right arrow
    approxi‐. mately => approximately
""")
def test_a_figure_or_symbol_is_said_however_it_is_typeset(written, said):
    assert to_spoken_form(written) == said


@table("""
    Pull the handle ⇒ Fig. 58 . => Pull the handle.
    Pull it (see Figs. 3 and 4) up => Pull it up
    See Fig. 3. Then stop. => Then stop.
    Plug it in ⇒ Fig. 3 ② . => Plug it in.
    Fit it as shown in figure 2-1. => Fit it as shown in the picture.
    Tighten ⇒ Fig. 3 to 25 Nm => Tighten to twenty-five newton meters
    Slow down ⇒ . => Slow down.
    Read the label ⇒ Tires => Read the label, see Tires
    Lift knob (1) and then lever (2). => Lift knob and then lever.
    Turn it to position (2) => Turn it to position two
    Set on (1) or off (0) => Set on, one, or off, zero
    Drive in a figure 8 => Drive in a figure eight
    an ABB 22 kW charger => an A-B-B twenty-two kilowatt charger
    The figures 2 and 3 flash => The figures two and three flash
""")
def test_what_points_at_a_picture_is_not_said(written, said):
    assert to_spoken_form(written) == said


def test_other_languages_keep_their_minus_and_lose_figure_references():
    assert prepare_for_espeak("Bis – 25 °C (siehe Abb. 3), 40-60") == "Bis −25 °C, 40-60"


@table("""
    5W-30 => five W thirty
    225/45R17 => two twenty-five, forty-five R seventeen
    P205/55 ZR16 91V => P two oh five, fifty-five Z-R sixteen, ninety-one V
    CR2032 => C-R twenty thirty-two
    R-134a => R one thirty-four A
    4WD => four W-D
    1-800-555-0142 => one, eight hundred, five five five, zero one four two
    (212) 555-0177 => two one two, five five five, zero one seven seven
    555-0100 => five five five, zero one zero zero
    Call 911. => Call nine one one.
    version 4.10.1 => version four point ten point one
    2024-03-02 => March second, twenty twenty-four
    since 2019 => since twenty nineteen
    at 10:05 pm => at ten oh five P-M
    2nd row => second row
    www.example.com/help => W-W-W dot example dot com slash help
""")
def test_codes_are_said_as_people_say_them(written, said):
    assert to_spoken_form(written) == said


@table("""
    Controls > Service => Controls, then Service
    Controls > Power > 12V Socket => Controls, then Power, then twelve volt Socket
    3. Press it. 4. Let go. => Step three: Press it. Step four: Let go.
    Do this: 1. Open. 2. Close. => Do this: Step one: Open. Step two: Close.
    Seats: 5. Doors: 4. => Seats: five. Doors: four.
    ice, e.g. on bridges => ice, for example on bridges
    cold (i.e., parked) => cold, that is, parked
    mud, snow, etc. Then dry it. => mud, snow, et cetera. Then dry it.
    No. 4 fuse => number four fuse
    No. Do not. => No. Do not.
    WARNING: DO NOT USE A JACK => warning: do not use a jack
    DON'T => don't
    TPMS, ABS, HVAC and ISOFIX => T-P-M-S, A-B-S, H-V-A-C and isofix
    two LEDs => two L-E-D's
    U.S. gallons => U-S gallons
    the Model 7's roof => the Model seven's roof
    the (-) terminal => the minus terminal
""")
def test_paths_steps_abbreviations_and_capitals_are_said_in_full(written, said):
    assert to_spoken_form(written) == said


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("**Never** use _any_ `wire`", "Never use any wire"),
        ("See [Fuses](fuses.md#a(1)) ![icon](i.png)[^1]", "See Fuses"),
        ("# Tires\n- Check\n  them\n* Fill\n\n> Note", "Tires. Check them. Fill. Note"),
        ("| Fuse | Size |\n|---|--:|\n| F3 | 10 A |", "Fuse, Size. F three, ten amps"),
        ("1. Go\n2. Stop", "Step one: Go. Step two: Stop"),
        ("<think>5 or 6?</think>Yes.<|im_end|>", "Yes."),
        ("Yes. <think>but then", "Yes."),
        ('<p class="a">Oil &amp; <b>air</b></p><!-- no -->', "Oil and air"),
        ("Press <Enter> for 2 m<sup>2</sup>", "Press Enter for two square meters"),
        ("under <5 V or over >9 V", "under less than five volts or over more than nine volts"),
        ("**12** V", "twelve volts"),
        ("Brand™ ﬂuid 🚗", "Brand fluid"),
    ],
)
def test_markup_is_never_spoken(written, said):
    assert to_spoken_form(written) == said


SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {word: value for value, word in enumerate(SMALL.split())}
VALUES |= {word: 10 * value for value, word in enumerate(TENS.split(), 2)}


def heard_value(words):
    whole, _, decimals = words.partition(" point ")
    total = group = 0
    for word in re.split("[ -]", whole):
        if word in ("thousand", "million"):
            total, group = total + group * (1000 if word == "thousand" else 10**6), 0
        else:
            group = group * 100 if word == "hundred" else group + VALUES.get(word, 0)
    digits = "".join(str(VALUES[word]) for word in decimals.split() if word in VALUES)
    return Decimal(f"{'-' if 'minus' in whole else ''}{total + group}.{digits}")


def test_a_listener_recovers_every_value_and_unit():
    chance = random.Random(0)
    for spelling, unit in list(UNITS.items()) * 8:
        value = Decimal(chance.randint(-999, 10 ** chance.randint(1, 8)))
        value = value.scaleb(-chance.choice([0, 1, 2, 4]))  # 1.200 may be a digit group
        written = f"{value:{chance.choice([',f', 'f'])}}{chance.choice(['', ' '])}{spelling}"
        said = to_spoken_form(f"Set it to {written}.")
        assert heard_value(said.partition(" per ")[0]) == value, written
        assert said.endswith((f" {unit.one}.", f" {unit.several}.")), written


def test_any_text_becomes_words_and_pauses_alone():
    chance = random.Random(0)
    parts = [
        *"0123456789 \n\t.,:;-–−/\\()[]<>|*_#&$^\"'+~x½²⁻٣①\0\ud800",
        *UNITS,
        *("[[", "<think>", "&#99999999;", "e.g.", "00", "1/0", "5W", "225/45R", "2024-01-", "st"),
        *("9" * 40, " pm", "www.", "TPMS", "in ", "1. A"),
        *("⇒", "Fig. ", "lever ", "⁄", "¹⁄₀", "❶", "…", "°", "✓", " 000", "4L", "$\\pm", "Qty."),
    ]
    for _ in range(5000):
        pool = chance.choice([parts, parts[:40], [chr(chance.randrange(0x3400)) for _ in range(9)]])
        text = "".join(chance.choices(pool, k=chance.randint(0, 14)))
        assert not re.search(r"[\d\[\]<>*_#|\\\0\n]|  ", to_spoken_form(text)), repr(text)


@pytest.mark.parametrize(
    "run",
    [
        *("9", "1,", "1.", "1-", "1 ", "1/", "A", "A.", "a1", " ", ".", "-", ">", "[", "[a]("),
        *("<a ", "<think>", "&#1", '"1', "www.", "a.", "\u0301\u0323", ": 1. A", "\n"),
        *("- 1", "1 000", "1.000", "Fig. 1, ", "ab (1) ", "<a>", "$\\a", "⇒", "4L ", "½", "1'"),
    ],
    ids=ascii,
)
def test_time_is_linear_in_the_length_of_the_text(run):
    def seconds(length):
        # timeit turns the collector off, whose pauses grow with what earlier tests left behind.
        text = "x " + run * (length // len(run)) + " x"
        return timeit.timeit(lambda: to_spoken_form(text), timer=time.thread_time, number=1)

    assert seconds(16_000) < 24 * seconds(2_000) + 0.05
