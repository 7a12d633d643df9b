import pytest

SAMPLE = """\
---
title: Skiff
---
## Charging

Open the **flap** and see [the chart](chart.md).![A flap](flap.png)

1. Park.
2. Plug in.
   - Push until it clicks.
CAUTION: Keep the plug dry.
3. Wait.

Lights
------
Press ![Menu](menu.png) <kbd>twice</kbd> &amp; wait.<!-- check this -->
"""


@pytest.mark.parametrize("saved", [SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n")])
def test_markup_becomes_plain_text_under_its_headings(write, outline, saved):
    assert outline(write("a.md", saved)) == [
        (
            ("Skiff", "Charging"),
            [
                "Open the flap and see the chart.",
                "1. Park.",
                "2. Plug in.",
                "Push until it clicks.",
                "CAUTION: Keep the plug dry.",
                "3. Wait.",
            ],
        ),
        (("Skiff", "Lights"), ["Press Menu twice & wait."]),
    ]


def test_blocks_know_their_kind(write, blocks):
    kinds = [kind for kind, _ in blocks(write("a.md", SAMPLE))]
    assert kinds == ["text", "step", "step", "item", "warning", "step", "text"]


@pytest.mark.parametrize(
    "source",
    [
        "**Warning:** Stay clear.",
        "> **Warning**\n> Stay clear.",
        "> [!Warning]\n>\n> Stay clear.",
        "### Warning\n\nStay clear.",
        "- Warning - Stay clear.",
        "⚠️ Warning! Stay clear.",
        "!!! warning\n    Stay clear.",
        ":::warning\nStay clear.\n:::",
    ],
)
def test_every_way_to_write_a_warning_reads_the_same(write, blocks, source):
    assert blocks(write("a.md", source)) == [("warning", "Warning: Stay clear.")]


@pytest.mark.parametrize("text", ["Warning lights come on.", "Note that it is hot.", "2.5 bar."])
def test_a_sentence_that_only_looks_marked_stays_text(write, blocks, text):
    assert blocks(write("a.md", text)) == [("text", text)]


def test_steps_keep_their_numbers_after_an_interruption(write, texts):
    path = write("a.md", "1. Park.\n\nNote: Flat ground.\n2. Chock.\n\nThen:\n\n3. Lift.\n4. Go.")
    assert texts(path) == [
        "1. Park.",
        "Note: Flat ground.",
        "2. Chock.",
        "Then:",
        "3. Lift.",
        "4. Go.",
    ]


def test_a_wrapped_sentence_that_ends_in_a_number_is_no_step(write, texts):
    assert texts(write("a.md", "Turn the dial to\n5. Then wait.")) == [
        "Turn the dial to 5. Then wait."
    ]


@pytest.mark.parametrize(
    "table",
    [
        "| Oil | 4 L |\n| Coolant | 6 L |",
        "|-|-|\n| Oil | 4 L |\n| Coolant | 6 L |",
        "| | |\n|-|-|\n| Oil | 4 L |\n| Coolant | 6 L |",
        "| Item | Value |\n|---|\n| Oil | 4 L |\n| Coolant | 6 L",
        "| Item | Value |\n| Oil | 4 L |\n| Coolant | 6 L |",
    ],
)
def test_loosely_written_tables_between_paragraphs(write, texts, table):
    assert texts(write("a.md", f"Fill up:\n{table}\nThen drive.")) == [
        "Fill up:",
        "Oil: 4 L.",
        "Coolant: 6 L.",
        "Then drive.",
    ]


def test_a_list_of_contents_is_dropped(write, outline):
    path = write("a.md", "# Contents\n- [Doors](#doors)\n- Seats 4\n## Doors\nPull the handle.")
    assert outline(path) == [(("Doors",), ["Pull the handle."])]


def test_a_table_of_nothing_but_rules_is_passed_over(write, texts):
    assert texts(write("a.md", "Park first.\n\n|---|---|\n|---|---|\n")) == ["Park first."]
