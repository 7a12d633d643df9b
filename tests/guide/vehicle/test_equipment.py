import pytest
from support.texts import units_of

from jumpseat.guide.vehicle.equipment import Equipment
from jumpseat.guide.vehicle.profile import Market
from jumpseat.manual import ApplicabilityTag, Block, BlockKind
from jumpseat.text.languages import LANGUAGES

DIESEL, PETROL = (
    ApplicabilityTag("Diesel", optional=False),
    ApplicabilityTag("Petrol", optional=False),
)


def tagged(text, *tags):
    return units_of(Block(BlockKind.TEXT, text, tags=tags), headings=("Sunroof",))[0]


@pytest.mark.parametrize(
    ("text", "tag", "fitted", "said"),
    [
        ("Wait for the lamp.", DIESEL, [], "For Diesel only: Wait for the lamp."),
        ("On a diesel, wait.", DIESEL, [], "On a diesel, wait."),
        ("Check it at idle.", ApplicabilityTag("AT", False), [], "For AT only: Check it at idle."),
        (
            "Steer with care.",
            ApplicabilityTag("Enhanced Pilot", True),
            ["Pilot"],
            "Steer with care. This needs Enhanced Pilot.",
        ),
        ("Slide it.", ApplicabilityTag("", True), [], "Slide it. This is an optional extra."),
        ("Slide it (if equipped).", ApplicabilityTag("", True), [], "Slide it (if equipped)."),
        ("Slide it.", ApplicabilityTag("", True), ["sunroof"], "Slide it."),
        (
            "Touch Maps.",
            ApplicabilityTag("Plus Pack", True),
            ["diesel"],
            "Touch Maps. This needs Plus Pack.",
        ),
        ("Touch Maps.", ApplicabilityTag("Plus Pack", True), ["plus pack"], "Touch Maps."),
    ],
)
def test_a_listener_hears_what_a_quote_is_limited_to(text, tag, fitted, said):
    assert Equipment(fitted).add_applicability(tagged(text, tag), LANGUAGES["en"].phrases) == said


@pytest.mark.parametrize(
    ("fitted", "question", "left"),
    [
        ([], "how much oil", ["Add 3.5 litres.", "Add 4 litres."]),
        (["sunroof"], "how much oil", ["Add 3.5 litres.", "Add 4 litres."]),
        (["1.5 diesel engine"], "how much oil", ["Add 4 litres."]),
        (["gasoline"], "how much oil", ["Add 3.5 litres."]),
        (["diesel"], "how much oil in the petrol one", ["Add 3.5 litres.", "Add 4 litres."]),
    ],
)
def test_a_car_hears_about_its_own_variant(fitted, question, left):
    units = tagged("Add 3.5 litres.", PETROL), tagged("Add 4 litres.", DIESEL)
    equipment = Equipment(fitted).for_question(question)
    assert [unit.quote for unit in units if not equipment.explain_absence(unit)] == left


