import random

import pytest
from support.texts import passages_of

from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.manual import ApplicabilityTag, Block, BlockKind, ManualSection, read_manual
from jumpseat.studio.build.passages import chunk_section
from jumpseat.text.sentences import LONGEST_WORDS, split_sentences


def quotes(*blocks):
    section = ManualSection("manual.md", ("Care",), tuple(Block(*block) for block in blocks))
    return [passage.quote for passage in chunk_section(section)]


def filler(name, words=20):
    return f"{name} {'word ' * (words - 2)}ends."


@pytest.mark.parametrize(
    "sentences",
    [
        ["Inflate to 2.9 bar.", "Check it cold!", "Is it low?"],
        ["3. Tighten to 129 lb. ft (175 Nm).", "Do not oil the threads."],
        ["Use a cleaner, e.g. Soap, on fuse No. 12 (see Fig. 4).", "The answer is no.", "Stop."],
        ["You may tow 3,500 lbs. (1,588 kg) only with brakes.", "Drive slowly."],
        ["You may tow. However, never tow on ice.", "Drive slowly."],
        ['Select "Off."', "Then wait."],
        ["请勿打开。", "请联系我们。"],
    ],
)
def test_sentences_end_only_where_a_reader_would_stop(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_text_with_no_stops_is_cut_and_loses_nothing():
    for text in ("one, two three " * 400, "x" * 5000):
        parts = split_sentences(text)
        assert "".join("".join(parts).split()) == "".join(text.split())
        assert len(parts) > 1
        assert max(len(part.split()) for part in parts) <= LONGEST_WORDS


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


@pytest.fixture
def quotes_of(tmp_path):
    def read(markdown):
        (tmp_path / "manual.md").write_text(markdown)
        (section,) = read_manual([tmp_path / "manual.md"]).sections
        return [passage.quote for passage in chunk_section(section)]

    return read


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
def test_a_prohibition_stays_with_what_it_introduces(quotes_of, markdown):
    found = [quote for quote in quotes_of(markdown) if "Item" in quote]
    assert found
    assert all("Never" in quote for quote in found)


@pytest.mark.parametrize("length", [3, 40])
def test_a_prohibition_does_not_spill_over_what_follows_its_list(quotes_of, length):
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


def test_every_sentence_can_be_quoted_and_no_quote_is_long():
    choice = random.Random(0)
    for _ in range(300):
        texts = [
            [filler(f"S{b}x{s}", choice.randint(2, 50)) for s in range(choice.randint(1, 4))]
            for b in range(8)
        ]
        kinds = choice.choices([kind for kind in BlockKind if kind != BlockKind.FACT], k=8)
        found = quotes(*zip(kinds, map(" ".join, texts), strict=True))
        assert all(any(sentence in quote for quote in found) for text in texts for sentence in text)
        assert max(len(quote.split()) for quote in found) <= MAX_ANSWER_WORDS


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
    found = passages_of(*(filler("Drive", 40) for _ in range(3)), headings=("Care", heading))
    assert [passage.quote for passage in found] == [lead + filler("Drive", 40)] * 3


def test_a_quote_does_not_run_from_one_variant_into_another():
    blocks = (
        Block(BlockKind.TEXT, f"{name} text.", tags=(ApplicabilityTag(name, False),))
        for name in "AB"
    )
    assert [(p.quote, p.sentences[0].variants) for p in passages_of(*blocks)] == [
        ("A text.", ("A",)),
        ("B text.", ("B",)),
    ]


def test_an_outer_heading_that_forbids_leads_too():
    (passage,) = passages_of("Open the case.", headings=("Never do these", "Power", "Battery"))
    assert passage.quote == "Never do these: Open the case."


def test_what_follows_a_supposition_is_not_quoted_without_it():
    found = passages_of("If the lamp is blue, the engine is cold. You may keep driving.")
    assert [passage.indices for passage in found] == [(0, 1)]
