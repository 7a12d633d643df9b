import random
import re

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from support.programs import program

from jumpseat.manual import read_manual

pytestmark = pytest.mark.slow

SELECTORS = ["p", "div", ".a", ".b", "p.a", ".a .b", "div > .c", "#n3", ".b:not(.c)", "[hidden]"]
DECLARATIONS = [
    *("display: none", "display: block", "display: block !important", "DISPLAY : NONE"),
    *("visibility: hidden", "visibility: visible", "visibility: collapse", "color: red"),
]
MEDIA = ["all", "print", "screen", "(max-width: 600px)", "(min-width: 40em)", "not print"]


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        yield browser.new_page(viewport={"width": 1280, "height": 800})
        browser.close()


def make_page(generator):
    rules = (
        f"@media {generator.choice(MEDIA)} {{ {selector} {{ {generator.choice(DECLARATIONS)} }} }}"
        for selector in generator.choices(SELECTORS, k=5)
    )

    def attributes(number):
        extra = generator.choice(
            ["", "", "", "hidden", f'style="{generator.choice(DECLARATIONS)}"']
        )
        return f'id=n{number} class="{" ".join(generator.sample("abcde", 2))}" {extra}'

    body = "".join(
        f"<div {attributes(n)}>Word{n}. <p {attributes(n + 1)}>Word{n + 1}.</p></div>"
        for n in range(0, 12, 2)
    )
    return f"<!doctype html><style>{''.join(rules)}</style><section>Word99.</section>{body}"


def test_what_is_read_is_what_chromium_shows(page, write, texts):
    generator = random.Random(7)
    for _ in range(40):
        markup = make_page(generator)
        page.set_content(markup)
        shown = re.findall(r"Word\d+", page.inner_text("body"))
        assert re.findall(r"Word\d+", " ".join(texts(write("a.html", markup)))) == shown, markup


def test_a_page_that_chromium_saved_as_one_file_reads_like_the_page(page, write, tmp_path):
    write("site/s.css", ".draft { display: none }")
    Image.new("RGB", (300, 200), "red").save(tmp_path / "site/jack.png")
    original = write(
        "site/a.html",
        "<meta charset=utf-8><link rel=stylesheet href=s.css><h1>Räder</h1><p class=draft>90 Nm."
        '<p>Lift 75 kg<sup><a href="#n">1</a></sup>.<p><img src=jack.png><p id=n>1 At −5 °C.',
    )
    page.goto(original.as_uri())
    saved = page.context.new_cdp_session(page).send("Page.captureSnapshot")["data"]
    (section,) = read_manual([write("saved/a.mhtml", saved)]).sections
    assert section.headings == ("Räder",)
    assert [block.text for block in section.blocks] == ["Lift 75 kg (At −5 °C)."]
    assert section.blocks[0].pictures
    assert section.blocks == read_manual([original]).sections[0].blocks
