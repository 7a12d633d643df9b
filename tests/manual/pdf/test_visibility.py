"""What a person cannot see on the page is not read, and what they can see is."""

import random
from pathlib import Path

import pikepdf
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont

FAULTS = Path(__file__).parent / "faults"
SHOWN, OLD = "Tighten the nuts to 150 Nm.", "Tighten the nuts to 90 Nm."


@pytest.mark.parametrize("name", ["clipped", "covered", "layer-off"])
def test_only_the_figure_that_shows_is_read(texts, name):
    assert texts(FAULTS / f"19-{name}.pdf") == [
        "Tighten the wheel nuts to 150 Nm in a star pattern after you lower the car."
    ]


def white(pdf):
    pdf.setFillGray(1)
    pdf.lines(50, 500, OLD)


def nearly_white(pdf):
    pdf.setFillGray(0.98)
    pdf.lines(50, 500, OLD)


def on_its_own_colour(pdf):
    pdf.setFillColor("navy")
    pdf.rect(40, 480, 300, 50, stroke=0, fill=1)
    pdf.lines(50, 500, OLD)


def transparent(pdf):
    pdf.setFillAlpha(0)
    pdf.lines(50, 500, OLD)


def invisible(pdf):
    pdf.drawString(50, 500, OLD, mode=3)


def off_the_page(pdf):
    pdf.lines(620, 500, OLD)


def microscopic(pdf):
    pdf.lines(50, 500, OLD, size=0.5)


def under_a_photograph(pdf):
    pdf.lines(50, 500, OLD)
    noise = Image.frombytes("L", (60, 20), random.Random(1).randbytes(1200))
    pdf.drawImage(ImageReader(noise), 40, 460, 300, 100)


def under_its_correction(pdf):
    pdf.lines(50, 600, OLD)
    pdf.setFillGray(1)
    pdf.rect(40, 590, 300, 25, stroke=0, fill=1)


def in_a_clipped_form(pdf):
    pdf.beginForm("form", 0, 0, 20, 20)
    pdf.lines(50, 500, OLD)
    pdf.endForm()
    pdf.doForm("form")


def struck(pdf):
    pdf.lines(50, 500, OLD)
    pdf.line(50, 503, 50 + pdf.stringWidth(OLD), 503)


@pytest.mark.parametrize(
    "hide",
    [
        *(white, nearly_white, on_its_own_colour, transparent, invisible, off_the_page),
        *(microscopic, under_a_photograph, under_its_correction, in_a_clipped_form, struck),
    ],
)
def test_hidden_text_is_left_out(sheet, texts, hide):
    pdf = sheet()
    pdf.saveState()
    hide(pdf)
    pdf.restoreState()
    pdf.lines(50, 600, SHOWN)
    assert texts(pdf.done()) == [SHOWN]


def test_a_struck_number_does_not_join_its_replacement(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 600, "Tighten to 150120 Nm.")
    pdf.line(50 + pdf.stringWidth("Tighten to "), 603, 50 + pdf.stringWidth("Tighten to 150"), 603)
    assert texts(pdf.done()) == ["Tighten to 120 Nm."]


def test_an_underline_and_a_line_of_a_drawing_strike_nothing(sheet, texts):
    pdf = sheet()
    pdf.lines(200, 600, f"{SHOWN}\n\n{SHOWN}")
    pdf.line(200, 598.5, 200 + pdf.stringWidth(SHOWN), 598.5)
    pdf.line(50, 579, 550, 579)
    assert texts(pdf.done()) == [SHOWN, SHOWN]


def test_small_and_pale_print_keeps_every_character(sheet, texts):
    rng = random.Random(7)
    pdf, expected = sheet(), []
    for row in range(30):
        text = f"Set it to -{rng.randrange(99)}.{rng.randrange(9)} mm, i.e. l_{row} = 1:1."
        dark = rng.random() < 0.3
        pdf.setFillGray(0 if dark else 1)
        pdf.rect(40, 690 - 20 * row, 300, 20, stroke=0, fill=1)
        pdf.setFillGray(rng.uniform(0.3, 1) if dark else rng.uniform(0, 0.75))
        font = rng.choice(["Helvetica", "Times-Roman", "Times-Italic"])
        pdf.lines(50 + rng.random(), 696 - 20 * row + rng.random(), text, font, rng.uniform(4, 8))
        expected.append(text)
    assert " ".join(texts(pdf.done())) == " ".join(expected)


def test_annotations_strike_and_cover_but_a_highlight_does_not(sheet, texts):
    pdf = sheet()
    for y, text in ((600, SHOWN), (500, OLD), (400, OLD)):
        pdf.lines(50, y, text)
    right = 50 + pdf.stringWidth(OLD)
    with pikepdf.open(pdf.done(), allow_overwriting_input=True) as document:
        document.pages[0].Annots = [
            document.make_indirect(
                pikepdf.Dictionary(
                    Subtype=pikepdf.Name(kind),
                    Rect=[49, y - 3, right + 1, y + 9],
                    QuadPoints=[50, y + 8, right, y + 8, 50, y - 2, right, y - 2],
                    C=colour,
                    IC=colour,
                )
            )
            for kind, y, colour in (
                ("/Highlight", 600, [1, 1, 0]),
                ("/StrikeOut", 500, [1, 0, 0]),
                ("/Square", 400, [0, 0, 0]),
            )
        ]
        document.save()
    assert texts(pdf.path) == [SHOWN]


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_a_cropped_page_shows_only_what_is_inside(sheet, texts, angle):
    pdf = sheet()
    pdf.setCropBox((100, 150, 500, 550))
    pdf.translate(300, 350)
    pdf.rotate(angle)
    pdf.lines(-150, 100, SHOWN)
    pdf.lines(-150, 230, OLD)
    assert texts(pdf.done()) == [SHOWN]


def test_a_font_that_this_computer_lacks_hides_nothing(sheet, texts):
    registerFont(UnicodeCIDFont("STSong-Light"))  # which is named in the file, and not embedded
    pdf, text = sheet(), "标准气压为240千帕。\n\n不要使用损坏的轮胎。"
    pdf.lines(50, 600, text, "STSong-Light")
    assert texts(pdf.done()) == text.split()
