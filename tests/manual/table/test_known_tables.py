"""Tables of random values, written in each format: every value must keep its row and column."""

import random

import docx
import pytest
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from jumpseat.manual import ApplicabilityTag, BlockKind, read_manual

PROSE = "These are the figures for the car."
QUANTITIES = {"Fuel tank capacity": "litres", "Overall length": "mm", "Kerb weight": "kg"}


def as_markdown(path, rows, after):
    lines = ["|".join(("", *row, "")) for row in (rows[0], ["-"] * len(rows[0]), *rows[1:])]
    path.write_text("\n".join((PROSE, "", *lines, "", after.replace("*", r"\*"))))


def as_html(path, rows, after):
    cells = ("".join(f"<t{'dh'[not y]}>{text}" for text in row) for y, row in enumerate(rows))
    path.write_text(f"<p>{PROSE}</p><table><tr>{'<tr>'.join(cells)}</table><p>{after}")


def as_word(path, rows, after):
    document = docx.Document()
    document.add_paragraph(PROSE)
    table = document.add_table(len(rows), len(rows[0]))
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).paragraphs[0].add_run(text).bold = not y
    document.add_paragraph(after)
    document.save(path)


def as_pdf(path, rows, after):
    style = [("GRID", (0, 0), (-1, -1), 0.5, "black"), ("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]
    table = Table(rows, colWidths=130, style=style, spaceBefore=8, spaceAfter=8)
    SimpleDocTemplate(str(path)).build([Paragraph(PROSE), table, Paragraph(after)])


WRITERS = {".md": as_markdown, ".html": as_html, ".docx": as_word, ".pdf": as_pdf}


@pytest.fixture(params=WRITERS)
def read(request, tmp_path):
    def read(rows, after=""):
        path = tmp_path / f"a{request.param}"
        WRITERS[request.param](path, rows, after)
        (section,) = read_manual([path]).sections
        return section.blocks[1:]

    return read


@pytest.mark.parametrize("seed", range(3))
def test_each_value_is_said_with_its_row_column_and_unit(read, seed):
    numbers = iter(random.Random(seed).sample(range(20, 5000), 6))
    truth = [(name, unit, next(numbers), next(numbers)) for name, unit in QUANTITIES.items()]
    rows = [[f"{name} ({unit})", str(petrol), str(diesel)] for name, unit, petrol, diesel in truth]
    assert [block.text for block in read([["Item", "Petrol", "Diesel"], *rows])] == [
        f"The {name.lower()} is {petrol} {unit} for Petrol and {diesel} {unit} for Diesel."
        for name, unit, petrol, diesel in truth
    ]


def test_quantities_in_columns_make_a_sentence_about_the_row(read):
    rows = [["No.", "Rating (A)", "Circuit"], ["1", "15", "Horn"], ["2", "7.5", "Radio"]]
    assert [block.text for block in read(rows)] == [
        "For No. 1, the rating is 15 A and the circuit is Horn.",
        "For No. 2, the rating is 7.5 A and the circuit is Radio.",
    ]


def test_a_footnote_stays_with_the_value_that_it_governs(read):
    rows = [["Item", "Front", "Rear"], ["Tyre pressure (bar)", "2.1", "2.4*"]]
    (fact,) = read(rows, "*3.0 bar when towing.")
    assert fact.text == (
        "The tyre pressure is 2.1 bar at the front and 2.4 bar (3.0 bar when towing) at the rear."
    )


def test_a_value_for_one_variant_alone_is_tagged(read):
    rows = [["Item", "Petrol", "Diesel"], ["Oil", "4 L", "5 L"], ["Urea", "-", "12 L"]]
    assert [(block.kind, block.tags) for block in read(rows)] == [
        (BlockKind.FACT, ()),
        (BlockKind.FACT, (ApplicabilityTag("Diesel", optional=False),)),
    ]
