from pathlib import Path

import pytest
import reportlab
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

from jumpseat.errors import JumpseatError
from jumpseat.manual import read_manual

PARTS = ["wiper", "mirror", "bonnet", "sunroof", "handbrake", "tailgate", "heater", "horn"]


def sentence(n):
    return (
        f"Check the {PARTS[n % 8]} after {n + 2}00 miles and before every long journey, and have "
        f"it mended by a workshop if the {PARTS[(n + 3) % 8]} is worn, loose or slow to respond."
    )


@pytest.mark.parametrize("columns", [1, 2, 3])
@pytest.mark.parametrize("alignment", [0, 4], ids=["ragged", "justified"])
def test_paragraphs_flow_whole_over_columns_and_pages(tmp_path, outline, columns, alignment):
    def furnish(canvas, document):
        canvas.setFont("Helvetica", 9)
        canvas.drawString(40, 380, "Skiff owner's manual")
        canvas.drawString(290, 15, f"Page {document.page}")
        canvas.drawString(582, 200, "EN")

    width = 520 / columns
    frames = [Frame(40 + i * width, 35, width, 325) for i in range(columns)]
    page = PageTemplate(frames=frames, onPage=furnish)
    body = ParagraphStyle("body", spaceAfter=6, alignment=alignment, allowOrphans=1)
    title = ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=13, leading=18)
    expected = [
        ((f"The {part}",), [sentence(6 * i + n) for n in range(6)]) for i, part in enumerate(PARTS)
    ]
    story = []
    for (heading,), paragraphs in expected:
        story += [Paragraph(heading, title), *(Paragraph(text, body) for text in paragraphs)]
    path = tmp_path / "a.pdf"
    BaseDocTemplate(str(path), pagesize=(600, 400), pageTemplates=[page]).build(story)
    assert outline(path) == expected


def test_columns_drawn_line_by_line_are_read_column_by_column(sheet, texts):
    pdf = sheet()
    left = [
        "Stop the car on level ground and",
        "switch on the hazard lights before",
        "you get out.",
    ]
    right = ["Take the jack from the boot and", "set it under the notch that is in", "the sill."]
    for row, pair in enumerate(zip(left, right, strict=True)):
        pdf.lines(50, 600 - 12 * row, pair[0])
        pdf.lines(230, 600 - 12 * row, pair[1])
    assert texts(pdf.done()) == [" ".join(left), " ".join(right)]


def test_a_wide_heading_divides_the_columns_above_it_from_those_below(sheet, outline):
    pdf = sheet()
    for y, name in ((650, "Doors"), (550, "Seats")):
        pdf.heading(50, y, name)
        pdf.lines(
            50, y - 20, f"{name} are set by the lever that\nis found at the side of the\nframe and"
        )
        pdf.lines(230, y - 20, "must click into place before\nyou drive off on any kind of\nroad.")
    rest = "are set by the lever that is found at the side of the frame and must click into place"
    assert outline(pdf.done()) == [
        ((name,), [f"{name} {rest} before you drive off on any kind of road."])
        for name in ("Doors", "Seats")
    ]


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("shown_at", [0, 90])
def test_a_rotated_page_is_read_upright(sheet, texts, angle, shown_at):
    pdf = sheet()
    pdf.setPageRotation(shown_at)
    pdf.translate(300, 300)
    pdf.rotate(angle)
    pdf.lines(-150, 0, "1. Park the car.\n2. Lift the car.")
    assert texts(pdf.done()) == ["1. Park the car.", "2. Lift the car."]


def test_headings_nest_by_size_under_the_chapter_in_the_running_header(sheet):
    pdf = sheet()
    for number, part in enumerate(PARTS, 1):
        pdf.lines(50, 770, "DRIVING" if number < 5 else "CARE")
        pdf.lines(300, 30, str(number))
        pdf.heading(50, 680, f"The {part}", 16)
        pdf.heading(50, 650, "Cleaning", 12)
        pdf.lines(50, 630, f"Wipe the {part}.")
        pdf.showPage()
    sections = read_manual([pdf.done()]).sections
    assert [(s.headings, [(b.text, b.page) for b in s.blocks]) for s in sections] == [
        (("DRIVING" if n < 5 else "CARE", f"The {part}", "Cleaning"), [(f"Wipe the {part}.", n)])
        for n, part in enumerate(PARTS, 1)
    ]


def test_text_that_fills_every_page_from_the_top_is_no_running_header(sheet, texts):
    pdf = sheet()
    for part in PARTS:
        pdf.heading(50, 760, "WARNING", 10)
        pdf.lines(50, 745, f"Do not force the {part}.")
        pdf.showPage()
    assert texts(pdf.done()) == [f"WARNING: Do not force the {part}." for part in PARTS]


def test_a_boxed_warning_stays_between_its_steps(sheet, blocks):
    pdf = sheet()
    pdf.lines(50, 700, "1.\n2.")
    pdf.lines(70, 700, "Park.\nLift the car.")
    pdf.rect(45, 615, 300, 62)
    pdf.heading(150, 662, "WARNING", 10)
    pdf.lines(50, 645, "Never lie under the car.\n\nKeep children away.")
    pdf.lines(50, 595, "3. Remove the wheel.\n\nThe spare is in the boot.")
    assert blocks(pdf.done()) == [
        ("step", "1. Park."),
        ("step", "2. Lift the car."),
        ("warning", "WARNING: Never lie under the car."),
        ("warning", "WARNING: Keep children away."),
        ("step", "3. Remove the wheel."),
        ("text", "The spare is in the boot."),
    ]


def test_a_bold_number_without_a_full_stop_starts_a_step(sheet, blocks):
    pdf = sheet()
    pdf.heading(50, 600, "1\n2", 10)
    pdf.lines(65, 600, "Park the car.\nLift the car.")
    assert blocks(pdf.done()) == [("step", "1. Park the car."), ("step", "2. Lift the car.")]


