import pytest

from jumpseat.manual import BlockKind, Picture
from jumpseat.manual.table import TableCell, table_to_blocks


@pytest.fixture
def spoken(write, texts):
    """The facts of a table given as rows of cells with bars between them; the first is a header."""

    def spoken(header, *rows):
        return texts(write("a.md", "\n".join(f"|{row}|" for row in (header, "-", *rows))))

    return spoken


def test_parallel_lines_become_a_fact_each(spoken):
    assert spoken(
        "Part|Dimension|Inches|Millimetres", "Knee Room|Front<br>Rear|30 in<br>20 in|762<br>508"
    ) == ["Knee Room, Front: 30 in (762 Millimetres).", "Knee Room, Rear: 20 in (508 Millimetres)."]


def test_lines_that_are_not_parallel_are_not_paired(spoken):
    assert spoken("Item|Value", "Oil<br>(with filter)|4 L petrol<br>5 L diesel") == [
        "Oil (with filter): 4 L petrol, 5 L diesel."
    ]


def test_key_letters_and_empty_headers_add_nothing(spoken):
    assert spoken("Key|Description|Specifications", "A|Length|4.1 m", "B|Width|1.7 m") == [
        "Length: 4.1 m.",
        "Width: 1.7 m.",
    ]


def test_letters_and_numbers_that_mean_something_are_kept(spoken):
    assert spoken("Gear|Ratio", "1|3.5", "R|3.2") == ["Gear 1: Ratio 3.5.", "Gear R: Ratio 3.2."]
    assert spoken("|", "P|Park", "R|Reverse") == ["P: Park.", "R: Reverse."]


def test_an_empty_cell_does_not_shift_its_neighbours(spoken):
    assert spoken("|Front|Rear", "Laden||2.6 bar", "Empty|2.2 bar|-") == [
        "Laden: Rear 2.6 bar.",
        "Empty: Front 2.2 bar.",
    ]


def test_a_unit_moves_from_its_header_or_column_to_the_number(spoken):
    assert spoken("Item|Width (mm)", "Boot|990") == ["Boot: Width 990 mm."]
    assert spoken("Item|Unit|Value", "Mass|kg|990") == ["Mass: 990 kg."]


def test_a_minus_sign_is_no_bullet(spoken):
    assert spoken("Item|Value", "Camber|- 1.5°") == ["Camber: −1.5°."]


def test_ticks_name_their_columns(spoken):
    assert spoken("Feature|Base|Plus|Top", "Sunroof||✓|✓") == ["Sunroof: Plus, Top."]


def test_a_schedule_of_codes_is_read_by_code(spoken):
    assert spoken("Item|10 km|20 km|30 km|40 km|50 km", "Belt|I|R|I|R|I") == [
        "Belt, I: 10 km, 30 km, 50 km; R: 20 km, 40 km."
    ]


def test_a_subheading_row_stays_with_the_rows_below(spoken):
    assert spoken("Item|Value", "**Engine**|", "Oil|4 L", "**Gearbox**|", "Oil|2 L") == [
        "Engine, Oil: 4 L.",
        "Gearbox, Oil: 2 L.",
    ]


def test_a_table_of_steps_is_read_as_steps(spoken):
    assert spoken("Step|Action", "1|Park.", "2|Lift.") == ["1. Park.", "2. Lift."]


def test_merged_cells_apply_to_all_that_they_cover(write, texts):
    path = write(
        "a.html",
        """<table><tr><th rowspan=2>Tyre<th rowspan=2>Version<th colspan=2>Pressure
        <tr><th>Front<th>Rear
        <tr><td rowspan=2>R15<td>Van<td>2.1 bar<td>2.5 bar
        <tr><td>Estate<td colspan=2>2.3 bar</table>""",
    )
    assert texts(path) == [
        "Tyre R15, Van: Front Pressure 2.1 bar, Rear Pressure 2.5 bar.",
        "Tyre R15, Estate: 2.3 bar.",
    ]


def test_an_unmarked_row_that_divides_a_header_is_a_header(write, texts):
    path = write(
        "a.html",
        """<table><tr><th>Item<th colspan=2>Compact
        <tr><td>Function<td>Cooling<td>Heating
        <tr><td>Output<td>2.5 kW<td>3.2 kW</table>""",
    )
    assert texts(path) == ["Output: Compact Cooling 2.5 kW, Compact Heating 3.2 kW."]


def test_a_long_cell_becomes_several_facts_that_each_name_the_row(spoken):
    advice = [f"Carry out check number {n} on the engine before you drive on." for n in range(12)]
    facts = spoken("Lamp|Colour|Meaning", f"Oil|Red|{' '.join(advice)}")
    assert len(facts) == 3
    assert all(f.startswith("Lamp Oil, Colour Red: ") and len(f.split()) <= 68 for f in facts)
    assert " ".join(fact.partition(": ")[2] for fact in facts) == " ".join(advice)


@pytest.mark.parametrize(
    ("row", "fact"),
    [
        ("Low oil pressure|3 flashes", "Low oil pressure: 3 flashes."),
        ("Correct tyre pressure|Even wear", "Correct tyre pressure: Even wear."),
        ("Check the valve clearance|2 years", "Check the valve clearance: 2 years."),
    ],
)
def test_a_row_that_states_no_quantity_is_not_made_a_sentence(write, texts, row, fact):
    assert texts(write("a.md", f"This is for the car.\n\n|Item|Value|\n|-|-|\n|{row}|"))[1] == fact


def test_only_english_manuals_get_english_sentences(write, texts):
    path = write("a.md", "Die Werte gelten für alle Modelle.\n\n|Item|Wert|\n|-|-|\n|Radius|5 m|")
    assert texts(path)[1] == "Radius: 5 m."


@pytest.mark.parametrize(
    "opening", ["<p>Table 3. Towing</p><table>", "<table><caption>Towing</caption>"]
)
def test_a_caption_opens_each_fact(write, texts, opening):
    rows = "<tr><td>Top speed<td>80 km/h<tr><td>Brakes<td>Required</table>"
    assert texts(write("a.html", f"<p>Heed the limits.</p>{opening}{rows}"))[1:] == [
        "Towing: the top speed is 80 km/h.",
        "Towing: Brakes: Required.",
    ]


def test_a_code_is_followed_by_its_legend(write, texts):
    path = write("a.md", "|Seat|Front|Rear|\n|-|-|-|\n|Baby|X|yes|\n\nX: Not suitable.")
    assert texts(path)[0] == "Seat Baby, Front: X; Rear: yes. X: Not suitable."


def test_each_fact_has_the_pictures_of_its_row():
    oil, brake, loose = (Picture(name.encode()) for name in ("oil", "brake", "loose"))
    table = [
        [TableCell((name,), strong=True) for name in ("Symbol", "Lamp", "Action")],
        [TableCell(pictures=(oil,)), TableCell(("Oil pressure",)), TableCell(("Stop at once.",))],
        [TableCell(), TableCell(("Brakes",), pictures=(brake,)), TableCell(("Call a workshop.",))],
        [TableCell(pictures=(loose,)), TableCell(), TableCell()],
    ]
    assert [(block.kind, block.pictures) for block in table_to_blocks(table)] == [
        (BlockKind.FACT, (oil,)),
        (BlockKind.FACT, (brake,)),
        (BlockKind.FIGURE, (loose,)),
    ]
