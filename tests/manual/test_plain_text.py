def test_plain_text_is_unwrapped_under_its_titles(write, outline):
    path = write(
        "a.txt",
        "WHEELS\n\nChanging a wheel\nStop on firm and level ground, well away from the\n"
        "M4 or any other road.\n1. Park.\n2. Lift.\n\nItem\tFront\tRear\nLaden\t\t2.6 bar\n",
    )
    assert outline(path) == [
        (
            ("WHEELS", "Changing a wheel"),
            [
                "Stop on firm and level ground, well away from the M4 or any other road.",
                "1. Park.",
                "2. Lift.",
                "Laden: Rear 2.6 bar.",
            ],
        )
    ]


def test_chinese_lines_join_without_a_space(write, blocks):
    first = "请把车辆停在平坦坚实的地面上，然后拉紧手刹并且打"
    path = write("a.txt", f"换轮胎\n{first}\n开警示灯。\n警告：不要钻到车下。\n")
    assert blocks(path) == [("text", f"{first}开警示灯。"), ("warning", "警告: 不要钻到车下。")]


def test_narrow_chinese_lines_run_on_under_their_running_footer(write, outline):
    page = "轮胎压力过低时这个指示灯会亮起并且发出\n提示音。\n请停车。\n请检查。\n{}\n\n"
    text = "".join(page.format(name) for name in ["轮胎"] * 3 + ["车灯"] * 3)
    found = outline(write("a.txt", text))
    assert [headings for headings, _ in found] == [("轮胎",), ("车灯",)]
    assert found[0][1][0].startswith("轮胎压力过低时这个指示灯会亮起并且发出提示音。")


def test_text_of_printed_pages_loses_contents_headers_and_numbers(write, texts):
    bodies = ["Keys....2\nDoors....2\nSeats....3", "Turn the key and", "then wait.", "Drive off."]
    text = "\f".join(f"Owner's guide\n{body}\n{n}\n" for n, body in enumerate(bodies, 1))
    assert texts(write("a.txt", text)) == ["Turn the key and then wait.", "Drive off."]
