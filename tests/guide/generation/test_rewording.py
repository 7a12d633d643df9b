import pytest

from jumpseat.bundle.passages import Passage
from jumpseat.guide.generation.rewording import (
    VerifiedWording,
    may_shorten,
    shorten_passage,
    verify_draft,
)
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.guide.retrieval.retriever import RetrievalResult
from jumpseat.manual import Block, BlockKind, ManualSection
from jumpseat.studio.build.passages import chunk_section

WARNING = "Warning: Never drive with the flap open."


def part_around(text, *blocks, read=None):
    passages = chunk_section(ManualSection("manual.md", ("Roof", "Flap"), blocks))
    index = next(i for i, s in enumerate(passages[0].section.sentences) if text in s.text)
    point = Passage(passages[0].section, (index,))
    return point, shorten_passage(
        passages[0], point, read or (lambda one: 5 * (one == point)), passages
    )


def flap():
    text = "The flap is made of glass. To tilt the flap, simply press the rear switch."
    return part_around("To tilt", Block(BlockKind.TEXT, text), Block(BlockKind.WARNING, WARNING))


def test_a_warning_is_said_word_for_word():
    said = verify_draft("Press the rear switch to tilt the flap.", *flap())
    assert said == VerifiedWording(f"Press the rear switch to tilt the flap. {WARNING}")


def test_a_failed_check_gives_its_reason_and_no_wording():
    said = verify_draft("Press the front switch to tilt the flap.", *flap())
    assert said == VerifiedWording("", "adds “front”")


def test_a_copy_is_a_quote():
    assert (
        verify_draft("To tilt the flap, simply press the rear switch.", *flap())
        == VerifiedWording()
    )


def test_a_sentence_keeps_what_it_leans_on_and_its_exception():
    text = (
        "The flap is tinted. If the lamp is blue, the motor is cold. You may close the flap. "
        "However, ice can jam it. The frame is steel."
    )
    _, part = part_around("You may", Block(BlockKind.TEXT, text))
    assert part.quote == text.removeprefix("The flap is tinted. ").removesuffix(
        " The frame is steel."
    )


@pytest.mark.parametrize(
    ("point", "text"),
    [
        ("You can", "You can open the cap by hand. Only do this when the engine is cold."),
        ("The limit", "The limit is 900 kg. This applies to braked trailers."),
        ("A red", "A red lamp means a brake fault. Call a garage immediately."),
        ("Wipe", "Park on level ground. Wait five minutes. Wipe the dipstick. Put the cap on."),
        ("Pull it", "The dipstick is yellow. Pull it out to see the level."),
        ("The lamp", "A second press ends the test. The lamp comes on again."),
        ("After that", "Let the engine cool for an hour. After that, remove the cap."),
    ],
)
def test_a_condition_in_a_sentence_of_its_own_is_kept(point, text):
    assert part_around(point, Block(BlockKind.TEXT, text))[1].quote == text


def test_a_procedure_stays_whole_and_costs_no_reranking():
    steps = ["1. Let the engine cool.", "2. Remove the cap.", "3. Add coolant."]
    _, part = part_around(
        "Remove", *(Block(BlockKind.STEP, step) for step in steps), read=pytest.fail
    )
    assert part.quote == " ".join(steps)


def test_a_sentence_that_answers_about_as_well_stays():
    logits = {"The flap is glass.": 0, "The flap tilts.": 4.5, "The flap slides.": 5}
    block = Block(BlockKind.TEXT, " ".join(logits))
    _, part = part_around("slides", block, read=lambda one: logits[one.quote])
    assert part.quote == "The flap tilts. The flap slides."


def test_a_best_sentence_of_several_sentences_as_in_format_1_is_quoted():
    point, passage = flap()
    whole = Passage(passage.section, (0, 1))
    results = (
        RetrievalResult("", {}, [Candidate(whole, found, {}, 0)], {}, 0, None, (whole,))
        for found in (point, whole)
    )
    assert list(map(may_shorten, results)) == [True, False]
