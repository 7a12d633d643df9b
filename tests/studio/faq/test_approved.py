import json
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import pytest
from support.editions import MANUAL, passages_of

from jumpseat.bundle.approved import (
    ApprovedAnswer,
    list_speakable_answers,
    read_approved,
    write_approved,
)
from jumpseat.bundle.index import to_fixed_point
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.encoders import Embedder
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Source
from jumpseat.guide.faq.matcher import FaqMatcher, cite_approved
from jumpseat.studio.editions.diff import diff_editions
from jumpseat.studio.faq.approved import build_approved_answers
from jumpseat.studio.faq.table import ApprovedPair, read_pairs

NUTS = ApprovedPair("How tight should the wheel nuts be?", "Tighten the wheel nuts to 150 Nm.")
TOWING = ApprovedPair("How much can I tow?", "A braked trailer of up to 1,500 kg.")
HOTLINE = ApprovedPair("Who do I call about my lease?", "Ring the finance team on weekdays.")
TORQUE = ("150 Nm", "130 Nm")


@pytest.fixture(scope="module")
def embedder(sample_bundle):
    return SimpleNamespace(
        embed=cache(Embedder(Bundle(sample_bundle).path(Part.EMBEDDER), 1).embed)
    )


@pytest.fixture
def edition(embedder):
    """Builds the answers of one edition after another."""
    last = SimpleNamespace(passages=None, entries=[])

    def build(pairs, *replacements):
        passages = passages_of(MANUAL, *replacements)

        def search(text, count):
            vector = embedder.embed(text)
            return sorted(passages, key=lambda p: -embedder.embed(p.search_text) @ vector)[:count]

        diff = diff_editions(last.passages, passages, "en") if last.passages else None
        last.passages = passages
        last.entries = build_approved_answers(
            pairs, last.entries, diff, embedder, search, "en", lambda done, total: None
        )
        return last.entries

    return build


def test_an_answer_rests_on_its_passage_or_on_none(edition):
    nuts, hotline = edition([NUTS, HOTLINE])
    assert cite_approved(nuts) == [Source("manual.md", None, "Wheels")]
    assert NUTS.answer in nuts.grounds[0].sentences
    assert hotline.grounds == ()


@pytest.mark.parametrize(
    ("replacement", "reason"),
    [
        (TORQUE, 'is now "Tighten the wheel nuts to 130 Nm."'),
        (("Tighten the wheel nuts to 150 Nm. ", ""), "was removed"),
        (("50 km.", "50 km. Alloy rims need less."), '"Alloy rims need less." was added'),
    ],
)
def test_a_changed_passage_holds_its_answer_and_no_other(edition, caplog, replacement, reason):
    edition([NUTS, TOWING, HOTLINE])
    entries = edition(None, replacement)
    assert reason in entries[0].held
    assert list_speakable_answers(entries) == [TOWING.answer, HOTLINE.answer]
    assert NUTS.question in caplog.text
    assert reason in caplog.text


def test_an_answer_is_held_when_the_manual_gains_its_subject(edition):
    cruise = ApprovedPair("Does it have cruise control?", "No, there is no cruise control.")
    edition([cruise, HOTLINE])
    section = "# Cruise control\n\nCruise control holds the speed that you set.\n\n# Wheels"
    entries = edition(None, ("# Wheels", section))
    assert [bool(entry.held) for entry in entries] == [True, False]
    assert not edition([replace(cruise, reviewed="yes")], ("# Wheels", section))[0].held


def test_layout_and_other_paragraphs_hold_nothing(edition):
    edition([NUTS, TOWING])
    changes = [("# Wheels", "# Rims"), ("Nm. Check", "Nm.\n\nCheck"), ("page 12", "page 13")]
    nuts, towing = edition(None, *changes, ("snap into place by hand", "are screwed on"))
    assert (nuts.held, towing.held) == ("", "")
    assert nuts.grounds[0].headings == ("Rims",)


@pytest.mark.parametrize(
    ("pair", "released"),
    [
        (NUTS, False),
        (replace(NUTS, question="What is the wheel nut torque?"), False),
        (replace(NUTS, answer=NUTS.answer.rstrip(".")), False),
        (replace(NUTS, reviewed="2026-01-05"), False),
        (replace(NUTS, reviewed="No"), False),
        *((replace(NUTS, reviewed=same), False) for same in ("1/5/2026", "05.01.26", "5 Jan 2026")),
        (replace(NUTS, reviewed="46027"), False),
        (replace(NUTS, reviewed="2026-05-01"), True),
        (replace(NUTS, reviewed="2026-03-01"), True),
        (replace(NUTS, answer="Tighten them to 130 Nm."), True),
    ],
)
def test_a_hold_lasts_until_the_answer_is_changed_or_reviewed(edition, pair, released):
    edition([replace(NUTS, reviewed="2026-01-05")])
    edition(None, TORQUE)
    assert edition(None, TORQUE)[0].held
    assert bool(edition([pair], TORQUE)[0].held) != released


