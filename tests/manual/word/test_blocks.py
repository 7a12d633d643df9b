import pytest
from support.word import (
    BOLD,
    STEPS,
    abstract_list,
    cell,
    entry,
    level,
    list_instance,
    paragraph,
    row,
    run,
    style,
    table,
    text_box,
)

BORDER = '<w:pBdr><w:left w:val="single" w:color="FF0000"/></w:pBdr>'
HOT, WAIT, AFTER = "The pipe is hot.", "Wait an hour.", "Check the level monthly."


def test_headings_come_from_styles_outline_levels_and_bold_lines(docx, outline):
    def bold(text, size):
        return paragraph(run(text, f'{BOLD}<w:sz w:val="{size}"/>'))

    path = docx(
        paragraph("Wheels", style="Chapter"),
        paragraph("Tyres", look='<w:outlineLvl w:val="1"/>'),
        bold("Winter", 28),
        bold("Chains", 24),
        paragraph("Fit them in front."),
        bold("Torque 120 Nm", 24),
        bold("Summer", 28),
        paragraph("Store them dry.", style="Body"),
        bold("Keep away from oil", 24),
        styles=style("Chapter", base="Heading1")
        + style("Body", base="Heading1", look='<w:outlineLvl w:val="9"/>'),
    )
    assert outline(path) == [
        (("Wheels", "Tyres", "Winter", "Chains"), ["Fit them in front.", "Torque 120 Nm"]),
        (("Wheels", "Tyres", "Summer"), ["Store them dry.", "Keep away from oil"]),
    ]


def test_substeps_restart_and_what_is_indented_belongs_to_its_step(docx, whole_blocks):
    path = docx(
        entry("Park."),
        entry("Brake.", level=1),
        entry("Switch off.", level=1),
        paragraph("The lamp goes out.", look='<w:ind w:left="720"/>'),
        entry("Lift."),
        entry("Pump.", level=1),
        paragraph(AFTER),
        numbering=STEPS,
    )
    assert [(block.depth, block.text) for block in whole_blocks(path)] == [
        (0, "1. Park."),
        (1, "1. Brake."),
        (1, "2. Switch off."),
        (1, "The lamp goes out."),
        (0, "2. Lift."),
        (1, "1. Pump."),
        (0, AFTER),
    ]


def test_a_list_may_come_from_a_base_style_or_a_list_style(docx, texts):
    def use(key):
        return f'<w:numPr><w:numId w:val="{key}"/></w:numPr>'

    path = docx(
        paragraph("Park.", style="Task"),
        paragraph("Rest.", style="Task", look=use(0)),
        entry("Lift.", list_id=2),
        styles=style("Step", look=use(1))
        + style("Task", base="Step")
        + style("Steps", kind="numbering", look=use(1)),
        numbering=abstract_list(1, level(0, "decimalZero", "Step %1:"))
        + abstract_list(2, '<w:numStyleLink w:val="Steps"/>')
        + list_instance(1, 1)
        + list_instance(2, 2),
    )
    assert texts(path) == ["1. Park.", "Rest.", "2. Lift."]


def test_a_level_that_never_restarts_counts_on(docx, texts):
    never = level(1, extra='<w:lvlRestart w:val="0"/>')
    path = docx(
        *(entry(f"Do {name}.", level=n % 2) for n, name in enumerate("abcd")),
        numbering=abstract_list(1, level(0), never) + list_instance(1, 1),
    )
    assert texts(path) == ["1. Do a.", "1. Do b.", "2. Do c.", "2. Do d."]


@pytest.mark.parametrize(
    "notice",
    [
        paragraph(text_box(paragraph("Warning"), paragraph(HOT), paragraph(WAIT))),
        table(row(paragraph("Warning", style="Heading2")), row(paragraph(HOT) + paragraph(WAIT))),
        table(row("Warning", paragraph(HOT) + paragraph(WAIT))),
        paragraph(HOT, style="WarningText") + paragraph(WAIT, style="Derived"),
        "".join(paragraph(text, look=BORDER) for text in (f"Warning: {HOT}", WAIT)),
        paragraph("Warning") + paragraph(HOT, look=BORDER) + paragraph(WAIT, look=BORDER),
        paragraph(f"Warning\t{HOT}\n{WAIT}"),
        paragraph("Warning") + entry(HOT, list_id=2) + entry(WAIT, list_id=2),
        entry(HOT) + entry(WAIT),
    ],
    ids=["box", "rows", "cells", "style", "border", "banner", "breaks", "bullets", "label"],
)
def test_a_warning_governs_its_paragraphs_and_no_others(docx, blocks, notice):
    path = docx(
        notice,
        paragraph(AFTER),
        styles=style("WarningText") + style("Derived", base="WarningText"),
        numbering=abstract_list(1, level(0, "none", "Warning:"))
        + abstract_list(2, level(0, "bullet", "o"))
        + list_instance(1, 1)
        + list_instance(2, 2),
    )
    assert blocks(path) == [
        ("warning", f"Warning: {HOT}"),
        ("warning", f"Warning: {WAIT}"),
        ("text", AFTER),
    ]


def test_a_short_warning_in_a_box_does_not_take_the_text_beside_it(docx, blocks):
    path = docx(paragraph(text_box(paragraph("Caution: Hot pipe")), AFTER))
    assert blocks(path) == [("warning", "Caution: Hot pipe."), ("text", AFTER)]


def test_a_box_neither_ends_its_section_nor_speaks_a_callout(docx, outline):
    box = text_box(paragraph("Did you know", style="Heading2"), paragraph("Oil ages."))
    path = docx(
        paragraph("Oil", style="Heading1"),
        paragraph("Pull the ", box, text_box(paragraph("2")), "dipstick."),
        paragraph(AFTER),
    )
    assert outline(path) == [(("Oil",), ["Pull the dipstick.", "Did you know", "Oil ages.", AFTER])]


def test_a_sentence_is_whole_across_a_line_break_or_a_stray_enter(docx, texts):
    path = docx(
        paragraph("Tighten the nuts to\n120 Nm.\nCheck them later."),
        paragraph("Front 2.2 bar\nRear 2.4 bar"),
        paragraph("When the lamp comes on while you are driving, do not"),
        paragraph("switch the engine off."),
    )
    assert texts(path) == [
        "Tighten the nuts to 120 Nm.",
        "Check them later.",
        "Front 2.2 bar",
        "Rear 2.4 bar",
        "When the lamp comes on while you are driving, do not switch the engine off.",
    ]


def test_a_table_that_lays_out_the_page_is_read_as_text(docx, outline):
    left = paragraph("Jack", style="Heading1") + entry("Park.") + entry("Lift.")
    right = paragraph("Oil", style="Heading1") + paragraph(AFTER)
    assert outline(docx(table(row(cell(left), cell(right))), numbering=STEPS)) == [
        (("Jack",), ["1. Park.", "2. Lift."]),
        (("Oil",), [AFTER]),
    ]
