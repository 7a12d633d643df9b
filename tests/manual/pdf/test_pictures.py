"""Figures, symbols, captions and legends, and pictures and pages that cannot be used."""

import io
import random
import zlib

import pikepdf
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from support.pdf import rule_table

from jumpseat.manual import read_manual
from jumpseat.manual.pdf import pictures

INTRO = "The levers are at the side of the seat, near the floor."


def raster(pdf, x, y, width, height, colour):
    pdf.drawImage(ImageReader(Image.new("RGB", (8, 8), colour)), x, y, width, height)


def drawing(pdf, x, y, width, height, colour):
    pdf.saveState()
    pdf.setStrokeColor(colour)
    pdf.setLineWidth(1.5)
    pdf.ellipse(x, y, x + width, y + height)
    pdf.line(x, y, x + width, y + height)
    pdf.restoreState()


BOTH = pytest.mark.parametrize("draw", [raster, drawing])


@BOTH
def test_a_figure_has_its_caption_and_cuts_no_sentence(sheet, read, colour_of, draw):
    pdf = sheet()
    pdf.lines(50, 700, "Lift the lever and slide the seat until it")
    draw(pdf, 50, 560, 200, 120, "red")
    pdf.lines(50, 545, "Fig. 3 The seat and all of its levers")
    pdf.lines(50, 515, "clicks into place.\n\nFigure 3 shows the lever that you need for this.")
    first, second = read(pdf.done())
    assert first.text == "Lift the lever and slide the seat until it clicks into place."
    assert second.text == "The picture shows the lever that you need for this."
    (picture,) = first.pictures + second.pictures
    assert (picture.caption, colour_of(picture)) == ("Fig. 3 The seat and all of its levers", "red")
    width, height = Image.open(io.BytesIO(picture.webp)).size
    assert width / height == pytest.approx(200 / 120, rel=0.05)


@BOTH
def test_each_lamp_stays_with_its_row(sheet, read, colour_of, draw):
    pdf = sheet()
    rule_table(pdf, [50, 110, 200, 400], [700, 680, 640, 600, 560])
    for x, name in ((55, "Symbol"), (115, "Lamp"), (205, "Meaning")):
        pdf.heading(x, 686, name, 10)
    for row, colour in enumerate(("red", "green", "blue")):
        draw(pdf, 62, 648 - 40 * row, 30, 24, colour)
        pdf.lines(115, 656 - 40 * row, f"The {colour} one")
        pdf.lines(205, 656 - 40 * row, "Stop the car as soon as it is safe.")
    facts = read(pdf.done())
    assert [[colour_of(p) for p in fact.pictures] for fact in facts] == [
        ["red"],
        ["green"],
        ["blue"],
    ]
    assert all(colour_of(fact.pictures[0]) in fact.text for fact in facts)


@BOTH
def test_a_symbol_in_a_sentence_or_beside_a_heading_goes_with_its_block(
    sheet, read, colour_of, draw
):
    pdf = sheet()
    pdf.lines(50, 700, "Start the engine and wait a little.")
    pdf.lines(50, 670, "If the")
    draw(pdf, 77, 667, 14, 12, "red")
    pdf.lines(95, 670, "lamp stays on, stop the car.")
    draw(pdf, 50, 600, 30, 28, "blue")
    pdf.heading(90, 618, "Main beam", 12)
    pdf.lines(90, 602, "It shows that the main beam is on.")
    assert [(b.text, [colour_of(p) for p in b.pictures]) for b in read(pdf.done())] == [
        ("Start the engine and wait a little.", []),
        ("If the lamp stays on, stop the car.", ["red"]),
        ("It shows that the main beam is on.", ["blue"]),
    ]


@pytest.mark.parametrize(
    "entries",
    [
        "1. Backrest angle\n2. Seat height\n3. Release lever",
        "1 Backrest angle\n2 Seat height\n3 Release lever",
        "(1) Backrest angle\n(2) Seat height\n(3) Release lever",
        "1. Backrest angle 2. Seat height 3. Release lever",
    ],
)
def test_a_legend_goes_into_its_picture(sheet, read, entries):
    pdf = sheet()
    pdf.lines(50, 700, INTRO)
    raster(pdf, 50, 560, 200, 120, "red")
    pdf.lines(50, 540, entries)
    (block,) = read(pdf.done())
    assert block.text == INTRO
    assert block.pictures[0].legend == ("1. Backrest angle", "2. Seat height", "3. Release lever")


@pytest.mark.parametrize(
    "steps",
    [
        "1. Lift the lever\n2. Slide the seat\n3. Let go",
        "1. Remove cover\n2. Replace filter\n3. Refit cover",
        "1. Unlatch lid\n2. Rinse filter\n3. Dry filter",
        "1. Hebel anheben\n2. Sitz verschieben\n3. Hebel loslassen",
    ],
)
def test_terse_steps_under_a_picture_are_no_legend(sheet, blocks, steps):
    pdf = sheet()
    pdf.lines(50, 700, INTRO)
    raster(pdf, 50, 560, 200, 120, "red")
    pdf.lines(50, 540, steps)
    assert blocks(pdf.done())[1:] == [("step", step) for step in steps.split("\n")]


