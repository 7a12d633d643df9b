import base64
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pytest
from support.text_bundles import write_text_bundle

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.bundle.units.unit import Indicator, Unit, UnitKind
from jumpseat.studio.proofreading.page import write_page

MARKUP = '<b id="x">R&D</b> {{ 1 }}'


class PageParser(HTMLParser):
    """Builds a tree, and fails on tags that do not nest."""

    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attributes):
        if tag not in ("meta", "input"):
            self.tree.start(tag, dict(attributes))

    def handle_endtag(self, tag):
        assert self.tree.end(tag).tag == tag

    def handle_data(self, data):
        self.tree.data(data)


def text_of(element):
    return " ".join("".join(element.itertext()).split())


@pytest.fixture
def page(tmp_path):
    foreword = Section("car.pdf", ("Foreword",), (Sentence("Thank you.", "text", 0, 1),))
    sentences = (
        Sentence("Warning: It is hot.", "warning", 0, 9, page_label="2-3"),
        Sentence("1. Open the flap.", "step", 1, 9, pictures=("flap",)),
        Sentence("2. Pull the filter.", "step", 2, 9, pictures=("flap",)),
        Sentence("See your dealer.", "text", 3, 10),
        Sentence(MARKUP, "text", 4, 10),
    )
    care = Section("car.pdf", ("Care", MARKUP), sentences)
    lamp = Indicator("Oil lamp", "red", "like an oil can", ())
    units = [
        Unit(care, (1, 2), UnitKind.PROCEDURE, 1, ((1,), (2,)), (Passage(care, (0,)),)),
        Unit(care, (2,), UnitKind.FACT, 2),
        Unit(care, (4,), UnitKind.INDICATOR, 4, indicator=lamp, questions=(f"why {MARKUP}",)),
    ]
    folder = write_text_bundle(tmp_path / "b", [foreword, care], units, pictures={"flap": b"RIFF!"})
    summary = write_page(Bundle(folder), tmp_path / "units.html")
    assert summary == "3 units. Sentences in no unit: 2 of 6"
    parser = PageParser()
    parser.feed((tmp_path / "units.html").read_text())
    return parser.tree.close()


def test_units_stand_beside_their_sentences_in_the_manuals_order(page):
    rows = [list(map(text_of, row)) for row in page.iterfind(".//*[@class='part']/div")]
    assert [left for left, _ in rows] == [
        "Thank you. page 1 in no unit",
        "Warning: It is hot. page 2-3",
        "1. Open the flap. page 9 2. Pull the filter. page 9",
        "See your dealer. page 10 in no unit",
        f"{MARKUP} page 10",
    ]
    assert [bool(right) for _, right in rows] == [False, False, True, False, True]
    assert list(map(text_of, page.iterfind(".//ol/li"))) == [
        "1. Open the flap.",
        "2. Pull the filter.",
    ]
    assert "Warning: It is hot." in rows[2][1] and "fact 2. Pull the filter." in rows[2][1]
    assert "Oil lamp. Colour: red. Look: like an oil can" in rows[4][1]
    assert text_of(page.find(".//h2")) == "Foreword car.pdf"


def test_the_manual_and_the_questions_stay_text(page):
    assert page.find(".//*[@id='x']") is None
    assert text_of(page.find(".//ul/li")) == f"why {MARKUP}"


def test_a_picture_is_held_once_and_shown_with_each_unit(page):
    assert text_of(page).count(base64.b64encode(b"RIFF!").decode()) == 1
    assert len(page.findall(".//article/*[@class='picture p0']")) == 2


def test_a_page_number_is_no_file_name(tmp_path):
    with pytest.raises(JumpseatError, match=r"such as units\.html"):
        write_page(Bundle(write_text_bundle(tmp_path / "b", [], [])), tmp_path / "12")
