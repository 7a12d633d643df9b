import base64
import io

import pytest
from PIL import Image

from jumpseat.manual import read_manual

COLOURS = {"red": (255, 0, 0), "green": (0, 128, 0), "blue": (0, 0, 255), "white": (255,) * 3}


def make_png(colour, side=300):
    Image.new("RGB", (side, side), colour).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def name_colour(picture):
    pixel = Image.open(io.BytesIO(picture.webp)).getpixel((5, 5))
    return min(
        COLOURS, key=lambda name: sum(abs(a - b) for a, b in zip(COLOURS[name], pixel, strict=True))
    )


@pytest.fixture
def read(write):
    def read(name, text, side=300):
        for colour in COLOURS:
            write(f"manual/{colour}.png", make_png(colour, side))
        return read_manual([write(f"manual/{name}", text)])

    return read


def list_blocks(manual):
    return [block for section in manual.sections for block in section.blocks]


def list_colours(manual):
    return [(block.text, *map(name_colour, block.pictures)) for block in list_blocks(manual)]


@pytest.mark.parametrize("word", ["Fig. ", "Abb. ", "图 "])
def test_a_figure_goes_to_every_block_that_refers_to_it(read, word):
    text = (
        f"# A\n\nPark.\n\n![](red.png)\n\n{word}1: Jack\n\n![{word}2 Hook](blue.png)\n\n"
        f"Lift it ({word}2).\n\n# B\n\nStow it ({word}1).\n\nLock it ({word}2)."
    )
    manual = read("a.md", text)
    assert list_colours(manual) == [
        ("Park.",),
        ("Lift it.", "blue"),
        ("Stow it.", "red"),
        ("Lock it.", "blue"),
    ]
    assert list_blocks(manual)[2].pictures[0].caption == f"{word}1: Jack"


def test_other_figures_go_to_the_step_above_and_symbols_to_the_text_below(read):
    steps = "1. Park.\n\n   ![](red.png)\n2. Lift.\n\n   ![](blue.png)\n3. Go."
    assert list_colours(read("a.md", steps)) == [
        ("1. Park.", "red"),
        ("2. Lift.", "blue"),
        ("3. Go.",),
    ]
    lamps = "Lamps warn you.\n\n![](red.png)\n\nOil is low.\n\n![](blue.png)\n\nIt is cold."
    assert list_colours(read("a.md", lamps, side=32))[1:] == [
        ("Oil is low.", "red"),
        ("It is cold.", "blue"),
    ]


def test_a_legend_leaves_the_text_and_its_numbers_are_callouts(read):
    text = "# Jack\n\n![](red.png)\n\n1. Crank\n2. Release lever\n3. Feet\n\nWipe both feet (3)."
    (block,) = list_blocks(read("a.md", text))
    assert block.text == "Wipe both feet."
    assert block.pictures[0].legend == ("1. Crank", "2. Release lever", "3. Feet")


@pytest.mark.parametrize(
    "steps",
    [
        "1. Park\n2. Apply brake",
        "1. Gear in neutral\n2. Pull the lever",
        "1. Motor abstellen\n2. Haube öffnen",
    ],
)
def test_terse_steps_beside_a_picture_are_no_legend(read, steps):
    assert [b.kind for b in list_blocks(read("a.md", f"![](red.png)\n\n{steps}"))] == ["step"] * 2


def test_a_section_that_is_only_a_figure_keeps_it(read):
    text = (
        "# Front\n\n![Fig. 1 The front](red.png)\n\n"
        "Key to Fig. 1:\n\nHorn\n\nLamp\n\n# Keys\n\nTurn it."
    )
    manual = read("a.md", text)
    assert list_colours(manual) == [("The front", "red"), ("Turn it.",)]
    assert list_blocks(manual)[0].pictures[0].legend == ("Horn", "Lamp")


def test_pictures_come_from_data_addresses_drawings_and_table_cells(read):
    data = base64.b64encode(make_png("green")).decode()
    page = (
        f'<p>Park.<p><img src="data:image/png;base64,{data}"><p><img src=red.png alt="Our logo">'
        "<h1>A</h1><p>Lift.</p><svg width=200 height=200>"
        "<rect width=99 height=99 fill=blue /></svg>"
        "<table><tr><th>Symbol<th>Item<th>Meaning<tr><td><img src=red.png><td>Oil<td>Stop.</table>"
    )
    assert list_colours(read("a.html", page)) == [
        ("Park.", "green"),
        ("Lift.", "blue"),
        ("Oil: Stop.", "red"),
    ]


@pytest.mark.parametrize(
    ("address", "reason"),
    [
        ("gone.png", "is missing"),
        ("../outside.png", "outside the manual's folder"),
        ("link.png", "outside the manual's folder"),
        ("https://pictures.invalid/a.png", "nothing is downloaded"),
        ("cut.png", "is damaged"),
        ("cut.svg", "damaged drawing"),
        ("data:image/png;base64,A", "damaged"),
    ],
)
def test_a_picture_that_cannot_be_used_is_reported(read, write, tmp_path, address, reason):
    write("manual/cut.png", make_png("red")[:100])
    write("manual/cut.svg", "<svg><g>")
    (tmp_path / "manual/link.png").symlink_to(write("outside.png", make_png("red")))
    manual = read("a.md", f"Park.\n\n![]({address})")
    assert list_colours(manual) == [("Park.",)]
    assert reason in manual.problems[0]


def test_a_named_folder_holds_the_pictures_of_all_its_pages(write, tmp_path):
    write("images/a.png", make_png("red"))
    write("en/a.md", "Park.\n\n![](../images/a.png)")
    assert list_colours(read_manual([tmp_path])) == [("Park.", "red")]


def test_a_drawing_does_not_show_other_files(read, write):
    outside = write("outside.png", make_png("red"))
    shapes = f'<image href="{outside}" width="9" height="9"/><rect x="8" width="1" height="1"/>'
    write(
        "manual/a.svg", f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9">{shapes}</svg>'
    )
    assert list_colours(read("a.md", "Park.\n\n![](a.svg)")) == [("Park.", "white")]