def test_a_number_that_the_manual_contradicts_is_pointed_out(edition, caplog):
    edition([TOWING, replace(TOWING, question="What is the towing limit?", answer="1500 kg.")])
    assert not caplog.text
    edition([replace(NUTS, answer="Tighten the wheel nuts to 105 Nm.")])
    assert "says 105 nm, but the manual says 150 nm" in caplog.text


def stored(folder, entries):
    folder.mkdir()
    write_approved(folder, entries)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def bundle_in(folder):
    return SimpleNamespace(members=lambda series: {path.name: path for path in folder.iterdir()})


def test_a_correction_changes_one_small_file(tmp_path):
    entries = [ApprovedAnswer(f"Question {n}?", f"Answer {n}.", bytes(768)) for n in range(1000)]
    before = stored(tmp_path / "a", entries)
    after = stored(tmp_path / "b", [*entries[:0:-1], replace(entries[0], answer="Mended.")])
    [changed] = [data for name, data in after.items() if data != before[name]]
    assert len(changed) < 40_000


def test_stored_answers_come_back_and_a_newer_format_is_refused(tmp_path, edition):
    entries = edition([TOWING, NUTS])
    name, data = stored(tmp_path / "a", entries).popitem()
    assert read_approved(bundle_in(tmp_path / "a")) == entries
    (tmp_path / "a" / name).write_text(json.dumps(json.loads(data) | {"version": 2}))
    with pytest.raises(JumpseatError, match="Upgrade"):
        read_approved(bundle_in(tmp_path / "a"))


def test_an_overlong_answer_is_refused_with_its_line(tmp_path):
    (tmp_path / "a.csv").write_text(f"question,answer\nWhy?,{'So. ' * 600}\n")
    with pytest.raises(JumpseatError, match="line 2: the answer has more than 2,000"):
        read_pairs(tmp_path / "a.csv")


def matcher(embedder, questions, held=()):
    def vector(text):
        return to_fixed_point(embedder.embed(text))

    entries = [
        ApprovedAnswer(q, q, vector(q).tobytes(), held="why" * (q in held)) for q in questions
    ]
    answers = FaqMatcher(entries, embedder, "en")
    return lambda asked: (entry := answers.match(asked, vector(asked))) and entry.question


TWINS = [
    ("What is the front tyre pressure?", "how much air goes in the front tires"),
    ("What is the rear tyre pressure?", "how much air do the back tires need"),
    ("How do I turn on the fog lights?", "how can I switch the fog lamps on"),
    ("How do I turn off the fog lights?", "how can I switch the fog lamps off"),
    ("How do I open the bonnet?", "how do I pop the hood"),
    ("How do I close the bonnet?", "shutting the hood"),
    ("How do I lock the doors?", "what's the way to lock the doors"),
    ("How do I unlock the doors?", "what's the way to unlock the doors"),
    ("What is the maximum tyre pressure?", "what's the highest tire pressure"),
    ("What is the minimum tyre pressure?", "what's the lowest tire pressure"),
    ("What does error 17 mean?", "it's showing fault code seventeen"),
    ("What does error 71 mean?", "it's showing fault code 71"),
    ("How do I check the engine oil?", "checking the oil"),
    ("How do I check the brake fluid?", "how can I inspect the brake fluid"),
    ("How often should I check the engine oil?", "when does the motor oil need checking"),
    ("Why does the horn sound?", "how come the horn sounds"),
    ("Why does the horn not sound?", "how come the horn won't sound"),
]


@pytest.mark.parametrize(("question", "paraphrase"), TWINS)
def test_a_paraphrase_gets_its_own_answer_and_never_its_twins(embedder, question, paraphrase):
    questions = [own for own, _ in TWINS]
    assert matcher(embedder, questions)(paraphrase) == question
    assert matcher(embedder, questions, held=[question])(paraphrase) is None
    others = matcher(embedder, [own for own in questions if own != question])
    assert (others(question), others(paraphrase)) == (None, None)


def test_a_number_is_found_among_many_questions_that_differ_in_nothing_else(embedder):
    match = matcher(embedder, [f"What does error {n} mean?" for n in range(100, 160)])
    for number in range(100, 160, 7):
        assert match(f"why is it showing code {number}") == f"What does error {number} mean?"
    assert match("what does error 161 mean") is None


@pytest.mark.parametrize("question", ["?", "the", "9" * 1000, "oil " * 250, "\\1 (", "机油"])
def test_odd_questions_match_nothing(embedder, question):
    assert matcher(embedder, ["What does error 17 mean?"])(question) is None
