import pytest
from support.word import draw_png


def rows(*lines, row="row", cell="entry"):
    def make(text):
        return text if text.startswith(f"<{cell}") else f"<{cell}>{text}</{cell}>"

    return "".join(f"<{row}>{''.join(map(make, line.split('|')))}</{row}>" for line in lines)


def cals(head, body, title=""):
    columns = "".join(f'<colspec colname="{name}"/>' for name in "abc")
    group = f'<tgroup cols="3">{columns}<thead>{rows(head)}</thead><tbody>{body}</tbody></tgroup>'
    return f"<table>{title}{group}</table>"


def test_spans_and_skipped_columns_keep_each_value_under_its_header(read_body):
    body = rows(
        'Light|<entry namest="b" nameend="c">2.2 bar</entry>',
        'Half|<entry morerows="1">2.4 bar</entry>|2.6 bar',
        "Full|3.0 bar",
        'Towing|<entry colname="c">3.2 bar</entry>',
    )
    assert read_body(cals("Load|Front|Rear", body, "<title>Pressures</title>")).texts == [
        "Table: Pressures",
        "Load Light: 2.2 bar.",
        "Load Half: Front 2.4 bar, Rear 2.6 bar.",
        "Load Full: Front 2.4 bar, Rear 3.0 bar.",
        "Load Towing: Rear 3.2 bar.",
    ]


def test_a_simple_table_keeps_the_symbols_of_its_rows(read_body):
    head = rows("Symbol|Lamp|Action", row="sthead", cell="stentry")
    body = rows('<image href="oil.png"/>|Oil|Stop.', "|Beam|Dip it.", row="strow", cell="stentry")
    reading = read_body(f"<simpletable>{head}{body}</simpletable>", oil_png=draw_png())
    assert [("Oil" in text, "Stop" in text) for text in reading.texts] == [(1, 1), (0, 0)]
    assert [len(block.pictures) for block in reading.blocks] == [1, 0]


def test_a_property_without_a_value_keeps_its_description_in_its_column(read_body):
    reading = read_body(
        "<properties><prophead><proptypehd>Part</proptypehd><propvaluehd>Size</propvaluehd>"
        "<propdeschd>Place</propdeschd></prophead>"
        "<property><proptype>Jack</proptype><propdesc>Boot</propdesc></property></properties>"
    )
    assert reading.texts == ["Jack, Place: Boot."]


@pytest.mark.parametrize(
    "body",
    [
        rows("Full|2.4 bar|3.0 bar").replace("<row", '<row product="van"')
        + rows("Full|2.4 bar|2.8 bar").replace("<row", '<row product="car"'),
        rows('Full|2.4 bar|<ph product="van">3.0</ph><ph product="car">2.8</ph> bar'),
        rows(
            'Full|2.4 bar|<entry product="van">3.0 bar</entry>|<entry product="car">2.8 bar</entry>'
        ),
    ],
    ids=["rows", "phrases", "entries"],
)
def test_a_row_with_conditions_gives_a_fact_for_each_variant(read_body, body):
    texts = read_body(cals("Load|Front|Rear", rows("Light|2.2 bar|2.0 bar") + body)).texts
    assert texts == [
        "Load Light: Front 2.2 bar, Rear 2.0 bar.",
        "Load Full: Front 2.4 bar, Rear 3.0 bar. {van}",
        "Load Full: Front 2.4 bar, Rear 2.8 bar. {car}",
    ]


def test_a_column_with_a_condition_tags_its_values(read_body):
    head = 'Item|<entry product="van">Van</entry>|<entry product="car">Car</entry>'
    assert read_body(cals(head, rows("Tank|80 l|50 l"))).texts == [
        "Tank: Van 80 l. {van}",
        "Tank: Car 50 l. {car}",
    ]
