"""Layouts of makers' manuals: bookmarks, colour, icons, pictures and margins."""

from PIL import Image
from reportlab.lib.utils import ImageReader

from jumpseat.manual import read_manual


def test_bookmarks_rank_headings_that_look_alike(sheet, outline):
    pdf = sheet()
    for number, (depth, title) in enumerate([(0, "Brakes"), (1, "Pads"), (0, "Lights")]):
        pdf.bookmarkPage(title)
        pdf.addOutlineEntry(title, title, depth)
        pdf.lines(50, 600, title)
        pdf.lines(50, 570, f"This is the text of part {number}.")
        pdf.showPage()
    assert [path for path, _ in outline(pdf.done())] == [
        ("Brakes",),
        ("Brakes", "Pads"),
        ("Lights",),
    ]


def test_bookmarks_that_name_source_files_are_ignored(sheet, outline):
    pdf = sheet()
    for depth, name in enumerate(("book_v3", "ch01_final")):
        pdf.bookmarkPage(name)
        pdf.addOutlineEntry(name, name, depth)
    pdf.heading(50, 600, "Brakes")
    pdf.lines(50, 570, "Press the pedal firmly.")
    assert outline(pdf.done()) == [(("Brakes",), ["Press the pedal firmly."])]


def test_a_heading_may_differ_only_in_colour(sheet, outline):
    pdf = sheet()
    pdf.lines(50, 588, "Press the pedal firmly to stop the car.")
    pdf.setFillColor("blue")
    pdf.lines(50, 600, "Brakes")
    assert outline(pdf.done()) == [(("Brakes",), ["Press the pedal firmly to stop the car."])]


def test_half_a_sentence_in_bold_leads_its_list(sheet, outline):
    pdf = sheet()
    pdf.heading(50, 600, "The warranty does not apply to:", size=10)
    pdf.lines(50, 585, "• Tyres that have worn out in use.\n• Damage from racing of any kind.")
    ((headings, texts),) = outline(pdf.done())
    assert (headings, texts[0]) == ((), "The warranty does not apply to:")


def test_letters_of_an_icon_font_are_bullets(sheet, blocks):
    pdf = sheet()
    for row, text in enumerate(("Stop the car", "Open the lid")):
        pdf.lines(50, 600 - 12 * row, "f", "Courier")
        pdf.lines(62, 600 - 12 * row, text)
    assert blocks(pdf.done()) == [("item", "Stop the car"), ("item", "Open the lid")]


def test_labels_of_a_picture_are_dropped_and_a_telling_caption_is_kept(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 720, "Pull out the dipstick and wipe it clean with a cloth.")
    for y in (560, 360):
        pdf.drawImage(ImageReader(Image.new("L", (2, 2))), 50, y, 200, 140)
    pdf.lines(70, 650, "Upper mark")
    pdf.drawCentredString(150, 546, "Dipstick")
    pdf.drawCentredString(150, 346, "Type plate under the left seat")
    assert texts(pdf.done()) == [
        "Pull out the dipstick and wipe it clean with a cloth.",
        "Type plate under the left seat",
    ]


def test_a_sentence_goes_on_after_a_box(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 100, "Raise the jack until the wheel is just")
    pdf.showPage()
    pdf.rect(45, 690, 200, 25)
    pdf.lines(50, 700, "Warning: Stay clear of the car.")
    pdf.lines(50, 660, "off the ground.")
    assert texts(pdf.done()) == [
        "Raise the jack until the wheel is just off the ground.",
        "Warning: Stay clear of the car.",
    ]


def test_a_footer_far_from_the_edge_names_the_chapter(sheet, outline):
    pdf = sheet()
    for page in range(8):
        pdf.lines(150, 600, f"Text of page {page} is here.\nIt has two lines.\nOr even three.")
        pdf.lines(150, 200, f"{('Doors', 'Seats')[page // 4]} {page + 1}")
        pdf.showPage()
    found = outline(pdf.done())
    assert [headings for headings, _ in found] == [("Doors",), ("Seats",)]
    assert not any("Doors" in text for text in found[0][1])


def test_steps_around_a_picture_are_put_in_order_with_their_indented_text(sheet):
    pdf = sheet()
    pdf.lines(50, 700, "2. Lift the lid.")
    pdf.lines(62, 680, "A lamp comes on.")
    pdf.lines(50, 600, "1. Pull the lever.")
    (section,) = read_manual([pdf.done()]).sections
    assert [(block.text, block.depth) for block in section.blocks] == [
        ("1. Pull the lever.", 0),
        ("2. Lift the lid.", 0),
        ("A lamp comes on.", 1),
    ]


def test_lines_of_a_drawing_make_no_table_of_the_text_that_they_cross(sheet, texts):
    pdf = sheet()
    text = "Wash the filter in warm water and\nleave the filter to dry in the shade\nfor an hour."
    pdf.lines(50, 600, text)
    pdf.rect(40, 560, 260, 60)
    pdf.line(91, 560, 91, 620)
    assert texts(pdf.done()) == [text.replace("\n", " ")]


def test_contents_without_a_title_or_leaders_are_dropped(sheet, texts):
    pdf = sheet()
    for row, name in enumerate(
        ["Keys", "Doors", "Seats", "Belts", "Lights", "Wipers", "Brakes", "Tyres"]
    ):
        pdf.lines(50, 600 - 14 * row, name)
        pdf.lines(300, 600 - 14 * row, str(row + 2))
    for _ in range(9):
        pdf.showPage()
    pdf.lines(50, 600, "Check the tyres.\n\nSee page 4.")
    assert texts(pdf.done()) == ["Check the tyres."]


def test_a_large_heading_does_not_mix_the_lines_of_the_next_column(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 640, "Open the lid.")
    pdf.heading(50, 610, "Filters", size=24)
    pdf.lines(50, 590, "Wash them.")
    text = (
        "Switch off the fan and wait\nuntil it has come to rest and\nthe lamp has gone out, and\n"
    )
    pdf.lines(300, 638, text + "then pull out the plug and\nput it to one side.")
    assert (
        texts(pdf.done())[-1]
        == text.replace("\n", " ") + "then pull out the plug and put it to one side."
    )
