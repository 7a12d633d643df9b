import pytest

from jumpseat.errors import JumpseatError
from jumpseat.manual import read_manual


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


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Use <strike>150</strike>120 <del>lb </del>Nm.", "Use 120 Nm."),
        ('Use <u style="text-decoration: red line-through">150</u>120 Nm.', "Use 120 Nm."),
        ("Keep 1<sup>1</sup>&frasl;<sub>2</sub> in.", "Keep 1½ in."),
        ("Keep 1<sup>5</sup>/<sub>16</sub> in.", "Keep 1 5/16 in."),
        ("Under 10<sup>-3</sup> m<sup>3</sup> of CO<sub>2</sub>.", "Under 10⁻³ m³ of CO₂."),
        ('It is 6 m<span style="vertical-align:super">2</span>.', "It is 6 m²."),
        ("Add <math><mn>4</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math> qt.", "Add 4¾ qt."),
        (
            'Above <font face="Symbol">\uf02d</font>20 <font face="Symbol">m</font>m.',
            "Above −20 µm.",
        ),
        ("It is as low as – 25 °C, for 40 - 60 min.", "It is as low as −25 °C, for 40 - 60 min."),
        ('<img src="w.png" alt="Warning"> It is hot.', "Warning: It is hot."),
        ('<span style="display:flex"><b>H11</b><b>55 W</b></span> fits.', "H11 55 W fits."),
    ],
)
def test_inline_markup_reads_as_it_looks(write, texts, markup, text):
    assert texts(write("a.html", f"<p>{markup}")) == [text]


def test_a_linked_footnote_is_no_power_and_no_step(write, texts):
    page = '<p>Carry 75<sup><a href="#n">2</a></sup> kg.<ol><li id="n">With bars.</ol>'
    assert texts(write("a.html", page)) == ["Carry 75 (With bars) kg."]


@pytest.mark.parametrize(
    "tabs",
    [
        '<ul><li role="tab">Petrol<li role="tab">Diesel</ul>'
        '<div role="tabpanel">Add 4 L.</div><div role="tabpanel" hidden>Add 5 L.</div>',
        '<nav><a data-toggle="tab" href="#d">Diesel</a>'
        '<a data-toggle="tab" href="#p">Petrol</a></nav>'
        '<div id="p">Add 4 L.</div><div id="d" style="display:none">Add 5 L.</div>',
        '<div class="tabbed-set"><div class="tabbed-labels"><label>Petrol</label><label>Diesel'
        '</label></div><div class="tabbed-content"><div class="tabbed-block">Add 4 L.</div>'
        '<div class="tabbed-block">Add 5 L.</div></div></div>',
        "<details><summary>Petrol</summary>Add 4 L.</details>"
        "<details><summary>Diesel</summary>Add 5 L.</details>",
        '<button aria-expanded="true">Petrol</button><div>Add 4 L.</div>'
        '<button aria-expanded="false">Diesel</button><div hidden>Add 5 L.</div>',
    ],
)
def test_each_tab_is_read_under_its_label_and_what_follows_is_not(write, outline, tabs):
    assert outline(write("a.html", f"<h1>Oil</h1>{tabs}<p>Check it.")) == [
        (("Oil", "Petrol"), ["Add 4 L."]),
        (("Oil", "Diesel"), ["Add 5 L."]),
        (("Oil",), ["Check it."]),
    ]


def test_a_tab_whose_text_was_not_saved_is_reported(write):
    page = "<b role=tab>Petrol</b><b role=tab>Diesel</b><p role=tabpanel>Add 4 L."
    manual = read_manual([write("a.html", page)])
    assert [section.headings for section in manual.sections] == [("Petrol",)]
    assert '"Diesel"' in manual.problems[0]


def test_a_toggle_shows_only_its_own_panel(write, texts):
    page = (
        '<button aria-expanded="false" aria-controls="gone">Menu</button><p>Park.<p hidden>Draft.'
    )
    assert texts(write("a.html", page))[-1] == "Park."


def test_the_rows_of_an_inner_table_stay_with_their_row_and_column(write, texts):
    inner = "<table><tr><td>Manual<td>7 L<tr><td>Automatic<td>8 L</table>"
    page = f"<table><tr><th>Item<th>Petrol<th>Diesel<tr><td>Coolant<td>6 L<td>{inner}</table>"
    assert texts(write("a.html", page)) == [
        "Coolant, Petrol 6 L; Diesel: Manual: 7 L, Automatic: 8 L."
    ]


@pytest.mark.parametrize(
    "tick",
    [
        '<img src="y.png" alt="Yes">',
        '<img src="icons/tick-green.png">',
        '<i class="fa fa-check"></i>',
        '<svg aria-label="Included"></svg>',
        "<input type=checkbox checked>",
    ],
)
def test_a_tick_may_be_a_picture(write, texts, tick):
    rows = f"<tr><td>Horn<td>✓<td><tr><td>Fog lamp<td><td>{tick}"
    page = f"<table><tr><td>Feature<td>Base<td>Top{rows}</table>"
    assert texts(write("a.html", page)) == ["Horn: Base.", "Fog lamp: Top."]


def test_roles_make_a_table(write, texts):
    rows = [("columnheader", "Lamp", "Bulb"), ("cell", "Fog lamp H11", "55 W")]
    cells = "".join(
        f"<div role=row><span role={r}>{a}</span><span role={r}>{b}</span></div>"
        for r, a, b in rows
    )
    assert texts(write("a.html", f"<div role=table>{cells}</div>")) == ["Fog lamp H11: Bulb 55 W."]


def test_a_box_is_a_notice_only_by_its_whole_class(write, blocks):
    page = (
        '<div class="alert alert-danger"><h4>Frozen battery</h4><p class="note">It may burst.</div>'
        '<div class="warning-lights">They come on.</div>'
        '<div class="cookie-bar">We use cookies.</div><div id="cookies">Bake the cookies.</div>'
    )
    assert blocks(write("a.html", page)) == [
        ("warning", "Danger: Frozen battery. It may burst."),
        ("text", "They come on."),
        ("text", "Bake the cookies."),
    ]


def test_an_empty_element_of_xhtml_swallows_nothing(write, texts):
    assert texts(write("a.xhtml", '<p>Park.</p><script src="a.js"/><p>Lift.</p>')) == [
        "Park.",
        "Lift.",
    ]


def test_a_missing_style_sheet_is_reported(write):
    (problem,) = read_manual([write("a.html", "<link rel=stylesheet href=s.css><p>Park.")]).problems
    assert problem == "a.html: the style sheet s.css is missing, so hidden text may be read."


def test_an_archive_without_a_page_is_refused(write):
    with pytest.raises(JumpseatError, match="holds no web page"):
        read_manual([write("a.mht", "plain words")])
