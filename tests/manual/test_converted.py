import random
import textwrap

import pytest

from jumpseat.manual import read_manual

PARAGRAPHS = [
    "The roof rack carries loads that do not fit into the boot, provided that they are spread "
    "evenly over both bars and are tied down at all four corners.",
    "A loaded rack raises the centre of gravity, so the car leans further in bends and is pushed "
    "about more by a wind from the side than it is otherwise.",
    "Check all of the straps after the first few miles of a journey, and again whenever you stop "
    "for fuel or for a rest on the way.",
]


def wrap(text, width=60):
    return textwrap.wrap(text, width)


def as_paragraphs(*lines):
    """Lines as MarkItDown writes them."""
    return "\n\n".join(lines) + "\n"


BODY = [line for paragraph in PARAGRAPHS for line in wrap(paragraph)]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize("separator", ["\n", "\n\n"])
def test_paragraphs_come_back_wherever_lines_and_pages_break(write, texts, name, separator):
    generator = random.Random(1)
    for _ in range(20):
        lines = [line for p in PARAGRAPHS for line in wrap(p, 52)]
        lines.insert(generator.randrange(1, len(lines)), "\f")
        assert texts(write(name, separator.join(lines))) == PARAGRAPHS


@pytest.mark.parametrize(
    "text",
    [
        "# Page 7\n\nLoad the\n\n# Page 8\n\nroof evenly.\n\nTie it down.",
        "<!-- page: 7 -->\n\nLoad the\n\n<!-- page: 8 -->\n\nroof evenly.\n\nTie it down.",
        "{6}" + "-" * 48 + "\n\nLoad the\n\n{7}" + "-" * 48 + "\n\nroof evenly.\n\nTie it down.",
        "Load the\n\n--- end of page=6 ---\n\n"
        "roof evenly.\n\nTie it down.\n\n--- end of page=7 ---",
    ],
)
def test_a_page_mark_gives_the_page_and_cuts_nothing(write, text):
    (section,) = read_manual([write("a.md", text)]).sections
    assert section.headings == ()
    assert [(b.text, b.page) for b in section.blocks] == [
        ("Load the roof evenly.", 7),
        ("Tie it down.", 8),
    ]


def test_a_page_of_the_products_display_stays_a_heading(write, outline):
    text = "# Display\n\n" + "It has pages.\n\n" * 6 + "## Page 1\n\nIt shows the range."
    assert outline(write("a.md", text))[-1] == (("Display", "Page 1"), ["It shows the range."])


def test_broken_words_and_lines_cut_by_icons_are_joined(write, texts):
    lines = [
        "The bars take approxi‐",
        "mately 75 kg on a four-",
        "door car.",
        "Press the",
        "or the",
        "button.",
    ]
    assert texts(write("a.md", as_paragraphs(*BODY, *lines)))[3:] == [
        "The bars take approximately 75 kg on a four-door car.",
        "Press the button.",
    ]


def test_running_text_goes_and_gives_chapters_and_printed_numbers(write):
    names = ["keys", "doors", "seats", "belts", "lamps", "wipers"]
    pages = [
        f"{'BODY' if at < 3 else 'DRIVING'}\n\nClean the {name}.\nSwitch off first.\nDRAFT COPY\n"
        f"Dry the {name}.\n\n{at + 11}\n"
        for at, name in enumerate(names)
    ]
    body, driving = read_manual([write("a.txt", "\f".join(pages))]).sections
    assert (body.headings, driving.headings) == (("BODY",), ("DRIVING",))
    assert [(b.text, b.page, b.page_label) for b in driving.blocks[:3]] == [
        ("Clean the belts.", 4, "14"),
        ("Switch off first.", 4, "14"),
        ("Dry the belts.", 4, "14"),
    ]


