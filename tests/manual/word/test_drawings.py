import pytest
from support.word import (
    draw_png,
    header,
    name_colour,
    paragraph,
    picture,
    row,
    style,
    table,
    text_box,
)

from jumpseat.manual import read_manual, word
from jumpseat.manual.source import SourceFile

PICTURES = {"red": draw_png("red"), "blue": draw_png("blue"), "both": draw_png("red", "blue")}
RED, BLUE = paragraph(picture("red")), paragraph(picture("blue"))
JACK, LEVER = (paragraph(text, style="Caption") for text in ("The jack", "The lever"))


@pytest.fixture
def read(docx):
    def read(*body):
        path = docx(*body, pictures=PICTURES, styles=style("Caption"))
        return word.read(SourceFile(path, path.name, print))

    return read


@pytest.mark.parametrize(
    "body",
    [
        RED + JACK + BLUE + LEVER,
        JACK + RED + LEVER + BLUE,
        RED + paragraph(text_box(JACK)) + BLUE + paragraph() + LEVER,
        paragraph(text_box(paragraph(picture("red"), "The jack", style="Caption")))
        + paragraph(picture("blue", about='descr="The lever"')),
    ],
    ids=["below", "above", "floating", "framed"],
)
def test_each_figure_has_its_own_caption(read, body):
    found = [(b.kind, p.caption, name_colour(p)) for b in read(body) for p in b.pictures]
    assert found == [("figure", "The jack", "red"), ("figure", "The lever", "blue")]
    assert len(read(body)) == 2


def test_a_caption_that_is_a_sentence_is_also_text(read):
    found = read(RED, paragraph("Never lift here.", style="Caption"))
    assert [block.kind for block in found] == ["figure", "text"]


def test_a_symbol_stays_in_its_sentence_or_row(read):
    sentence, *facts = read(
        paragraph("Press ", picture("red", 12, 12, 'descr="Menu"'), " twice."),
        table(
            header("Symbol", "Lamp", "Action"),
            row(paragraph(picture("red", 30, 30)), "Oil", "Stop."),
            row(paragraph(picture("blue", 60, 60)), "Beam", "Dip it."),
        ),
    )
    assert sentence.text == "Press Menu twice."
    colours = [[name_colour(p) for p in block.pictures] for block in (sentence, *facts)]
    assert colours == [["red"], ["red"], ["blue"]]


def test_a_picture_is_cropped_and_turned_as_on_the_page(read):
    old = '<v:shape><v:imagedata r:id="both" cropright="40000f"/></v:shape>'
    cropped, turned, vml = (
        block.pictures[0]
        for block in read(
            paragraph(picture("both", crop='l="60000"')),
            paragraph(picture("both", turn='rot="5400000"')),
            paragraph(f"<w:r><w:pict>{old}</w:pict></w:r>"),
        )
    )
    assert name_colour(cropped, x=0.1) == "blue"
    assert (name_colour(turned, 0.9, 0.1), name_colour(turned, 0.1, 0.9)) == ("red", "blue")
    assert name_colour(vml, x=0.9) == "red"


@pytest.mark.parametrize(
    "drawing",
    [
        picture("red", about='descr="Company logo"'),
        picture("red", about='hidden="1"'),
        picture("red", 400, 2),
        f"<w:del>{picture('red')}</w:del>",
    ],
)
def test_logos_rules_and_unseen_pictures_are_no_figures(read, drawing):
    assert [block.pictures for block in read(paragraph("Park.", drawing))] == [()]


def test_a_damaged_or_linked_picture_is_reported_and_the_text_is_read(docx):
    path = docx(
        paragraph("Park.", picture("cut"), picture("linked")), pictures={"cut": draw_png()[:60]}
    )
    manual = read_manual([path])
    assert [block.text for block in manual.sections[0].blocks] == ["Park."]
    assert "cut.png is damaged" in manual.problems[0]
    assert "not stored in the file" in manual.problems[1]
