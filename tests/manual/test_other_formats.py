import docx


def test_html_keeps_content_and_drops_the_site_around_it(write, outline):
    path = write(
        "a.html",
        """<title>Site</title><style>p {}</style><nav><a href="/">Home</a></nav>
        <h1>Wheels</h1><script>track()</script><p hidden>Cookies
        <p>Tighten to
        110 Nm<sup>2</sup>.<ol start=3><li><p>Lower the car.<li>Stow the jack.</ol>
        <div class="admonition warning"><p>Never lie under it.<p>It may fall.</div>
        <table><tr><td>Wheels<td><a href="#p3">3</a></table><footer>Imprint</footer>""",
    )
    assert outline(path) == [
        (
            ("Wheels",),
            [
                "Tighten to 110 Nm².",
                "3. Lower the car.",
                "4. Stow the jack.",
                "Warning: Never lie under it.",
                "Warning: It may fall.",
            ],
        )
    ]


def test_a_table_that_lays_out_a_page_is_read_as_prose(write, outline):
    path = write("a.htm", "<table><tr><td><h1>Doors</h1><font><p>Pull.<p>Push.</font></table>")
    assert outline(path) == [(("Doors",), ["Pull.", "Push."])]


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


def test_a_list_of_links_is_a_menu_unless_a_sentence_introduces_it(write, texts):
    links = "".join(f"- [{name}]({name}.md)\n" for name in ("Keys", "Doors", "Seats"))
    assert texts(write("a.md", f"{links}\nThese lock:\n\n{links}")) == [
        "These lock:",
        "Keys",
        "Doors",
        "Seats",
    ]
