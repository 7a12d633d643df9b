import random

import pytest
from support.texts import units_of, units_of_markdown

from jumpseat.manual import ApplicabilityTag, Block, BlockKind


def quotes(*blocks):
    """Of the sentences that introduce nothing."""
    return list_quotes(units_of(*(Block(*block) for block in blocks)))


def list_quotes(units):
    leading = {at for unit in units for at in unit.context if unit.section.sentences[at].introduces}
    return [unit.quote for unit in units if not unit.steps and unit.anchor not in leading]


def filler(name, words=20):
    return f"{name} {'word ' * (words - 2)}ends."


def test_no_entry_of_a_list_is_quoted_without_its_prohibition():
    items = [(BlockKind.ITEM, filler(f"Item{number}")) for number in range(12)]
    found = quotes(
        (BlockKind.WARNING, "Warning: Never do any of these:"),
        *items[:6],
        (BlockKind.NOTE, filler("Note:", 60)),
        *items[6:],
    )
    assert all("Never do any of these:" in quote for quote in found if "Item" in quote)
    assert "Item11" in found[-1]


def test_an_inner_list_keeps_both_of_its_introductions():
    items = [(BlockKind.ITEM, filler(f"Item{number}", 30)) for number in range(4)]
    found = quotes(
        (BlockKind.TEXT, "When towing:"),
        (BlockKind.STEP, "1. Do not:"),
        *items,
        (BlockKind.STEP, filler("2. Drive", 60)),
    )
    assert all(quote.startswith("When towing: 1. Do not: Item") for quote in found[:-1])
    assert found[-1].startswith("When towing: 2. Drive")


LONG_ITEMS = "".join(f"- {filler(f'Item{number}', 40)}\n" for number in range(3))


def quotes_of(markdown):
    return list_quotes(units_of_markdown(markdown))


@pytest.mark.parametrize(
    "markdown",
    [
        f"Never do any of the following.\n\n{LONG_ITEMS}",
        f"Never do any of these: (See the picture.)\n\n{LONG_ITEMS}",
        f"Never do the following. It is dangerous.\n\n{LONG_ITEMS}",
        f"- Never do these:\n- On ice:\n{LONG_ITEMS}",
        f"- Never:\n  - On ice:\n{LONG_ITEMS.replace('- ', '    - ')}",
        f"Never:\n\n{LONG_ITEMS}\nNote: The next ones matter most:\n\n{LONG_ITEMS}",
        f"WARNING\n\nNever:\n\n{LONG_ITEMS}",
        f"Never while it is hot:\n\n{filler('Item', 66)}",
    ],
    ids=["full stop", "aside", "second sentence", "flat", "nested", "note", "label", "paragraph"],
)
def test_a_prohibition_stays_with_what_it_introduces(markdown):
    found = [quote for quote in quotes_of(markdown) if "Item" in quote]
    assert found
    assert all("Never" in quote for quote in found)


@pytest.mark.parametrize("length", [3, 40])
def test_a_prohibition_does_not_spill_over_what_follows_its_list(length):
    inner, outer = filler("Smoke", length), filler("Fasten", length)
    smoke, fasten = quotes_of(f"Before driving:\n\n- Do not:\n  - {inner}\n- {outer}\n")
    assert smoke.startswith("Before driving: Do not: Smoke")
    assert fasten.startswith("Before driving: Fasten")
    assert "Fasten" not in smoke
    assert quotes_of("Never:\n\n- Smoke.\n\nFasten your belt.") == [
        "Never: Smoke.",
        "Fasten your belt.",
    ]


def test_a_long_table_row_is_not_cut_between_a_condition_and_its_rule():
    row = " ".join(
        f"If the child weighs over {weight} kg, {filler('attach', 30)}" for weight in range(5)
    )
    assert quotes((BlockKind.FACT, row)) == [row]


def test_each_table_row_is_quoted_alone_with_its_condition():
    found = quotes(
        (BlockKind.TEXT, "With a trailer:"),
        (BlockKind.FACT, "Front: 2.4 bar. Check cold."),
        (BlockKind.FACT, "Rear: 2.9 bar"),
    )
    assert found == [
        "With a trailer: Front: 2.4 bar. Check cold.",
        "With a trailer: Rear: 2.9 bar.",
    ]


