"""Tagged PDFs, as Chromium and LibreOffice save them."""

import base64
import io
import subprocess

import pikepdf
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from support.programs import program

from jumpseat.manual import read_manual

pytestmark = pytest.mark.slow


def dot(colour, alt, size=14):
    Image.new("RGB", (size, size), colour).save(file := io.BytesIO(), "PNG")
    data = base64.b64encode(file.getvalue()).decode()
    return f'<img src="data:image/png;base64,{data}" alt="{alt}" width={size} height={size}>'


# The headings look like the text, and the tables have no rules, so only the tags tell.
PLAIN = 'style="font-size:12pt;font-weight:normal;font-family:DejaVu Sans"'
FUSES = "".join(f"<tr><td>F{n}<td>{n + 4} A" for n in range(1, 61))
PAGE = f"""<!doctype html><html lang=en><meta charset=utf-8><title>Skiff</title>
<body style="font-family:DejaVu Sans;font-size:12pt">
<h1 {PLAIN}>Wheels</h1>
<h2 {PLAIN}>Changing</h2>
<p>Keep 1<sup>1</sup>/<sub>2</sub> in of <b>slack</b>, and tighten to <s>150</s>120 Nm.</p>
<p>If the {dot("red", "oil can")} lamp is on, stop.</p>
<ol><li>Park the car.<ul><li>Level ground</li><li>Firm ground</li></ul></li>
<li><p>Lift the car.</p><p>The jack clicks.</p></li></ol>
<p>{dot("blue", "The jack under the sill", 150)}</p>
<h2 {PLAIN}>Pressures</h2>
<table width=500><tr><th rowspan=2>Load<th colspan=2>Pressure<tr><th>Front<th>Rear
<tr><td>Empty<td>2.1 bar<td>2.0 bar<tr><td>Towing<td><td>3.0 bar</table>
<h1 {PLAIN}>Lamps</h1>
<table width=500><tr><td><th>Base<th>Top
<tr><td>Fog lamp<td><td>{dot("green", "yes")}<tr><td>Side lamp<td>no<td>no</table>
<h1 {PLAIN}>Fuses</h1>
<table width=300><thead><tr><th>Fuse<th>Rating</thead>{FUSES}</table>
"""


@pytest.fixture(scope="module")
def print_page(tmp_path_factory):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))

        def print_page(html):
            path = tmp_path_factory.mktemp("chromium") / "page.pdf"
            page = browser.new_page()
            page.set_content(html)
            margin = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")
            page.pdf(path=path, tagged=True, display_header_footer=True, margin=margin)
            return path

        yield print_page
        browser.close()


@pytest.fixture(scope="module", params=["Chromium", "LibreOffice"])
def sections(request, tmp_path_factory, print_page):
    if request.param == "Chromium":
        path = print_page(PAGE)
    else:
        folder = tmp_path_factory.mktemp("office")
        (folder / "page.html").write_text(PAGE)
        tagged = 'pdf:writer_pdf_Export:{"UseTaggedPDF":{"type":"boolean","value":"true"}}'
        command = [program("soffice"), f"-env:UserInstallation={(folder / 'user').as_uri()}"]
        command += ["--headless", "--infilter=HTML (StarWriter)", "--convert-to", tagged]
        subprocess.run([*command, "page.html"], cwd=folder, check=True, capture_output=True)
        path = folder / "page.pdf"
    return {section.headings: section.blocks for section in read_manual([path]).sections}


def test_headings_come_from_the_tags(sections):
    assert list(sections) == [
        ("Wheels", "Changing"),
        ("Wheels", "Pressures"),
        ("Lamps",),
        ("Fuses",),
    ]


def test_paragraphs_lists_and_alternative_text(sections, colour_of):
    blocks = sections["Wheels", "Changing"]
    assert [(block.kind, block.depth, block.text) for block in blocks] == [
        ("text", 0, "Keep 1½ in of slack, and tighten to 120 Nm."),
        ("text", 0, "If the oil can lamp is on, stop."),
        ("step", 0, "1. Park the car."),
        ("item", 1, "Level ground"),
        ("item", 1, "Firm ground"),
        ("step", 0, "2. Lift the car."),
        ("text", 1, "The jack clicks."),
    ]
    assert [(at, p.caption, colour_of(p)) for at, b in enumerate(blocks) for p in b.pictures] == [
        (1, "oil can", "red"),
        (6, "The jack under the sill", "blue"),
    ]


def test_an_empty_cell_moves_no_value_to_another_column(sections, colour_of):
    assert [block.text for block in sections["Wheels", "Pressures"]] == [
        "For Load Empty, the front pressure is 2.1 bar and the rear pressure is 2.0 bar.",
        "For Load Towing, the rear pressure is 3.0 bar.",
    ]
    fog, _ = sections["Lamps",]
    assert (fog.text, colour_of(fog.pictures[0])) == ("Fog lamp, Top: yes.", "green")


def test_a_table_keeps_its_header_over_pages_and_no_furniture_is_read(sections):
    blocks = sections["Fuses",]
    assert [b.text for b in blocks] == [
        f"For Fuse F{n}, the rating is {n + 4} A." for n in range(1, 61)
    ]
    assert blocks[-1].page > blocks[0].page


def test_the_tags_give_the_reading_order(print_page, texts):
    path = print_page(
        '<div style="display:flex;flex-direction:row-reverse;gap:40px">'
        "<p>Read this one first of all.</p><p>Read this one after it.</p></div>"
    )
    assert texts(path) == ["Read this one first of all.", "Read this one after it."]


def test_a_tag_for_each_line_gives_way_to_the_layout(print_page, texts):
    lines = [
        "Stop the car on level ground and",
        "switch on the hazard lights before",
        "you get out.",
    ]
    path = print_page("".join(f'<p style="margin:0">{line}</p>' for line in lines))
    assert texts(path) == [" ".join(lines)]


def test_a_tree_with_a_loop_is_still_read(print_page, texts):
    path = print_page("<p>Pull the handle.</p>")
    with pikepdf.open(path, allow_overwriting_input=True) as document:
        top = document.Root.StructTreeRoot.K
        top.K = [top, top.K]
        document.save()
    assert texts(path) == ["Pull the handle."]
