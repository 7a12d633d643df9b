import pytest

from jumpseat.manual import ApplicabilityTag, read_manual

EXTRA = ApplicabilityTag("", optional=True)


def only(name):
    return ApplicabilityTag(name, optional=False)


@pytest.fixture
def tags(write):
    return lambda text: [
        block.tags for s in read_manual([write("a.md", text)]).sections for block in s.blocks
    ]


@pytest.mark.parametrize(
    ("heading", "tag"),
    [
        ("Sunroof (if equipped)", EXTRA),
        ("SUNROOF — IF EQUIPPED", EXTRA),
        ("Schiebedach (falls vorhanden)", EXTRA),
        ("天窗（如果配备）", EXTRA),
        ("Glow plugs (Diesel only)", only("Diesel")),
        ("Shifting (AMT)", only("AMT")),
        ("For petrol engines", only("petrol")),
        ("Clutch (Petrol/CNG)", only("Petrol or CNG")),
        ("Vehicles with Park Pilot", ApplicabilityTag("Park Pilot", optional=True)),
    ],
)
def test_a_heading_tags_all_that_is_under_it(tags, heading, tag):
    text = f"# {heading}\n\nPress it.\n\n## Care\n\nWipe it.\n\n# Horn\n\nAudioDevice it."
    assert tags(text) == [(tag,), (tag,), ()]


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("The heated wheel (if fitted) warms up in a minute.", EXTRA),
        (
            "Live traffic requires Premium Connectivity.",
            ApplicabilityTag("Premium Connectivity", optional=True),
        ),
        ("Lane keeping requires the Tour package.", ApplicabilityTag("Tour", optional=True)),
        ("Diesel only: wait for the lamp.", only("Diesel")),
        ("Lock the hubs (Trail models only).", only("Trail")),
    ],
)
def test_a_sentence_tags_its_own_block(tags, text, tag):
    assert tags(f"{text}\n\nAudioDevice the horn.") == [(tag,), ()]


@pytest.mark.parametrize(
    "text",
    [
        "Never put diesel in the tank.",
        "Add 4 L (petrol) or 5 L (diesel).",
        "Clean the windows and the sensors (if equipped).",
        "Install the update (if available).",
        "1. (Optional) Enter a name.",
        "This does not require Premium Connectivity.",
        "Warning: The fan (if equipped) may start.",
    ],
)
def test_a_mention_is_no_tag(tags, text):
    assert tags(text) == [()]


def test_a_lead_in_tags_its_list_and_no_more(tags):
    diesel = (only("diesel"),)
    text = "For diesel engines:\n\n1. Wait.\n2. Start.\n\nDrive off."
    assert tags(text) == [diesel, diesel, diesel, ()]


def test_a_star_means_what_the_manual_said_at_its_start(write):
    text = "<p>Equipment marked with an asterisk is optional.<h1>Sunroof*</h1><p>Slide it."
    section = read_manual([write("a.html", text)]).sections[-1]
    assert (section.headings, section.blocks[0].tags) == (("Sunroof (if equipped)",), (EXTRA,))


def test_a_starred_feature_takes_the_note_at_the_foot_of_its_page(sheet):
    pdf = sheet()
    for feature in ("sunroof", "compass", "tow bar"):
        pdf.lines(50, 600, f"The {feature}* is easy to use.")
        pdf.lines(50, 30, "* Not available on all models", size=7)
        pdf.showPage()
    (section,) = read_manual([pdf.done()]).sections
    assert [(block.text, block.tags) for block in section.blocks] == [
        (f"The {feature} (Not available on all models) is easy to use.", (EXTRA,))
        for feature in ("sunroof", "compass", "tow bar")
    ]


def test_a_warning_under_a_heading_that_only_names_a_variant_is_for_everyone(tags):
    text = "## Diesel only\n\nWait for the lamp.\n\nWarning: Never run the engine indoors."
    assert tags(text) == [(only("Diesel"),), ()]


def test_a_warning_is_never_an_extra(tags):
    text = "# Gauge (if equipped)\n\nWatch it.\n\nWarning: Overheating can start a fire."
    assert tags(text) == [(EXTRA,), ()]


def test_a_variants_text_goes_on_after_a_warning(tags):
    assert tags("# Diesel\n\nWarning: Oil is hot.\n\nAdd 5 L.") == [(), (only("Diesel"),)]


def test_an_inner_fuel_replaces_an_outer_one(tags):
    assert tags("# Oil (Diesel)\n\n## Petrol engines\n\nAdd 4 L.") == [(only("Petrol"),)]


def test_an_order_that_names_an_extra_is_for_everyone(tags):
    assert tags("1. Refit the wheel cover (if fitted).") == [()]
