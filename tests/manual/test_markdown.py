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


@pytest.mark.parametrize(
    "source",
    [
        ":::warning Hot cap\nStay clear.\n::: ",
        "::::warning[Hot cap]\nStay clear.\n::::",
        '::: {.callout-warning title="Hot cap"}\nStay clear.\n:::',
        '??? warning "Hot cap"\n\n    Stay clear.',
        "/// warning | Hot cap\nStay clear.\n///",
        "```{warning} Hot cap\nStay clear.\n```",
        "> [!warning]- Hot cap\n> Stay clear.",
        '{% hint style="warning" %}\nHot cap\n\nStay clear.\n{% endhint %}',
        '{{< alert color="warning" title="Hot cap" >}}\nStay clear.\n{{< /alert >}}',
        '<Callout type="warning" title="Hot cap">Stay clear.</Callout>',
    ],
)
def test_each_dialects_warning_keeps_its_title_and_ends_with_its_box(write, blocks, source):
    assert blocks(write("a.md", f"{source}\n\nDrive off.")) == [
        ("warning", "Warning: Hot cap. Stay clear."),
        ("text", "Drive off."),
    ]


@pytest.mark.parametrize(
    "box", ["   :::danger\n   Keep out.\n   :::", "    !!! danger\n        Keep out."]
)
def test_a_warning_may_stand_inside_a_step(write, texts, box):
    assert texts(write("a.md", f"1. Lift.\n\n{box}\n\n2. Go.")) == [
        "1. Lift.",
        "Danger: Keep out.",
        "2. Go.",
    ]


@pytest.mark.parametrize(
    "source",
    [
        '=== "Petrol"\n\n    Add 4 L.\n\n=== "Diesel"\n\n    Add 5 L.',
        '<Tabs>\n<TabItem value="p" label="Petrol">\nAdd 4 L.\n</TabItem>\n'
        '<TabItem value="d" label="Diesel">\nAdd 5 L.\n</TabItem>\n</Tabs>',
    ],
)
def test_tabs_are_read_under_their_labels(write, outline, source):
    assert outline(write("a.md", f"{source}\n\nCheck it.")) == [
        (("Petrol",), ["Add 4 L."]),
        (("Diesel",), ["Add 5 L."]),
        ((), ["Check it."]),
    ]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("Press <Enter>, <Menu> and <b>wait</b>.", "Press Enter, Menu and wait."),
        ("The box is 20*30*40 cm, or *less*.", "The box is 20*30*40 cm, or less."),
        ("Wait 5~10 or 15~20 min for H~2~O.", "Wait 5~10 or 15~20 min for H₂O."),
        (r"Use $25 \pm 2$ Nm and $1\frac{1}{2}$ turns.", "Use 25 ± 2 Nm and 1½ turns."),
        ("It costs $25, or $30 with a key.", "It costs $25, or $30 with a key."),
        ("- 25 °C is the limit.", "−25 °C is the limit."),
        ("It weighs 1\u202f850 kg at 2,2-2,5 bar.", "It weighs 1 850 kg at 2,2-2,5 bar."),
    ],
)
def test_what_an_author_means_literally_is_kept(write, texts, source, text):
    assert texts(write("a.md", source)) == [text]


def test_bullets_before_temperatures_are_no_minus_signs(write, texts):
    assert texts(write("a.md", "- 20 °C by day\n- 5 °C by night")) == [
        "20 °C by day",
        "5 °C by night",
    ]