def test_only_hyphens_that_break_a_word_are_removed(sheet, texts):
    pdf = sheet()
    pdf.lines(
        50,
        600,
        "The anti-lock unit needs main-\ntenance when the yellow anti-\n"
        "lock lamp is on. Fill in 5W-\n30 oil.",
    )
    assert texts(pdf.done()) == [
        "The anti-lock unit needs maintenance when the yellow anti-lock lamp is on. "
        "Fill in 5W-30 oil."
    ]


def test_ligatures_and_symbol_bullets_become_plain_text(sheet, blocks):
    registerFont(TTFont("Vera", Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"))
    pdf = sheet()
    pdf.lines(50, 600, "●\n■", "ZapfDingbats")
    pdf.lines(65, 600, "Change the ﬁlter.\nCheck the ﬂuid.", "Vera")
    assert blocks(pdf.done()) == [("item", "Change the filter."), ("item", "Check the fluid.")]


def test_unreadable_glyphs_are_counted_by_page(sheet):
    pdf = sheet()
    pdf.lines(50, 600, "Press the \x01\x03 button.")
    pdf.addLiteral(r"BT 50 500 Td (Hold \001\003 down.) Tj ET")
    manual = read_manual([pdf.done()])
    assert manual.sections[0].blocks[-1].text == "Hold down."
    assert "2 on page 1" in manual.problems[0]


@pytest.mark.parametrize("piecewise", [False, True])
def test_overprinted_bold_doubles_nothing(sheet, texts, piecewise):
    pdf = sheet()
    text, x = "Fill to 1100 ml.", 50
    for piece in text if piecewise else [text]:
        for shift in (0, 0.3, 0.6):
            pdf.lines(x + shift, 600, piece)
        x += pdf.stringWidth(piece)
    assert texts(pdf.done()) == [text]


def test_a_slanting_watermark_and_a_footnote_mark_change_no_number(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 600, "The limit is 75")
    pdf.lines(50 + pdf.stringWidth("The limit is 75"), 604, "2", size=6)
    pdf.rotate(45)
    pdf.lines(400, 300, "DRAFT COPY ONLY", size=40)
    assert texts(pdf.done()) == ["The limit is 75²"]


def test_contents_and_index_are_dropped_and_dotted_specifications_kept(sheet, texts):
    pdf = sheet()
    pdf.heading(50, 700, "Contents")
    pdf.lines(50, 670, "\n".join(f"The {p} .......... {n + 2}" for n, p in enumerate(PARTS)))
    pdf.showPage()
    pdf.lines(50, 670, "Seats .......... 5\nEngine oil .......... 4.5 L")
    pdf.showPage()
    pdf.heading(50, 700, "Index")
    pdf.lines(50, 670, "\n".join(f"{part}, 12, 40" for part in sorted(PARTS)))
    assert texts(pdf.done()) == ["Seats: 5.", "Engine oil: 4.5 L."]


def test_a_copy_locked_file_opens(sheet, texts):
    pdf = sheet(encrypt=StandardEncryption("", ownerPassword="maker", canCopy=0))
    pdf.lines(50, 600, "Pull the handle.")
    assert texts(pdf.done()) == ["Pull the handle."]


def test_a_password_and_a_cut_file_are_refused(sheet):
    pdf = sheet(encrypt="secret")
    pdf.lines(50, 600, "Pull the handle.")
    path = pdf.done()
    with pytest.raises(JumpseatError, match=r"manual\.pdf is protected by a password"):
        read_manual([path])
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(JumpseatError, match=r"manual\.pdf is cut short"):
        read_manual([path])


def scanned(pdf, pages):
    for _ in range(pages):
        pdf.drawInlineImage(Image.new("L", (8, 8), 200), 0, 0, 600, 800)
        pdf.showPage()
    return pdf


def test_pages_of_pictures_without_text_are_listed(sheet):
    pdf = scanned(sheet(), 2)
    pdf.lines(50, 600, "Pull the handle.")
    assert read_manual([pdf.done()]).problems == (
        "manual.pdf, pages 1-2: only pictures, in which no text was found.",
    )


def test_a_scan_with_no_text_is_refused(sheet):
    with pytest.raises(JumpseatError, match=r"has no text to read.*pages 1-2.*no text was found"):
        read_manual([scanned(sheet(), 2).done()])


def test_a_scan_in_a_folder_is_reported_and_the_rest_is_read(sheet, write, tmp_path):
    scanned(sheet(), 1).done()
    write("doors.md", "Pull the handle.")
    manual = read_manual([tmp_path])
    assert [section.file for section in manual.sections] == ["doors.md"]
    assert manual.problems[0].startswith("manual.pdf, page 1: only pictures")


def test_a_bold_font_is_known_without_its_name(sheet, outline):
    font = TTFont("Anonymous", Path(reportlab.__file__).parent / "fonts" / "VeraBd.ttf")
    font.face.name = b"F2"
    registerFont(font)
    pdf = sheet()
    pdf.lines(50, 615, "Doors", "Anonymous")
    pdf.lines(50, 600, "Pull the handle.")
    assert outline(pdf.done()) == [(("Doors",), ["Pull the handle."])]


def test_labels_beside_their_notices_stay_with_them(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 600, "WARNING:\n\nCAUTION:")
    pdf.lines(130, 600, "The fan can start at any time and\ncause injury.")
    pdf.lines(130, 576, "The paint scratches if it is\nwiped dry.")
    assert texts(pdf.done()) == [
        "WARNING: The fan can start at any time and cause injury.",
        "CAUTION: The paint scratches if it is wiped dry.",
    ]
