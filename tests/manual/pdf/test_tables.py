import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from jumpseat.manual import read_manual

GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")
BOLD_HEADER = ("FONT", (0, 0), (-1, 0), "Helvetica-Bold")
RULINGS = {
    "grid": [GRID],
    "open sides": [("INNERGRID", (0, 0), (-1, -1), 0.5, "black")],
    "rules below rows": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "rule below header": [("LINEBELOW", (0, 0), (-1, 0), 0.5, "black")],
    "stripes": [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["lightgrey", "white"])],
    "none": [],
}


@pytest.fixture
def typeset(tmp_path):
    def typeset(*story):
        path = tmp_path / "a.pdf"
        parts = [Paragraph(part) if isinstance(part, str) else part for part in story]
        SimpleDocTemplate(str(path), pagesize=(600, 400)).build(parts)
        return path

    return typeset


@pytest.mark.parametrize("align", ["LEFT", "CENTER", "RIGHT"])
@pytest.mark.parametrize("ruling", RULINGS)
def test_values_keep_their_headers_however_a_table_is_ruled(typeset, texts, ruling, align):
    rows = [
        ["Load", "Front", "Rear"],
        ["Empty", "2.1 bar", "2.0 bar"],
        ["Half", "", "2.3 bar"],
        ["Full", "2.4 bar", "2.8 bar"],
        ["Towing", "2.5 bar", "3.0 bar"],
    ]
    style = [BOLD_HEADER, ("ALIGN", (1, 0), (-1, -1), align), *RULINGS[ruling]]
    table = Table(rows, colWidths=100, style=style, spaceBefore=8, spaceAfter=8, hAlign="LEFT")
    assert texts(typeset("Inflate as follows.", table, "Check them monthly.")) == [
        "Inflate as follows.",
        "Load Empty: Front 2.1 bar, Rear 2.0 bar.",
        "Load Half: Rear 2.3 bar.",
        "Load Full: Front 2.4 bar, Rear 2.8 bar.",
        "Load Towing: Front 2.5 bar, Rear 3.0 bar.",
        "Check them monthly.",
    ]


@pytest.mark.parametrize("ruling", RULINGS)
def test_wrapped_cells_stay_in_their_rows(typeset, texts, ruling):
    rows = [
        ["Low oil", "Stop the engine at once and have the car towed to a workshop."],
        ["Door open", "Close every door and the tailgate firmly before you drive off."],
        ["Low fuel", "Fill up at the next station, as about forty miles are left."],
    ]
    cells = [[Paragraph(text, ParagraphStyle("cell")) for text in row] for row in rows]
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), *RULINGS[ruling]]
    path = typeset(Table(cells, colWidths=[80, 170], style=style))
    assert texts(path) == [f"{lamp}: {advice}" for lamp, advice in rows]


def test_merged_cells_apply_to_all_that_they_cover(typeset, texts):
    rows = [
        ["Tyre", "Version", "Pressure", ""],
        ["", "", "Front", "Rear"],
        ["R15", "Van", "2.1 bar", "2.5 bar"],
        ["", "Estate", "2.3 bar", ""],
    ]
    merged = [
        ((0, 0), (0, 1)),
        ((1, 0), (1, 1)),
        ((2, 0), (3, 0)),
        ((0, 2), (0, 3)),
        ((2, 3), (3, 3)),
    ]
    style = [GRID, BOLD_HEADER, *(("SPAN", *corners) for corners in merged)]
    assert texts(typeset(Table(rows, style=style))) == [
        "Tyre R15, Van: Front Pressure 2.1 bar, Rear Pressure 2.5 bar.",
        "Tyre R15, Estate: 2.3 bar.",
    ]


@pytest.mark.parametrize("repeated", [0, 1], ids=["header once", "header repeated"])
@pytest.mark.parametrize("ruling", ["grid", "rules below rows", "none"])
def test_a_table_keeps_its_headers_over_page_breaks(typeset, ruling, repeated):
    rows = [["Fuse", "Rating"], *([f"F{n}", f"{n + 4} A"] for n in range(1, 36))]
    table = Table(rows, colWidths=90, style=[BOLD_HEADER, *RULINGS[ruling]], repeatRows=repeated)
    (section,) = read_manual([typeset(table)]).sections
    assert [b.text for b in section.blocks] == [
        f"Fuse F{n}: Rating {n + 4} A." for n in range(1, 36)
    ]
    assert (section.blocks[0].page, section.blocks[-1].page) == (1, 3)


def test_stacked_lines_in_cells_are_paired(typeset, texts):
    rows = [["Item", "Position", "Value"], ["Knee room", "Front\nRear", "762 mm\n508 mm"]]
    assert texts(typeset(Table(rows, colWidths=90, style=[GRID, BOLD_HEADER]))) == [
        "Knee room, Front: 762 mm.",
        "Knee room, Rear: 508 mm.",
    ]


@pytest.mark.parametrize("prose_first", [True, False])
def test_an_unruled_table_beside_a_column_of_prose(sheet, texts, prose_first):
    pdf = sheet()
    prose = "Check the pressures when the tyres\nare cold and again before you set off\n"
    prose += "on any long journey, and do not forget\nthe spare wheel."
    rows = [("Front", "2.1 bar"), ("Rear", "2.5 bar"), ("Spare", "4.2 bar")]
    x = 300 if prose_first else 50
    if prose_first:
        pdf.lines(50, 600, prose)
    for row, (name, value) in enumerate(rows):
        pdf.lines(x, 600 - 12 * row, name)
        pdf.lines(x + 100, 600 - 12 * row, value)
    if not prose_first:
        pdf.lines(300, 600, prose)
    facts = [f"{name}: {value}." for name, value in rows]
    paragraph = [prose.replace("\n", " ")]
    assert texts(pdf.done()) == (paragraph + facts if prose_first else facts + paragraph)


@pytest.mark.parametrize("ruling", ["grid", "rules below rows", "none"])
def test_each_fault_keeps_its_remedy_when_both_wrap(typeset, texts, ruling):
    rows = [
        [
            "The engine turns over but will not start when cold.",
            "Check that there is fuel in the tank.",
        ],
        [
            "The steering wheel shakes at speed on a smooth road.",
            "Have the wheels balanced by a workshop.",
        ],
        ["The car pulls to one side whenever you brake.", "Check the pressures of all four tyres."],
    ]
    cells = [[Paragraph(text) for text in row] for row in rows]
    style = [("VALIGN", (0, 0), (-1, -1), "TOP"), *RULINGS[ruling]]
    assert texts(typeset(Table(cells, colWidths=150, style=style))) == [" ".join(r) for r in rows]
