"""Raised marks, fractions, minus signs and letter-spacing."""

from pathlib import Path

import pytest

FAULTS = Path(__file__).parent / "faults"


def test_marks_fractions_and_powers(texts):
    assert texts(FAULTS / "03-superscript.pdf")[1:-1] == [
        "The greatest trailer weight in kg is 750 (Without trailer brakes) on a level road.",
        "Keep 1½ in of slack in the chain of the trailer.",
        "Turn the screw ¾ turn to the left.",
        "The pump lasts for 10⁶ cycles, and the awning covers 6 m².",
    ]


def set_line(pdf, y, markup):
    """Sets "a|^raised|_lowered|'raised at full size" piece by piece."""
    x = 50
    for piece in markup.split("|"):
        size, rise = {"^": (6, 4), "_": (6, -1.5), "'": (10, 4)}.get(piece[0], (10, 0))
        text = piece[1:] if rise else piece
        pdf.lines(x, y + rise, text, size=size)
        x += pdf.stringWidth(text)


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("Add 4|^3|/|_4| quarts of oil.", "Add 4¾ quarts of oil."),
        ("Use a 1|^5|/|_16| in drill.", "Use a 1 5/16 in drill."),
        ("Use a 2|^1/|_2| in pipe.", "Use a 2½ in pipe."),
        ("The leak is 10|^-3| litres a day.", "The leak is 10⁻³ litres a day."),
        ("The roof takes 75|^a| kg at most.", "The roof takes 75ᵃ kg at most."),
        ("The roof takes 75|^1,2| kg at most.", "The roof takes 75¹ ² kg at most."),
        ("The roof takes 75|^1)| kg at most.", "The roof takes 75¹ kg at most."),
        ("The roof takes 75|'2| kg at most.", "The roof takes 75² kg at most."),
        ("Shift into 2|^nd| gear at 20|^o|C.", "Shift into 2nd gear at 20°C."),
        ("It gives off CO|_2| when it runs.", "It gives off CO₂ when it runs."),
    ],
)
def test_raised_and_lowered_text_changes_no_number(sheet, texts, markup, expected):
    pdf = sheet()
    set_line(pdf, 600, markup)
    assert texts(pdf.done()) == [expected]


def test_a_note_with_a_letter_is_put_at_its_mark(sheet, texts):
    pdf = sheet()
    set_line(pdf, 600, "The roof takes 75 kg|^a| at most.")
    set_line(pdf, 300, "^a| With the rack.")
    assert texts(pdf.done()) == ["The roof takes 75 kg (With the rack) at most."]


def test_a_stacked_fraction(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 600, "Add 4")
    x = 51 + pdf.stringWidth("Add 4")
    pdf.lines(x, 604.5, "3", size=7)
    pdf.lines(x, 596.5, "4", size=7)
    pdf.setLineWidth(0.4)
    pdf.line(x, 603, x + 4, 603)
    pdf.lines(x + 8, 600, "quarts of oil.")
    assert texts(pdf.done()) == ["Add 4¾ quarts of oil."]


def test_a_minus_at_the_end_or_start_of_a_line_is_kept_and_a_range_stays(texts):
    _, below, above, span, _ = texts(FAULTS / "12-minus.pdf")
    assert "is below −20 °C, because" in below
    assert "than about −30 °C and" in above
    assert "within 40-60 % of" in span


def test_a_hyphen_that_wraps_before_its_number_is_no_bullet(sheet, blocks):
    pdf = sheet()
    pdf.lines(50, 600, "The heater works down to\n- 30 °C in any wind and in any kind of weather.")
    assert blocks(pdf.done()) == [
        ("text", "The heater works down to −30 °C in any wind and in any kind of weather.")
    ]


def test_letter_spaced_headings_and_warning(outline):
    found = outline(FAULTS / "13-letter-spacing.pdf")
    assert [path for path, _ in found] == [("TYRE PRESSURE",), ("JUMP STARTING",), ("FUSE BOX",)]
    assert found[-1][1][-1] == "WARNING: Never fit a fuse with a higher rating."


@pytest.mark.parametrize("tracking", [0.5, 1.5, 2.5, 4, 6])
def test_any_letter_spacing_keeps_words_and_numbers_whole(sheet, texts, tracking):
    pdf = sheet()
    pdf.setFont("Helvetica", 10)
    pdf.drawString(50, 600, "Tighten to 150 Nm in a star.", charSpace=tracking)
    assert texts(pdf.done()) == ["Tighten to 150 Nm in a star."]


def test_typed_spaces_spell_a_word_but_not_the_positions_of_a_lever(sheet, texts):
    pdf = sheet()
    pdf.heading(50, 600, "W A R N I N G", 10)
    pdf.lines(50, 586, "The lever has the positions P R N D and the dial A B C D E on it.")
    assert texts(pdf.done()) == [
        "WARNING: The lever has the positions P R N D and the dial A B C D E on it."
    ]
