def test_the_topic_of_a_notice_joins_its_paragraph(write, blocks):
    path = write("a.md", "WARNING: Hot parts\n\nKeep clear of the exhaust.\n\nClose the lid.")
    assert blocks(path) == [
        ("warning", "WARNING: Hot parts. Keep clear of the exhaust."),
        ("text", "Close the lid."),
    ]


def test_the_contents_of_a_kit_are_no_table_of_contents(write, outline):
    path = write("a.md", "# Tool kit\n\n## Contents\n\n- Jack\n- Towing eye")
    assert outline(path) == [(("Tool kit", "Contents"), ["Jack", "Towing eye"])]
