import pytest
from support.word import (
    BOLD,
    HIDDEN,
    STEPS,
    cell,
    entry,
    header,
    paragraph,
    row,
    run,
    table,
)

HEAD = header("Load", "Front", "Rear")
FULL = row("Full", "2.4 bar", "3.0 bar")
FACT = "Load Full: Front 2.4 bar, Rear 3.0 bar."


@pytest.mark.parametrize(
    "rows",
    [
        f"<w:customXml>{FULL}</w:customXml>",
        row("Full", f"<w:customXml>{cell('2.4 bar')}</w:customXml>", "3.0 bar"),
        row("Old", "1 bar", "2 bar", look="<w:del/>") + FULL,
        row("Old", "1 bar", "2 bar", look="<w:hidden/>") + FULL,
        row(*(paragraph(run(text, HIDDEN)) for text in ("Old", "1 bar", "2 bar"))) + FULL,
        row("Full", table(row("2.4 bar")) + paragraph(), "3.0 bar"),
    ],
)
def test_wrapped_rows_are_read_and_unseen_ones_are_not(docx, texts, rows):
    assert texts(docx(table(HEAD, rows))) == [FACT]


def test_an_unfilled_content_control_keeps_its_column(docx, texts):
    content = f"<w:sdtContent>{cell('Click here')}</w:sdtContent>"
    prompt = f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr>{content}</w:sdt>"
    assert texts(docx(table(HEAD, row("Full", prompt, "3.0 bar")))) == ["Load Full: Rear 3.0 bar."]


def test_merged_cells_apply_to_all_that_they_cover(docx, texts):
    path = docx(
        table(
            header("Tyre", "Position", "Pressure"),
            row(cell("R15", '<w:vMerge w:val="restart"/>'), "Front", "2.1 bar"),
            row(cell("Unseen", "<w:vMerge/>"), "Rear", "2.5 bar"),
        ),
        table(
            HEAD,
            row("Light", cell("2.2 bar", '<w:gridSpan w:val="2"/>')),
            row("Half", cell("2.3 bar", '<w:hMerge w:val="restart"/>'), cell("", "<w:hMerge/>")),
        ),
        table(row("Front", "Rear", look='<w:gridBefore w:val="1"/><w:tblHeader/>'), FULL),
    )
    assert texts(path) == [
        "Tyre R15, Front: Pressure 2.1 bar.",
        "Tyre R15, Rear: Pressure 2.5 bar.",
        "Load Light: 2.2 bar.",
        "Load Half: 2.3 bar.",
        "Full: Front 2.4 bar, Rear 3.0 bar.",
    ]


def test_a_tables_style_marks_its_header(docx, texts):
    styles = (
        '<w:style w:type="table" w:styleId="Grid"><w:tblStylePr w:type="firstRow">'
        f"<w:rPr>{BOLD}</w:rPr></w:tblStylePr></w:style>"
    )
    look = '<w:tblStyle w:val="Grid"/><w:tblLook w:val="04A0"/>'
    grid = table(row("Wheel", "16 in", "18 in"), row("Chains", "Allowed", "Banned"), look=look)
    assert texts(docx(grid, styles=styles)) == ["Wheel Chains, 16 in: Allowed; 18 in: Banned."]


def test_a_cell_that_holds_only_its_automatic_number_numbers_its_step(docx, blocks):
    grid = table(header("Step", "Action"), row(entry(), "Park."), row(entry(), "Lift."))
    assert blocks(docx(grid, numbering=STEPS)) == [("step", "1. Park."), ("step", "2. Lift.")]


@pytest.mark.parametrize(("no", "yes"), ["☐☒", "☒☑"])
def test_check_boxes_read_as_ticks_and_crosses(docx, texts, no, yes):
    def read(*marks):
        return texts(docx(table(header("Feature", "Base", "Plus"), row("Sunroof", *marks))))

    assert read(no, yes) == read("✗", "✓") != read("✓", "✗")


def test_a_table_inside_a_frame_of_empty_cells_is_read_as_it_is(docx, texts):
    assert texts(docx(table(row(table(HEAD, FULL), ""), row("", "")))) == [FACT]


def test_columns_typed_with_tabs_are_a_table(docx, texts):
    assert texts(docx(paragraph("Load\tFront\t\tRear"), paragraph("Full\t2.4 bar\t3.0 bar"))) == [
        FACT
    ]
