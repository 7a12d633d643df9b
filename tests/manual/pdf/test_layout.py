"""Layouts of makers' manuals: bookmarks, colour, icons, pictures and margins."""

import pytest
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


def test_a_letter_is_no_part_of_the_chapter_before_it(sheet, outline):
    pdf = sheet()
    pdf.heading(50, 700, "Roadside help")
    pdf.lines(50, 670, "Call us at any time on 0800 123")
    pdf.showPage()
    pdf.lines(50, 700, "Dear Customer,\n\nWelcome to your new car.")
    pdf.showPage()
    pdf.heading(50, 700, "Seats")
    pdf.lines(50, 670, "Lift the lever.")
    assert outline(pdf.done()) == [
        (("Roadside help",), ["Call us at any time on 0800 123"]),
        (("Dear Customer",), ["Welcome to your new car."]),
        (("Seats",), ["Lift the lever."]),
    ]


def test_a_page_that_ends_early_does_not_run_into_the_next(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 670, "Call us at any time on 0800 123")
    pdf.showPage()
    pdf.lines(50, 700, "Welcome to your new car.")
    assert texts(pdf.done()) == ["Call us at any time on 0800 123", "Welcome to your new car."]


@pytest.mark.parametrize("footer", ["{}", "Page {} of 90", "- {} -", "Skiff manual | {}"])
@pytest.mark.parametrize("labels", [["7", "8", "9"], ["5-11", "5-12", "5-13"], ["iv", "v", "vi"]])
def test_printed_page_numbers_come_from_the_footer(sheet, read, footer, labels):
    pdf = sheet()
    pdf.addPageLabel(0, style="ARABIC")
    for label, part in zip(labels, ("horn", "lid", "jack"), strict=True):
        pdf.lines(50, 600, f"Check the {part}.")
        pdf.lines(50, 30, "Edition 2")
        pdf.lines(400, 30, footer.format(label))
        pdf.showPage()
    assert [(block.page, block.page_label) for block in read(pdf.done())] == list(
        enumerate(labels, 1)
    )


def test_page_labels_serve_where_no_number_is_printed(sheet, read):
    pdf = sheet()
    pdf.addPageLabel(0, style="ARABIC", start=12, prefix="B-")
    pdf.lines(50, 600, "Check the horn.")
    assert read(pdf.done())[0].page_label == "B-12"


@pytest.mark.parametrize("style", ["rules", "bar", "indent", "box beside a box"])
def test_a_warning_governs_its_paragraphs_and_no_others(sheet, blocks, style):
    pdf = sheet()
    x = 80 if style == "indent" else 50
    pdf.lines(50, 700, "Open the bonnet and prop it up with its stay.")
    pdf.heading(x, 670, "WARNING", 10)
    pdf.lines(x, 655, "The fan can start at any time.\n\nKeep your hands away.")
    pdf.lines(50, 600, "The dipstick is yellow.")
    if style == "rules":
        pdf.line(50, 682, 300, 682)
        pdf.line(50, 624, 300, 624)
    elif style == "bar":
        pdf.line(44, 682, 44, 624)
    elif style == "box beside a box":
        pdf.rect(45, 624, 260, 58)
        pdf.rect(45, 592, 260, 22)
    assert [kind for kind, _ in blocks(pdf.done())] == ["text", "warning", "warning", "text"]


def test_a_numbered_list_in_a_warning_is_no_procedure(sheet, blocks):
    pdf = sheet()
    pdf.rect(45, 624, 260, 58)
    pdf.heading(50, 670, "WARNING", 10)
    pdf.lines(50, 655, "1. The fan can start at any time.\n2. The exhaust is hot.")
    assert blocks(pdf.done()) == [
        ("warning", "WARNING: The fan can start at any time."),
        ("warning", "WARNING: The exhaust is hot."),
    ]


@pytest.mark.parametrize(
    ("titles", "kinds"),
    [
        (("1) Slow wipe", "2) Fast wipe"), ["text"] * 2),
        (("1) Open the lid", "2) Fill the tank"), ["step", "text"] * 2),
    ],
)
def test_bold_numbered_names_are_headings_and_orders_are_steps(sheet, blocks, titles, kinds):
    pdf = sheet()
    for row, title in enumerate(titles):
        pdf.heading(50, 700 - 50 * row, title, 10)
        pdf.lines(50, 682 - 50 * row, "The stalk is on the left of the steering wheel.")
    assert [kind for kind, _ in blocks(pdf.done())] == kinds


def test_an_underlined_line_is_a_heading_unless_it_is_an_order(sheet, outline):
    pdf = sheet()
    for y, text in ((700, "Sensor calibration"), (660, "Never ride with the cover off.")):
        pdf.lines(50, y, text)
        pdf.line(50, y - 1.5, 50 + pdf.stringWidth(text), y - 1.5)
    pdf.lines(50, 680, "Stand on the pedal.")
    assert outline(pdf.done()) == [
        (("Sensor calibration",), ["Stand on the pedal.", "Never ride with the cover off."])
    ]