@pytest.mark.parametrize(
    ("heading", "text", "applies"),
    [
        ("Oil", "Engine oil with filter, petrol: 3.3 litres.", False),
        ("Oil", "Petrol engines need a service every year.", False),
        ("Oil", "Petrol engines need 3 litres, and diesels 4.", True),
        ("Towing", "With an automatic gearbox, the limit is 15 miles.", False),
        ("Weights", "Kerb weight, automatic: 1,420 kg.", False),
        ("Lights", "Automatic: the lamps come on after 2 seconds.", True),
        ("Tyres", "Tyre size 215/55 R17: 2.4 bar.", False),
        ("Tyres", "Spare tyre 125/80 R17: 4.2 bar.", True),
        ("Screen", "Display, 15-inch: 300 dpi.", True),
        ("Petrol quality", "Use 95 RON.", False),
        ("Misfuelling with petrol", "Do not start the engine.", True),
        ("Fuel", "If petrol was put in: drain 5 litres.", True),
        ("Care of the trailer hitch", "Grease the ball.", False),
        ("Removing the hitch", "Turn the key.", False),
        ("Driving without a tow bar", "Fit the cover.", True),
        ("Roof rack and tow bar", "The rack takes 75 kg.", True),
        ("Roof rack and tow bar", "The tow bar takes 80 kg.", False),
    ],
)
def test_untagged_text_is_ruled_out_only_where_it_says_whom_it_is_for(heading, text, applies):
    equipment = Equipment(["diesel", "manual", "18-inch wheels"], ["tow bar"])
    assert (not equipment.explain_absence(units_of(text, headings=(heading,))[0])) is applies


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "The size is 999 cc for Petrol and 1461 cc for Diesel.",
            "The size is 1461 cc for Diesel.",
        ),
        ("Oil: 3 litres (Petrol), 4 litres (Diesel).", "Oil: 4 litres (Diesel)."),
        ("Oil: Diesel 4 l, Petrol 3 l; Grade 5W-30.", "Oil: Diesel 4 l; Grade 5W-30."),
        ("Cell: Petrol 12V, 40 Ah; Diesel 12V, 60 Ah.", "Cell: Diesel 12V, 60 Ah."),
        (
            "For Gear 2, the diesel speed is 20 km/h and the petrol speed is 35 km/h.",
            "For Gear 2, the diesel speed is 20 km/h.",
        ),
        (
            "Mass: 900 kg (GL), 950 kg (GT) for Petrol and 980 kg (GL), 990 kg (GT) for Diesel.",
            "Mass: 990 kg (GT) for Diesel.",
        ),
        (
            "At 50 km/h it uses 4 l on petrol and 3 l on diesel.",
            "At 50 km/h it uses 3 l on diesel.",
        ),
        ("It takes 3 to 4 l on petrol and 5 l on diesel.", None),
        ("The tank is 40 litres for Diesel and Petrol.", None),
        ("The limit is 50 kg for the roof and 80 kg for the boot.", None),
    ],
)
def test_a_sentence_keeps_only_this_cars_value(text, said):
    assert Equipment(["diesel", "GT"], trims=[" gl ", " gt "]).tailor(text) == (said or text)


@pytest.mark.parametrize(
    ("text", "metric", "us", "uk"),
    [
        ("2.2 bar (32 psi)", "2.2 bar", "32 psi", "32 psi"),
        ("2,2 bar (32 psi)", "2,2 bar", "32 psi", "32 psi"),
        ("33 - 36 psi / 2.3 - 2.5 bar", "2.3 - 2.5 bar", "33 - 36 psi", "33 - 36 psi"),
        ("35 psi (240 kPa, 2.4 bar)", "240 kPa", "35 psi", "35 psi"),
        ("60,000 miles (96,000 km)", "96,000 km", "60,000 miles", "60,000 miles"),
        ("7.4 US qt. (7.0 liters)", "7.0 liters", "7.4 US qt", "7.0 liters"),
        ("-22°F (-30°C)", "-30°C", "-22°F", "-30°C"),
        ("20 and 30 km/h (12 and 19 mph)", "20 and 30 km/h", "12 and 19 mph", "12 and 19 mph"),
        ("33 litres (7.3 gal)", None, None, None),  # imperial gallons
        ("5 ft 3 in (160 cm)", None, None, None),
        ("3 or 5 km (3 mi)", None, None, None),
        ("10,000 km / 12 months", None, None, None),
        ("2.2 bar", None, None, None),
    ],
)
def test_a_market_hears_its_own_printed_figure(text, metric, us, uk):
    for market, said in zip(Market, (metric, us, uk), strict=True):
        assert Equipment(market=market).tailor(f"Use {text} here.") == f"Use {said or text} here."


@pytest.mark.parametrize(("unit", "said"), [("psi", "2 bar (29 psi)"), ("bar", "2 bar")])
def test_a_question_may_ask_for_another_unit(unit, said):
    equipment = Equipment(market=Market.METRIC).for_question(f"what is that in {unit}?")
    assert equipment.tailor("2 bar (29 psi)") == said
