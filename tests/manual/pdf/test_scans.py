"""Scans and pictures of text. Each is made by rendering a page whose text is known."""

from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
import pytest
from PIL import Image, ImageFilter
from reportlab.lib.utils import ImageReader
from support.pdf import rule_table

from jumpseat.manual import read_manual
from jumpseat.manual.pdf.extract.ocr import OcrEngine

STEPS = "1. Park on level ground.\n2. Loosen the nuts by half a turn.\n3. Tighten them to 120 Nm."


def scan(pdf, angle=0.0):
    """Renders the top left of the page at 200 dpi, on grey paper with noise."""
    with pdfium.PdfDocument(pdf.done()) as document:
        image = document[0].render(scale=2.8, crop=(0, 560, 300, 0), grayscale=True).to_pil()
    image = image.rotate(angle, Image.Resampling.BICUBIC, expand=angle >= 90, fillcolor=255)
    noise = np.random.default_rng(0).normal(0, 4, image.size[::-1])
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(0.6))) * 0.85 + 15 + noise
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def fill_page(pdf, image):
    size = image.width / 2.8, image.height / 2.8
    pdf.setPageSize(size)
    pdf.drawImage(ImageReader(image), 0, 0, *size)
    return pdf


def draw_table(pdf):
    rows = [
        ["Load", "Front", "Rear"],
        ["Empty", "2.1 bar", "2.0 bar"],
        ["Full", "2.4 bar", "2.8 bar"],
    ]
    rule_table(pdf, [30, 110, 190, 270], [770, 750, 730, 710])
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            pdf.lines(35 + 80 * x, 756 - 20 * y, text, "Helvetica" if y else "Helvetica-Bold")
    return pdf


@pytest.mark.slow
@pytest.mark.parametrize("angle", [-2.0, 90, 180])
def test_a_crooked_or_turned_scan_is_read_with_its_structure(sheet, angle):
    pdf = sheet()
    pdf.heading(30, 760, "Changing a wheel", 15)
    pdf.lines(30, 735, STEPS)
    pdf.lines(30, 685, "WARNING: Never lie under the car.")
    pdf.ellipse(40, 590, 160, 660)
    pdf.line(40, 590, 160, 660)
    image = scan(pdf, angle)
    (section,) = read_manual([fill_page(sheet(), image).done()]).sections
    assert section.headings == ("Changing a wheel",)
    assert [(b.kind, b.text, b.ocr, len(b.pictures)) for b in section.blocks] == [
        *(("step", step, True, 0) for step in STEPS.split("\n")),
        ("warning", "WARNING: Never lie under the car.", True, 1),
    ]


@pytest.mark.slow
def test_a_german_scan(sheet, texts):
    pdf = sheet()
    text = "Prüfen Sie den Ölstand regelmäßig und füllen\nSie höchstens 0,5 Liter nach."
    pdf.lines(30, 735, text)
    image = scan(pdf)
    assert texts(fill_page(sheet(), image).done()) == [text.replace("\n", " ")]


@pytest.mark.slow
def test_a_chinese_scan(sheet):
    image = Image.open(Path(__file__).parent / "chinese-scan.png").convert("L")
    (section,) = read_manual([fill_page(sheet(), image).done()]).sections
    assert section.headings == ("轮胎气压",)
    assert [(block.kind, block.text) for block in section.blocks] == [
        ("text", "请在冷车时检查气压，前轮的标准气压为240千帕，后轮与前轮相同。"),
        ("warning", "警告: 不要使用损坏的轮胎。"),
    ]


@pytest.mark.slow
def test_a_picture_of_a_table_among_text_gives_facts(sheet, read):
    image = scan(draw_table(sheet())).crop((60, 60, 780, 280))
    pdf = sheet()
    prose = (
        "Check the pressures once a month, when the tyres are cold, and before any long journey.\n"
    )
    pdf.lines(50, 700, 3 * prose)
    pdf.drawImage(ImageReader(image), 50, 560, 257, 79)
    pdf.lines(50, 530, "The spare wheel needs 4.2 bar.")
    assert [(block.text, block.ocr) for block in read(pdf.done())[1:]] == [
        ("Load Empty: Front 2.1 bar, Rear 2.0 bar.", True),
        ("Load Full: Front 2.4 bar, Rear 2.8 bar.", True),
        ("The spare wheel needs 4.2 bar.", False),
    ]


@pytest.mark.slow
def test_a_blotted_figure_is_reported_with_its_page(sheet):
    pdf = sheet()
    pdf.lines(30, 735, "Tighten the nuts to 138 Nm.\n\nInflate the tyre to 240 kPa.")
    x = 30 + pdf.stringWidth("Tighten the nuts to 1")
    pdf.circle(x + 2.8, 738.5, 3.3, stroke=0, fill=1)
    image = scan(pdf)
    pdf = sheet()
    pdf.lines(50, 600, "Read this first.")
    pdf.showPage()
    (problem,) = read_manual([fill_page(pdf, image).done()]).problems
    assert problem.startswith("manual.pdf, page 2: OCR may have misread “1")
    assert "240" not in problem


@pytest.mark.parametrize("placement", ["invisible, on top", "under the scan"])
def test_an_ocr_layer_is_read_and_not_recognised_again(sheet, read, monkeypatch, placement):
    monkeypatch.delattr(OcrEngine, "read")
    lines = [f"{n}. Turn the wheel nut number {n} to the left." for n in range(1, 6)]
    pdf = sheet()
    pdf.lines(30, 735, "\n".join(lines))
    image = scan(pdf)
    pdf = sheet()
    if placement != "under the scan":
        fill_page(pdf, image)
    pdf.setFont("Helvetica", 10)
    for row, line in enumerate([*lines, "", "", "This line is not on the scan."]):
        pdf.drawString(30, 175 - 12 * row, line, mode=0 if placement == "under the scan" else 3)
    if placement == "under the scan":
        fill_page(pdf, image)
    assert [(b.text, b.ocr, b.pictures) for b in read(pdf.done())] == [(t, True, ()) for t in lines]


@pytest.mark.slow
def test_a_correction_pasted_as_a_picture_wins_over_the_text_under_it(sheet, texts):
    pdf = sheet()
    pdf.lines(30, 735, "Tighten the wheel nuts to 150 Nm in a star.")
    patch = scan(pdf).crop((56, 140, 700, 210))
    pdf = sheet()
    pdf.lines(30, 735, "Tighten the wheel nuts to 190 Nm in a star.")
    pdf.drawImage(ImageReader(patch), 20, 725, 230, 25)
    pdf.lines(30, 600, "Check them after a day.")
    assert texts(pdf.done()) == [
        "Tighten the wheel nuts to 150 Nm in a star.",
        "Check them after a day.",
    ]