def test_a_lone_warning_governs_its_paragraphs_and_no_steps(write, blocks):
    warning = [
        "A loose load can cause an accident.",
        "Never exceed the limit.",
        "Tie it well.",
        "Always stop if it shifts.",
    ]
    after = ["The bars are stored in the boot.", "They fold in half."]
    steps = ["Fitting the bars", "Open the caps.", "Insert the feet."]
    found = blocks(write("a.md", as_paragraphs(*BODY, "WARNING", *warning, *after, *steps)))
    assert found[3:] == [
        *(("warning", f"WARNING: {text}") for text in warning),
        *(("text", text) for text in (*after, *steps[1:])),
    ]


def test_the_width_of_its_box_shows_where_a_warning_ends(write, blocks):
    boxed = [line for paragraph in PARAGRAPHS[:2] for line in wrap(paragraph, 56)]
    lines = ["## Loads", "WARNING", *boxed, *wrap(PARAGRAPHS[2], 64)] * 12
    kinds = [kind for kind, _ in blocks(write("a.md", as_paragraphs(*lines)))]
    assert kinds == ["warning", "warning", "text"] * 12


def test_a_chapters_contents_nest_its_headings(write, outline):
    text = as_paragraphs(
        *("## Roof rack", "## Introduction", "This chapter has:", "⇒ Loading", "## ⇒ Care", *BODY),
        *("## Loading", "Lift it.", "## Care", "Wash it.", "## Towing", "Hitch up."),
    )
    assert outline(write("a.md", text)) == [
        (("Roof rack", "Introduction"), PARAGRAPHS),
        (("Roof rack", "Loading"), ["Lift it."]),
        (("Roof rack", "Care"), ["Wash it."]),
        (("Towing",), ["Hitch up."]),
    ]


@pytest.mark.parametrize(
    ("cells", "facts"),
    [
        ("Bars|2 kg|Box|14 kg", ["Bars: 2 kg.", "Box: 14 kg."]),
        ("Bars|Box|2 kg|14 kg", ["Bars: 2 kg.", "Box: 14 kg."]),
        (
            "Part|Mass|Bars|2 kg|Box|14 kg",
            ["For Bars, the mass is 2 kg.", "For Box, the mass is 14 kg."],
        ),
        ("Limits|lbs.|Roof box|165|kg|75", ["Limits Roof box: 165 lbs. (75 kg)."]),
        ("psi / kPa|Spare|60 / 420", ["Spare: 60 psi (420 kPa)."]),
    ],
)
def test_a_flattened_table_is_paired_up(write, texts, cells, facts):
    assert texts(write("a.md", as_paragraphs(*BODY, *cells.split("|"))))[3:] == facts


def test_values_that_cannot_be_paired_are_reported_and_make_no_fact(write):
    cells = ["Bars", "Box", "2 kg", "14 kg", "9 kg"]
    manual = read_manual([write("a.md", as_paragraphs("# Page 4", *BODY, *cells))])
    assert "fact" not in [block.kind for section in manual.sections for block in section.blocks]
    assert manual.problems[0].startswith("a.md, page 4: a table has lost its rows")


def test_a_guessed_table_takes_its_units_from_above_and_its_merged_names(write, texts):
    table = "| | R18 | 30 / 210 |\n|-|-|-|\n| Van | R20 | 32 / 220 |\n| Bus | R18 | 35 / 240 |"
    assert texts(write("a.md", as_paragraphs(*BODY, "psi / kPa", table)))[-3:] == [
        "Van, R18: 30 psi (210 kPa).",
        "Van, R20: 32 psi (220 kPa).",
        "Bus, R18: 35 psi (240 kPa).",
    ]


def test_a_converters_paragraphs_are_joined_around_pictures(write, blocks):
    text = (
        "## WARNING\n\nHot steam can cause\n\n<!-- image -->\n\nburns.\n\n"
        "Never open a hot cap.\n\nThe tank is on the left."
    )
    assert blocks(write("a.md", text)) == [
        ("warning", "WARNING: Hot steam can cause burns."),
        ("warning", "WARNING: Never open a hot cap."),
        ("text", "The tank is on the left."),
    ]
