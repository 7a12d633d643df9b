"""Footnotes, notices and tags stay with what they govern."""

import docx
import pytest
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from jumpseat.manual import Tag, read_manual

EXTRA = Tag("", optional=True)


def only(name):
    return Tag(name, optional=False)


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
        ("Vehicles with Park Pilot", Tag("Park Pilot", optional=True)),
    ],
)
def test_a_heading_tags_all_that_is_under_it(tags, heading, tag):
    text = f"# {heading}\n\nPress it.\n\n## Care\n\nWipe it.\n\n# Horn\n\nAudioDevice it."
    assert tags(text) == [(tag,), (tag,), ()]


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("The heated wheel (if fitted) warms up in a minute.", EXTRA),
        ("Live traffic requires Premium Connectivity.", Tag("Premium Connectivity", optional=True)),
        ("Lane keeping requires the Tour package.", Tag("Tour", optional=True)),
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


def test_a_numbered_note_does_not_interrupt_a_sentence_over_pages(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 100, "Carry 75 kg")
    pdf.lines(102.5, 104, "1)", size=6)
    pdf.lines(50, 88, "on the roof, and tie it down with the")
    pdf.lines(50, 50, "1) Less with a sunroof.", size=7)
    pdf.showPage()
    pdf.lines(50, 700, "straps.")
    assert texts(pdf.done()) == [
        "Carry 75 kg (Less with a sunroof) on the roof, and tie it down with the straps."
    ]


def test_a_long_note_follows_the_sentence_with_its_mark(write, texts):
    note = "Halve this weight on any road that climbs more than one metre in eight."
    path = write("a.md", f"Tow up to 900 kg.[^hill] Use 2 m² of net.\n\n[^hill]: {note}")
    assert texts(path) == [f"Tow up to 900 kg. {note} Use 2 m² of net."]


def test_a_star_without_a_note_stays(write, texts):
    assert texts(write("a.txt", "Dial *123# for help. 2*3 is six.")) == [
        "Dial *123# for help. 2*3 is six."
    ]


def test_a_footnote_of_word_stands_in_brackets(tmp_path, texts):
    document, w = docx.Document(), nsdecls("w")
    run = document.add_paragraph().add_run("Tow 900 kg")
    run.element.append(parse_xml(f'<w:footnoteReference {w} w:id="2"/>'))
    note = '<w:footnote w:id="2"><w:p><w:r><w:t>Braked.</w:t></w:r></w:p></w:footnote>'
    xml = f"<w:footnotes {w}>{note}</w:footnotes>".encode()
    part = Part(PackURI("/word/footnotes.xml"), "application/xml", xml, document.part.package)
    document.part.relate_to(part, docx.opc.constants.RELATIONSHIP_TYPE.FOOTNOTES)
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx") == ["Tow 900 kg (Braked)"]


def test_the_topic_of_a_notice_joins_its_paragraph(write, blocks):
    path = write("a.md", "WARNING: Hot parts\n\nKeep clear of the exhaust.\n\nClose the lid.")
    assert blocks(path) == [
        ("warning", "WARNING: Hot parts. Keep clear of the exhaust."),
        ("text", "Close the lid."),
    ]


def test_a_warning_ends_the_reach_of_a_heading_that_only_names_a_variant(tags):
    text = "## Diesel only\n\nWait for the lamp.\n\nWarning: Never run the engine indoors."
    assert tags(text) == [(only("Diesel"),), ()]
