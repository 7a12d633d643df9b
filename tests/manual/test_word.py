import docx


def test_word_headings_lists_and_merged_cells(tmp_path, outline):
    document = docx.Document()
    document.add_heading("Wheels", 1)
    document.add_paragraph("Park.", style="List Number")
    document.add_paragraph("Warning: Use chocks.")
    document.add_paragraph("Lift.", style="List Number")
    document.add_paragraph("Gloves help.", style="List Bullet")
    document.add_heading("Pressures", 2)
    table = document.add_table(3, 3)
    rows = [("Tyre", "Position", "Pressure"), ("R15", "Front", "2.1 bar"), ("", "Rear", "2.5 bar")]
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            table.cell(y, x).paragraphs[0].add_run(text).bold = y == 0
    table.cell(1, 0).merge(table.cell(2, 0))
    document.save(tmp_path / "a.docx")
    assert outline(tmp_path / "a.docx") == [
        (("Wheels",), ["1. Park.", "Warning: Use chocks.", "2. Lift.", "Gloves help."]),
        (
            ("Wheels", "Pressures"),
            ["Tyre R15, Front: Pressure 2.1 bar.", "Tyre R15, Rear: Pressure 2.5 bar."],
        ),
    ]