def test_the_labels_around_a_drawing_are_its_legend(sheet, read):
    pdf = sheet()
    pdf.lines(50, 700, INTRO)
    drawing(pdf, 50, 560, 200, 120, "red")
    for y, name in ((630, "Filler cap"), (600, "Dipstick")):
        pdf.line(200, y + 5, 270, y + 3)
        pdf.lines(273, y, name)
    (block,) = read(pdf.done())
    assert block.pictures[0].legend == ("Filler cap", "Dipstick")


def test_logos_rules_backgrounds_and_covered_pictures_are_no_figures(sheet, read):
    pdf = sheet()
    for part in ("wipers", "mirrors", "lights"):
        drawing(pdf, 500, 750, 50, 30, "blue")
        pdf.line(50, 740, 550, 740)
        raster(pdf, 45, 640, 300, 25, "lightgrey")
        pdf.lines(50, 650, f"Clean the {part} with a soft cloth and warm water.")
        pdf.roundRect(45, 560, 300, 40, 6)
        pdf.lines(50, 575, f"Have the {part} checked once a year.")
        raster(pdf, 50, 300 + len(part), 100, 100, "red")
        pdf.setFillGray(1)
        pdf.rect(40, 290, 130, 130, stroke=0, fill=1)
        pdf.showPage()
    assert [block.pictures for block in read(pdf.done())] == [()] * 6


def test_pictures_over_the_budget_are_shrunk(sheet, read, monkeypatch):
    pdf, rng = sheet(), random.Random(3)
    for page in range(3):
        pdf.lines(50, 600, f"Look at the view from window {page}.")
        noise = Image.frombytes("RGB", (200, 200), rng.randbytes(120_000))
        pdf.drawImage(ImageReader(noise), 50, 250, 300, 300)
        pdf.showPage()

    def measure():
        return [len(p.webp) for block in read(pdf.path) for p in block.pictures]

    pdf.done()
    assert sum(measure()) > 120_000
    monkeypatch.setattr(pictures, "PICTURE_BYTES", 200)
    assert len(sizes := measure()) == 3
    assert 20_000 < sum(sizes) <= 200 * 300


def spoil(sheet, change):
    """Reads two pages with a picture each, after `change` has had the second and its picture."""
    pdf = sheet()
    for colour in ("red", "blue"):
        pdf.lines(50, 600, f"The {colour} lamp is shown below.")
        raster(pdf, 50, 400, 200, 150, colour)
        pdf.showPage()
    with pikepdf.open(pdf.done(), allow_overwriting_input=True) as document:
        page = document.pages[1]
        change(document, page, next(iter(page.Resources.XObject.values())))
        document.save(compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    manual = read_manual([pdf.path])
    return [len(b.pictures) for s in manual.sections for b in s.blocks], manual.problems


def make_jpeg():
    noise = Image.frombytes("RGB", (8, 8), random.Random(2).randbytes(192))
    noise.save(file := io.BytesIO(), "JPEG", quality=100)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "coding"),
    [
        (b"no picture at all", "/DCTDecode"),
        (make_jpeg()[:-100], "/DCTDecode"),
        (b"no picture at all", "/JPXDecode"),
        (zlib.compress(bytes(range(192)))[:60], "/FlateDecode"),
    ],
    ids=["no JPEG", "half a JPEG", "no JPEG 2000", "half deflated"],
)
def test_a_damaged_picture_is_reported_and_skipped(sheet, data, coding):
    assert spoil(sheet, lambda _, __, image: image.write(data, filter=pikepdf.Name(coding))) == (
        [1, 0],
        ("manual.pdf, page 2: a picture is damaged, and was left out.",),
    )


@pytest.mark.parametrize("as_mask", [False, True])
def test_a_picture_past_the_limit_is_refused_by_its_stated_size(sheet, as_mask):
    def enlarge(document, page, image):
        if as_mask:
            image.Width = 4
            image.SMask = document.make_stream(b"", Subtype=pikepdf.Name.Image, BitsPerComponent=8)
            image = image.SMask
        image.Width = image.Height = 30_000

    assert spoil(sheet, enlarge) == (
        [1, 0],
        ("manual.pdf, page 2: a picture has over 50 million pixels, and was left out.",),
    )


@pytest.mark.parametrize("keep", [0, 0.8])
def test_a_damaged_page_is_reported_and_skipped(sheet, keep):
    def cut(document, page, image):
        packed = zlib.compress(page.Contents.read_bytes())
        page.Contents.write(
            packed[: int(keep * len(packed))] or b"junk", filter=pikepdf.Name.FlateDecode
        )

    assert spoil(sheet, cut) == ([1], ("manual.pdf, page 2: the page is damaged.",))


def test_a_legend_may_be_a_table(sheet, read):
    pdf = sheet()
    pdf.lines(50, 700, INTRO)
    raster(pdf, 50, 560, 200, 120, "red")
    rule_table(pdf, [50, 80, 250], [540, 520, 500, 480])
    for row, name in enumerate(("Air vent", "Horn pad", "Glove box")):
        pdf.lines(55, 526 - 20 * row, str(row + 1))
        pdf.lines(85, 526 - 20 * row, name)
    (block,) = read(pdf.done())
    assert block.pictures[0].legend == ("1. Air vent", "2. Horn pad", "3. Glove box")
