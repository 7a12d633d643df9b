import random

import pytest

from jumpseat.device.telemetry.privacy import apply_consent
from jumpseat.device.telemetry.redaction import redact

PHONES = [
    *("5550142", "555-0142", "(415) 555-0142", "+1 415 555 0142", "415.555.0142", "1-800-555-0100"),
    *("+49 (0)30 / 901820", "+44 20 7946 0958", "06 39 98 12 34", "+91 98765 43210", "98765-43210"),
    *("4, 1, 5, 5, 5, 5, 0, 1, 4, 2", "four one five, five five five oh one four two"),
    *(
        "１３８００１３８０００",
        "幺三八零零幺三八零零零",
        "415\u2011555\u20110142",
        "415 - 555 - 0142",
    ),
    *("five five five, twelve thirty-four fifty-six", "oh seven seven hundred nine hundred one"),
    "plus forty four twenty seventy nine forty six oh nine five eight",
    "null eins sieben eins dreiundzwanzig fünfundvierzig siebenundsechzig",
    *("幺三八 零零幺三 八零零零", "幺三八\uff0c零零幺三\uff0c八零零零", "一三八 0013 八零零零"),
    *("415 dash 555 dash 0142", "415,555,0142", "415\u2212555\u22120142", "415\u200b555\u200b0142"),
    *("1-800-EXAMPLE", "1-800-example", "1-800 Example", "+1-877-go-tessel", "0800 TESSEL4U"),
    *("1 800 GO TESSEL", "(888) 4-MY-CARS", "800.EXAMPLE", "1-800-555-HELP", "415-555-HELP"),
    "(415) CALL-ANN",
]
MAILS = [
    *("ann@example.com", "Ann.O'Neil+car@mail.example.co.uk", "jörg@bücher.example", "ann@home"),
    *("ann at example dot com", "ann.lee at example.org", "ann (at) example.de", "1@163.com"),
    *("ann at example dot nl", "ann at example. com", "ann at gmail", "a n n at example dot com"),
    *("ann at the rate example dot in", "ann ät beispiel punkt de", "ann [at] example [dot] com"),
    *("ann dash lee at sign example dot com", "ann艾特example点com", "ann at example 点 com"),
]
VINS = [
    *("1M8GDM9AXKP042788", "1m8gdm9axkp042788", "1M8 GDM9AX KP042788", "1M8-GDM9AXKP-042788"),
    *("1 M 8 G D M 9 A X K P 0 4 2 7 8 8", "WZZZZZ1JZXW000001", "1m8 gdm 9ax kp0 42788"),
    *("wau zzz 8k9 ba 123456", "1M8GDM9AXKP04278", "VIN1M8GDM9AXKP042788"),
    "one M eight G D M nine A X K P zero four two seven eight eight",
    "Whiskey Zulu Zulu Zulu Zulu Zulu one Juliet Zulu X-ray Whiskey 000001",
]


@pytest.mark.parametrize(("mark", "forms"), [("phone", PHONES), ("mail", MAILS), ("VIN", VINS)])
def test_personal_details_are_removed_and_the_question_stays(mark, forms):
    for frame in ("Mine is {}, what is a 12 V socket for?", "{}", "is it {}?", "我的是{}怎么办"):
        assert [redact(frame.format(form)) for form in forms] == [frame.format(f"[{mark}]")] * len(
            forms
        )


@pytest.mark.parametrize(
    "text",
    [
        "Is 205/55 R16 91V the right size, at 2.5 bar (36 psi)?",
        "Service every 10,000 km, 20,000 km or 1,000,000 cycles.",
        "Keep between 2000-3000 rpm, or 10 000 - 15 000 km apart.",
        "The gap is 0.85-0.95 mm on 2019-2021 models built after 2020-03-15.",
        "Use fuses F12, F13, F14, F15, F16, F17 and F18.",
        "Look at the display. In winter, park at home. Co-drivers wait.",
        "Peak power is 63 kW @ 6000 rpm.",
        "Peak torque is 113 Nm @ 3300-3500 rpm, or 95 Nm@3500rpm.",
        "Look at the dot in the mirror, and count one, two, three.",
        "Is it the 2019 and the 2020 that have gears P, R, N, D, 3, 2 and 1?",
        "Use 5W-30 or 0W-20 oil, ACEA C3.",
        "The 800-volt battery weighs 1 800 kilograms, and the 360-degree-camera 800 milligrams.",
        "FIT 225-45 R17 91V TYRES TO THE 800 V MODEL.",
    ],
)
def test_a_manuals_figures_stay(text):
    assert redact(text) == text


def test_no_long_run_of_digits_survives_and_nothing_is_cut_before_it_is_seen():
    chance = random.Random(3)
    for _ in range(300):
        number = "".join(chance.choices("123456789", k=10))
        cuts = sorted(chance.sample(range(2, 9), 2))
        form = chance.choice(" -.").join(
            map(number.__getitem__, map(slice, [0, *cuts], [*cuts, 10]))
        )
        question = f"{'x' * chance.randrange(985, 1000)} {form}"
        assert not any(map(str.isdigit, apply_consent({"question": question}, "text")["question"]))