def test_a_quote_does_not_start_with_a_sentence_that_leans_on_another():
    text = " ".join(f"{filler('Never', 12)} {filler('Doing so', 12)}" for _ in range(9))
    assert all(quote.startswith("Never") for quote in quotes((BlockKind.TEXT, text)))


def test_every_sentence_can_be_quoted_and_nothing_is_lost():
    choice = random.Random(0)
    for _ in range(50):
        texts = [
            [filler(f"S{b}x{s}", choice.randint(2, 50)) for s in range(choice.randint(1, 4))]
            for b in range(8)
        ]
        kinds = choice.choices([kind for kind in BlockKind if kind not in ("fact", "figure")], k=8)
        found = quotes(*zip(kinds, map(" ".join, texts), strict=True))
        assert all(any(sentence in quote for quote in found) for text in texts for sentence in text)


@pytest.mark.parametrize(
    ("heading", "lead"),
    [
        ("When towing", "When towing: "),
        ("Don'ts", "Don'ts: "),
        ("Things you must never do", "Things you must never do: "),
        ("Bei Frost", "Bei Frost: "),
        ("When to change the oil", ""),
        ("Wheels", ""),
    ],
)
def test_a_heading_that_governs_its_section_leads_every_quote(heading, lead):
    found = units_of(*(filler("Drive", 40) for _ in range(3)), headings=("Care", heading))
    assert [passage.quote for passage in found] == [lead + filler("Drive", 40)] * 3


def test_a_quote_does_not_run_from_one_variant_into_another():
    blocks = (
        Block(BlockKind.TEXT, f"{name} text.", tags=(ApplicabilityTag(name, False),))
        for name in "AB"
    )
    assert [(p.quote, p.sentences[0].variants) for p in units_of(*blocks)] == [
        ("A text.", ("A",)),
        ("B text.", ("B",)),
    ]


def test_each_row_of_a_table_of_lamps_is_an_indicator():
    rows = [
        "Brake warning light | The red light comes on when the brake fluid is low",
        "Airbag warning light | The red light stays on if the airbags have a fault",
        "Oil pressure | Stop at once",
    ]
    table = "\n".join(f"| {row} |" for row in ["Light | Meaning", "--- | ---", *rows])
    *_, oil = units_of_markdown(f"# Warning lights\n\n{table}\n")
    assert "oil can" in oil.indicator.look


def test_an_outer_heading_that_forbids_leads_too():
    (passage,) = units_of("Open the case.", headings=("Never do these", "Power", "Battery"))
    assert passage.quote == "Never do these: Open the case."


def test_what_follows_a_supposition_is_not_quoted_without_it():
    found = units_of("If the lamp is blue, the engine is cold. You may keep driving.")
    assert [passage.indices for passage in found] == [(0, 1), (0, 1)]


@pytest.mark.parametrize(
    ("point", "text"),
    [
        ("You can", "You can open the cap by hand. Only do this when the engine is cold."),
        ("The limit", "The limit is 900 kg. This applies to braked trailers."),
        ("A red", "A red lamp means a brake fault. Call a garage immediately."),
        ("Pull it", "The dipstick is yellow. Pull it out to see the level."),
        ("After that", "Let the engine cool for an hour. After that, remove the cap."),
    ],
)
def test_a_sentence_keeps_what_it_leans_on_and_what_leans_on_it(point, text):
    assert [u.quote for u in units_of(text) if u.sentence.text.startswith(point)] == [text]


def test_a_condition_in_an_earlier_paragraph_stays_with_what_it_governs():
    condition = "The following applies to vehicles with a tow bar."
    units = units_of(condition, "The rear sensors are off.", "The load is limited to 75 kg.")
    assert units[-1].quote == f"{condition} The load is limited to 75 kg."


def test_a_lamp_has_its_name_colour_look_and_action():
    text = "The amber tyre pressure lamp shows that a tyre is soft. Stop and check the tyres."
    unit = units_of(text)[0]
    lamp = unit.indicator
    assert (unit.kind, lamp.name, lamp.colour, lamp.action) == (
        "indicator",
        "tire pressure",
        "amber",
        (1,),
    )
    assert "horseshoe" in unit.search_text and "horseshoe" not in unit.quote


def test_a_foreword_is_never_an_answer():
    text = "Thank you for choosing our vehicle. We wish you many happy miles."
    assert units_of(text, headings=("Foreword",)) == []
