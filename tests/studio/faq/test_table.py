from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from jumpseat.errors import JumpseatError
from jumpseat.studio.faq.table import read_pairs


def read(path, variant=None):
    return {pair.question: pair.answer for pair in read_pairs(path, variant)}


def save(tmp_path, *lines):
    (tmp_path / "a.csv").write_text("\n".join(lines))
    return tmp_path / "a.csv"


def test_a_workbook_reads_as_it_is_shown(caplog):
    shown = ["2.4 bar", "1 1/2 in", "3/4", "01:30", "800-555-0142", "$1,200.50"]
    assert [*read(Path(__file__).with_name("hidden-rows.xlsx")).values()] == shown
    assert "row 3: it is hidden" in caplog.text and "row 4: it is struck" in caplog.text


def test_struck_words_and_draft_sheets_are_left_out(tmp_path):
    book, struck = openpyxl.Workbook(), InlineFont(strike=True)
    book.active.append(["Question", "Answer"])
    book.active.append(["How tight?", CellRichText(TextBlock(struck, "150"), "120 Nm")])
    book.active.append(["Can I tow it?", CellRichText(TextBlock(struck, "Yes."))])
    drafts = book.create_sheet("Drafts")
    drafts.append(["Question", "Answer"])
    drafts.append(["Can I use E85?", "Yes."])
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == {"How tight?": "120 Nm"}


def test_only_approved_rows_ship(tmp_path):
    rows = ["question,answer,Status", "A?,One.,", "B?,Two.,DRAFT", "C?,,Not approved"]
    rows += ["D?,[Draft] Four.,", "E?,Draft from the vents is normal.,"]
    assert [*read(save(tmp_path, *rows))] == ["A?", "E?"]
    assert [*read(save(tmp_path, *rows, "F?,Six.,Approved"))] == ["F?"]


def test_a_variant_gets_its_own_rows_and_the_common_ones(tmp_path):
    rows = [
        "Oil?,4 litres.,",
        "Oil?,5 litres.,Diesel",
        "Plug?,Left.,Hybrid / EV",
        "Horn?,Press.,All",
    ]
    path = save(tmp_path, "question,answer,Variant", *rows)
    assert read(path, "diesel") == {"Oil?": "5 litres.", "Horn?": "Press."}
    assert read(path, "EV") == {"Oil?": "4 litres.", "Plug?": "Left.", "Horn?": "Press."}
    assert read(path, "none") == {"Oil?": "4 litres.", "Horn?": "Press."}
    for variant in (None, "Deisel"):
        with pytest.raises(JumpseatError, match="--variant: Diesel, EV, Hybrid, or none"):
            read(path, variant)


def test_all_errors_come_at_once(tmp_path):
    rows = ["A?,,", "B?,Far, very, far.,", "C?,One.,", "C?,Two.,", "D?,Four.,Maybe"]
    with pytest.raises(JumpseatError, match="has 5 problems") as raised:
        read(save(tmp_path, "question,answer,status", *rows, f"E?,{'So. ' * 600},"))
    assert all(f"line {number}" in str(raised.value) for number in range(2, 8))
