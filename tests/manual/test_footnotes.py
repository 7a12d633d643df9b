def test_a_numbered_note_does_not_interrupt_a_sentence_over_pages(sheet, texts):
    pdf = sheet()
    pdf.lines(50, 100, "Carry 75 kg")
    pdf.lines(102.5, 104, "1)", size=6)
    pdf.lines(50, 88, "on the roof, and tie it down with the")
    pdf.lines(50, 50, "1) Less with a sunroof.", size=7)
    pdf.showPage()
    pdf.lines(50, 700, "straps.")
    assert texts(pdf.done()) == [
        "Carry 75 kg (Less with a sunroof) on the roof, and tie it down with the straps."
    ]


def test_a_long_note_follows_the_sentence_with_its_mark(write, texts):
    note = "Halve this weight on any road that climbs more than one metre in eight."
    path = write("a.md", f"Tow up to 900 kg.[^hill] Use 2 m² of net.\n\n[^hill]: {note}")
    assert texts(path) == [f"Tow up to 900 kg. {note} Use 2 m² of net."]


def test_a_star_without_a_note_stays(write, texts):
    assert texts(write("a.txt", "Dial *123# for help. 2*3 is six.")) == [
        "Dial *123# for help. 2*3 is six."
    ]
