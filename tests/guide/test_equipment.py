import pytest
from support.texts import passages_of

from jumpseat.guide.equipment import Equipment
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.manual import ApplicabilityTag, Block, BlockKind
from jumpseat.text.languages import LANGUAGES

DIESEL, PETROL = (
    ApplicabilityTag("Diesel", optional=False),
    ApplicabilityTag("Petrol", optional=False),
)


def tagged(text, *tags):
    return passages_of(Block(BlockKind.TEXT, text, tags=tags), headings=("Sunroof",))[0]


@pytest.mark.parametrize(
    ("text", "tag", "fitted", "said"),
    [
        ("Wait for the lamp.", DIESEL, [], "For Diesel only: Wait for the lamp."),
        ("On a diesel, wait.", DIESEL, [], "On a diesel, wait."),
        ("Check it at idle.", ApplicabilityTag("AT", False), [], "For AT only: Check it at idle."),
        (
            "Steer.",
            ApplicabilityTag("Enhanced Pilot", True),
            ["Pilot"],
            "Steer. This needs Enhanced Pilot.",
        ),
        ("Slide it.", ApplicabilityTag("", True), [], "Slide it. This is an optional extra."),
        ("Slide it (if equipped).", ApplicabilityTag("", True), [], "Slide it (if equipped)."),
        ("Slide it.", ApplicabilityTag("", True), ["sunroof"], "Slide it."),
        (
            "Touch Maps.",
            ApplicabilityTag("Plus Pack", True),
            ["diesel"],
            "Touch Maps. This needs Plus Pack.",
        ),
        ("Touch Maps.", ApplicabilityTag("Plus Pack", True), ["plus pack"], "Touch Maps."),
    ],
)
def test_a_listener_hears_what_a_quote_is_limited_to(text, tag, fitted, said):
    assert Equipment(fitted).add_applicability(tagged(text, tag), LANGUAGES["en"].phrases) == said


@pytest.mark.parametrize(
    ("fitted", "question", "first"),
    [
        ([], "how much oil", "3.5 l."),
        (["1.5 diesel engine"], "how much oil", "4 l."),
        ("diesel", "how much oil", "4 l."),
        (["gasoline"], "how much oil", "3.5 l."),
        (["diesel"], "how much oil in the petrol one", "3.5 l."),
    ],
)
def test_a_car_hears_about_its_own_variant(fitted, question, first):
    passages = {2: tagged("3.5 l.", PETROL), 1: tagged("4 l.", DIESEL)}
    candidates = [Candidate(passage, passage, {}, score) for score, passage in passages.items()]
    assert Equipment(fitted).demote_other_variants(candidates, question)[0].passage.quote == first
