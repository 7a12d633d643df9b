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


def test_a_list_of_links_is_a_menu_unless_a_sentence_introduces_it(write, texts):
    links = "".join(f"- [{name}]({name}.md)\n" for name in ("Keys", "Doors", "Seats"))
    assert texts(write("a.md", f"{links}\nThese lock:\n\n{links}")) == [
        "These lock:",
        "Keys",
        "Doors",
        "Seats",
    ]
