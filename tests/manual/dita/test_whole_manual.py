"""DITA and DOCM files, from a folder to tagged sections."""

from support.word import name_colour, paragraph, write_docx

from jumpseat.manual import read_manual

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="20" fill="blue"/></svg>'


def test_a_folder_with_a_map_and_other_files(tmp_path, write, topic):
    write("z.ditamap", '<map><topicref href="t/b.xml"><topicref href="t/a.dita"/></topicref></map>')
    step = '<ol><li>Add <ph product="diesel">5</ph><ph product="petrol">4</ph> litres.</li></ol>'
    write("t/b.xml", topic(f'{step}<fig><image href="can.svg"/></fig>', "Oil"))
    write("t/a.dita", topic('<note type="warning" product="diesel">It is hot.</note>', "Diesel"))
    write("t/can.svg", SVG)
    write("other.xml", "<layers/>")
    write_docx(tmp_path / "a.docm", paragraph("Park."))
    manual = read_manual([tmp_path])
    assert [
        (section.file, *section.headings, block.text, *(tag.name for tag in block.tags))
        for section in manual.sections
        for block in section.blocks
    ] == [
        ("a.docm", "Park."),
        ("t/b.xml", "Oil", "1. Add 5 litres.", "diesel"),
        ("t/b.xml", "Oil", "1. Add 4 litres.", "petrol"),
        ("t/a.dita", "Oil", "Diesel", "Warning: It is hot.", "diesel"),
    ]
    assert name_colour(manual.sections[1].blocks[-1].pictures[0]) == "blue"
    assert [problem.split()[0] for problem in manual.problems] == ["other.xml"]
    assert read_manual([tmp_path / "z.ditamap"]).sections == manual.sections[1:]
