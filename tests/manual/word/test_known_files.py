"""Whole files whose right reading is known, as they were written and as LibreOffice saves them."""

import random
import re
from pathlib import Path

import pytest
from support.programs import output_of, program
from support.word import abstract_list, entry, level, list_instance, paragraph, write_docx

from jumpseat.manual import read_manual, word
from jumpseat.manual.source import SourceFile

FAULTS = Path(__file__).parent / "faults"
CAP = "WARNING: Never open the cap of a hot engine."
SENTENCES = {
    "02-symbol": [
        "Store the battery above −20 °C.",
        "Tighten the drain plug to 30 ±5 Nm.",
        "Replace the tyre when the tread is ≤ 1.6 mm.",
        "The filter stops particles of 5 µm.",
        "The filter stops dust of 10 µm.",
        "The sensor reads 4 kΩ when cold.",
        "Sunroof: Plus.",
        "Tow bar: Base, Plus.",
    ],
    "01-content-control": [
        "Load Light: Front 2.2 bar, Rear 2.0 bar.",
        "Load Full: Front 2.4 bar, Rear 3.0 bar.",
        "Load Towing: Front 2.5 bar, Rear 3.2 bar.",
    ],
    "03-superscript": [
        "The greatest trailer weight in kg is 750 (Without trailer brakes).",
        "The roof load is 75 kg (With the rack).",
        "The nose weight is 60 kg.",
        "Keep 1½ in of slack in the chain.",
        "The pump lasts for 10⁶ cycles.",
    ],
    "04-numbering": [
        "1. Switch the engine off.",
        "2. Collect these tools:",
        "a strap wrench",
        "a drain pan",
        "3. Unscrew the filter.",
        "Let the oil drain for ten minutes.",
        "4. Fit the new filter.",
        "5. If it leaks, repeat step 4.",
    ],
    "05-tracked": [
        "Set the charger to 12 volts.",
        "1. Connect the red lead to the positive terminal.",
        "2. Connect the black lead to the earth point.",
    ],
    "06-strike": ["Tighten the wheel nuts to 120 Nm."],
    "07-equation": [
        "Tighten the filter by ¾ turn after the seal touches.",
        "The sump holds 4¾ quarts.",
    ],
    "08-text-box": [
        CAP,
        "Check the level once a month.",
        CAP,
        "1. Turn the cap to the left.",
        "2. Fill to the upper mark.",
        "Do not pour coolant down a drain.",
        CAP,
    ],
    "09-nested": [
        "Tyre size 205/55 R16, Pressure: Load Light: Front 2.2 bar, Rear 2.0 bar.",
        "Tyre size 205/55 R16, Pressure: Load Full: Front 2.4 bar, Rear 3.0 bar.",
        "For Tyre size, Spare, the pressure is 4.2 bar.",
    ],
}


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")

    def convert(files, form):
        folder = tmp_path_factory.mktemp("converted")
        options = f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", form
        command = program("soffice"), *options, "--outdir", folder, *files
        output_of(*command)
        return folder

    return convert


@pytest.mark.parametrize("name", SENTENCES)
def test_a_file_is_read_as_its_page_shows_it(name, texts):
    assert texts(FAULTS / f"{name}.docx")[:-1] == SENTENCES[name]
    assert not read_manual([FAULTS / f"{name}.docx"]).problems


@pytest.mark.slow
def test_the_files_read_the_same_after_libreoffice_has_saved_them(libreoffice, texts):
    folder = libreoffice(sorted(FAULTS.iterdir()), "docx")
    assert {name: texts(folder / f"{name}.docx")[:-1] for name in SENTENCES} == SENTENCES


@pytest.mark.slow
def test_random_lists_have_the_numbers_that_libreoffice_shows(tmp_path, libreoffice):
    files = []
    for seed in range(6):
        choose = random.Random(seed)
        numbering = "".join(
            abstract_list(key, *(level(n, start=choose.choice((1, 1, 3))) for n in range(3)))
            for key in (1, 2)
        )
        for key in range(1, 7):
            numbering += list_instance(key, 1 + key % 2, choose.choice((None, 1, 5)))
        body, depth, key = [], -1, 1
        for n in range(60):
            if choose.random() < 0.25:
                body.append(paragraph("Wait a moment."))
                depth, key = -1, choose.randint(1, 6)
            depth = choose.randint(0, min(depth + 1, 2))
            body.append(entry(f"Turn screw {n}.", list_id=key, level=depth))
        files.append(write_docx(tmp_path / f"{seed}.docx", "".join(body), numbering=numbering))
    folder = libreoffice(files, "txt:Text")
    for file in files:
        shown = re.findall(r"\d+\. Turn screw \d+\.", (folder / f"{file.stem}.txt").read_text())
        assert len(shown) == 60
        read = word.read(SourceFile(file, file.name, print))
        assert [block.text for block in read if "screw" in block.text] == shown
