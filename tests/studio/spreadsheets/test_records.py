import datetime

import openpyxl
import pytest

from jumpseat.errors import JumpseatError
from jumpseat.studio.spreadsheets.records import (
    ANSWER,
    QUESTION,
    ColumnSpec,
    deduplicate,
    raise_problems,
    read_records,
)

CLEAN = [("How far?", '2,5 km; press "Go"'), ("Wie öffne ich?", "Ziehen.")]
QUOTED = '"2,5 km; press ""Go"""'
OBJECTS = (
    '{"Question": "How far?", "answer": "2,5 km; press \\"Go\\"", "id": 1}',
    '{"prompt": "Wie \\u00f6ffne ich?", "Response": "Ziehen."}',
)


def read(path):
    problems = []
    rows = deduplicate(read_records(path, [QUESTION, ANSWER]), "question", "answer", problems)
    raise_problems(path, problems, rows)
    return [(row.cells["question"], row.cells["answer"]) for row in rows]


def saved(tmp_path, content):
    path = tmp_path / "answers.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        f"question,answer\nHow far?,{QUOTED}\nWie öffne ich?,Ziehen.",
        f"\ufeffQUESTIONS;Approved_Answer\r\nHow far?;{QUOTED}\r\nWie öffne ich?;Ziehen.\r\n",
        'Frage\tAntwort (DE)\nHow far?\t2,5 km; press "Go"\nWie öffne ich?\tZiehen.\n',
        f'sep=|\n"Our" FAQ\n\nid|A|Q\n1|{QUOTED}|How far?\n||\n2|Ziehen.|Wie öffne ich?|\n',
        f'q, a\nHow far? , {QUOTED} \nDoors\nq, a\n"Wie öffne\nich?", Ziehen.\nhow far,{QUOTED}\n',
        "\n\n".join(OBJECTS),
        f"[\n  {OBJECTS[0]},\n  {OBJECTS[1]}\n]\n",
    ],
    ids=["plain", "excel", "tabs", "title", "typed", "json lines", "json array"],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    assert read(saved(tmp_path, text)) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        ("How far?,Far.\n", 'names "question" and "answer"'),
        ("question,answer\n\n", "no rows"),
        ("question,answer\nHow far?,\n", "line 2 has no answer"),
        ("question,answer\n,Far.\n", "line 2 has no question"),
        ("question,answer\nHow far?,Far, very far.\n", "line 2 has more cells"),
        ('question,answer\nHow far?,"Far\nWhy?,So.\n', "line 2 has a quote"),
        ("question,answer\nHow far?,Far.\nhow far,Near.\n", "line 3 gives another answer.*line 2"),
        ("question,Answer (en),Answer (de)\nA?,B,C\n", 'several columns for "answer"'),
        ('{"question": "A?", "answer": "B"}\n{"question": "C', "line 2 is not a whole JSON"),
        ('{"question": "A?", "answer": "\\ud800"}', "line 1 is not a whole JSON"),
        ('{"title": "A?"}', 'line 1 has no field "question"'),
        ("question,answer\nÖl?,Ja\n".encode("cp1252"), "not UTF-8 at line 2"),
        (b"PK\x03\x04 cut short", "not a readable workbook"),
        (b"\xd0\xcf\x11\xe0", "Save it as plain XLSX"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, content, message):
    with pytest.raises(JumpseatError, match=message):
        read(saved(tmp_path, content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(JumpseatError, match=r"Cannot read .*nothing\.csv"):
        read(tmp_path / "nothing.csv")


def test_optional_columns_and_json_values_arrive_as_text(tmp_path):
    path = saved(tmp_path, '{"q": "A?", "facts": [["2 l"]], "a": 2.50}\n{"q": "B?", "a": 0}')
    rows = read_records(path, [QUESTION, ANSWER, ColumnSpec("facts", required=False)])
    assert [list(row.cells.values()) for row in rows] == [
        ["A?", "2.50", '[["2 l"]]'],
        ["B?", "0", ""],
    ]


def test_every_visible_sheet_with_a_header_is_read(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.append(["How to fill this in"])
    for name, row in zip(["One", "Two", "Old"], [*CLEAN, ("Gone?", "Yes.")], strict=True):
        sheet = book.create_sheet(name)
        for cells in (["Our answers"], [], [None, "Question", "Answer"], [], [None, *row]):
            sheet.append(cells)
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == CLEAN
    assert 'Skipped the sheet "Sheet"' in caplog.text


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (42.0, "General", "42"),
        (0.1 + 0.2, "General", "0.3"),
        (0.8, "0%", "80%"),
        (2.5, '0.00" bar"', "2.50 bar"),
        (1500, "#,##0\\ \\k\\g", "1,500 kg"),
        (49.5, "[$€-407]0.00", "€49.50"),
        (800555, "0000000", "0800555"),
        (8005550142, "00000\\ 000000", "08005 550142"),
        (8005550142, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "(800) 555-0142"),
        (5550142, "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####", "555-0142"),
        (2.3125, "#\\ ??/??", "2 5/16"),
        (0.5, "# ?/8", "4/8"),
        (3, "# ?/?", "3"),
        (datetime.timedelta(hours=26.5), "[h]:mm", "26:30"),
        (datetime.date(2026, 3, 1), "dd/mm/yy", "2026-03-01"),
    ],
)
def test_a_cell_reads_as_the_spreadsheet_shows_it(tmp_path, value, number_format, shown):
    book = openpyxl.Workbook()
    book.active.append(["Question", "Answer"])
    book.active.append(["How much?", value])
    book.active["B2"].number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == [("How much?", shown)]
