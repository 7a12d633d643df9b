import random
from dataclasses import replace

import pytest
from support.editions import MANUAL, passages_of

from jumpseat.bundle.changes import Change, ChangeKind
from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.guide.answer import Source
from jumpseat.guide.dialogue.news import summarize_changes
from jumpseat.studio.editions.changes import list_changes
from jumpseat.studio.editions.diff import diff_editions
from jumpseat.text.length import spoken_words


def changes_after(*replacements):
    return list_changes(
        diff_editions(passages_of(MANUAL), passages_of(MANUAL, *replacements), "en")
    )


def kinds_and_texts(*replacements):
    return [(change.kind, change.text) for change in changes_after(*replacements)]


ASHTRAY = "# Ashtray\n\nPull the ashtray upwards to empty it.\n"


@pytest.mark.parametrize(
    "replacements",
    [
        [(ASHTRAY, ""), ("# Wheels", f"{ASHTRAY}\n# Wheels")],
        [("# Towing", "# 7.2 Pulling a trailer")],
        [("page 12", "page 14")],
        [("nuts to 150 Nm. Check", "nuts\nto 150  Nm.\n\nCheck")],
        [("Nm. Check", "Nm; check")],
        [("braked trailer of", "braked trailer\n\nof")],
        [("trailer's", "trailer’s"), ("Hubcaps", "Hub-caps")],
    ],
    ids=["moved", "renamed", "page number", "rewrapped", "joined", "cut", "typography"],
)
def test_layout_is_no_change(replacements):
    assert kinds_and_texts(*replacements) == []


def test_warnings_and_values_come_before_additions_and_removals():
    assert kinds_and_texts(
        ("Hubcaps snap into place by hand.", "Locking nuts come with their own adapter."),
        ("1,500 kg", "1,200 kg"),
        ("empty it.", "empty it.\n\nWarning: Hot ash can start a fire."),
    ) == [
        (ChangeKind.WARNING, "Warning: Hot ash can start a fire."),
        (ChangeKind.VALUE, "You may tow a braked trailer of up to 1,200 kg."),
        (ChangeKind.ADDED, "Locking nuts come with their own adapter."),
        (ChangeKind.REMOVED, "Hubcaps snap into place by hand."),
    ]


def test_values_swapped_between_sections_are_both_changes():
    changes = changes_after(("36 psi", "x"), ("33 psi", "36 psi"), ("to x", "to 33 psi"))
    assert [(change.headings, change.text) for change in changes] == [
        (("Front axle",), "Inflate to 33 psi."),
        (("Rear axle",), "Inflate to 36 psi."),
    ]


def test_an_entry_of_a_list_is_told_with_its_introduction():
    assert kinds_and_texts(("ball load.", "ball load.\n- Park on a slope.")) == [
        (ChangeKind.WARNING, "Never do these: Park on a slope.")
    ]


def test_an_entry_that_moves_to_another_list_is_a_change():
    entry = "- Test the trailer's lamps.\n"
    assert kinds_and_texts((entry, ""), ("ball load.\n", f"ball load.\n{entry}")) == [
        (ChangeKind.WARNING, "Never do these: Test the trailer's lamps.")
    ]


def test_steps_may_be_renumbered_but_not_reordered():
    red, black = "red lead to the positive post", "black lead to the earth point"
    added = kinds_and_texts(("3. Clamp", "4. Clamp"), ("2. Clamp", "2. Open the bonnet.\n3. Clamp"))
    assert added == [(ChangeKind.ADDED, "2. Open the bonnet.")]
    assert kinds_and_texts((red, "@"), (black, red), ("@", black)) == [
        (ChangeKind.REWORDED, f"3. Clamp the {red}.")
    ]


def test_whole_sections_come_and_go():
    assert kinds_and_texts((ASHTRAY, "# Dog mode\n\nThe cabin stays cool for a pet.\n")) == [
        (ChangeKind.NEW_SECTION, "The cabin stays cool for a pet."),
        (ChangeKind.REMOVED_SECTION, ""),
    ]


def test_a_rewritten_section_is_neither_new_nor_removed():
    kinds = [
        kind
        for kind, _ in kinds_and_texts(("Pull the ashtray upwards to empty it.", "None is fitted."))
    ]
    assert kinds == [ChangeKind.ADDED, ChangeKind.REMOVED]


def test_every_changed_value_is_found_in_a_shuffled_manual():
    rng = random.Random(4)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(500)]

    def sentence(block):
        text = f"{' '.join(rng.sample(words, 8))} {rng.randrange(100)} bar."
        return Sentence(text, "text", block, 1)

    old = [Section("a", (f"S{n}",), tuple(map(sentence, range(10)))) for n in range(200)]
    new, expected = [], set()
    for section in rng.sample(old, len(old)):
        sentences = [replace(own, page=2) for own in section.sentences]
        if rng.random() < 0.2:
            at = rng.randrange(10)
            sentences[at] = replace(sentences[at], text=sentences[at].text.replace(" bar", "7 bar"))
            expected.add(sentences[at].text)
        new.append(Section("b", (f"New {section.headings[0]}",), tuple(sentences)))
    editions = ([Passage(s, (n,)) for s in side for n in range(10)] for side in (old, new))
    changes = list_changes(diff_editions(*editions, "en"))
    assert {(c.kind, c.text, c.page) for c in changes} == {
        (ChangeKind.VALUE, t, 2) for t in expected
    }


def test_the_news_gives_the_new_value_and_frames_what_is_gone():
    changes = changes_after(("150 Nm", "130 Nm"), ("Hubcaps snap into place by hand.", ""))
    [turn] = summarize_changes(changes, "en")
    assert turn.text == (
        "This edition changes one section. Under Wheels, a value changed. It now says: Tighten the "
        "wheel nuts to 130 Nm. Also, it no longer says: “Hubcaps snap into place by hand.” That "
        "was removed."
    )
    assert turn.sources == (Source("manual.md", None, "Wheels"),)


@pytest.mark.parametrize("language", ["en", "de", "zh"])
def test_turns_are_short_and_leave_out_no_change(language):
    rng = random.Random(language)
    changes = [
        Change(kind, "a.pdf", ("title " * rng.choice([1, 3, 80]),)[:n], n, f"w{n}{kind} " * length)
        for kind in ChangeKind
        for n, length in enumerate([20, 0, 1, 25, 0] if kind != ChangeKind.REMOVED_SECTION else [0])
    ]
    turns = summarize_changes(changes, language)
    assert max(spoken_words(turn.text) for turn in turns) <= 60
    assert all(any(change.text in turn.text for turn in turns) for change in changes)
    assert summarize_changes([], language) == ()
