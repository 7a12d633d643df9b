def test_the_topic_of_a_notice_joins_its_paragraph(write, blocks):
    path = write("a.md", "WARNING: Hot parts\n\nKeep clear of the exhaust.\n\nClose the lid.")
    assert blocks(path) == [
        ("warning", "WARNING: Hot parts. Keep clear of the exhaust."),
        ("text", "Close the lid."),
    ]
