import pytest

from jumpseat.guide.generation.candidates import make_candidates
from jumpseat.guide.generation.verifier import find_fault


@pytest.mark.parametrize(
    ("sentence", "candidate"),
    [
        ("To fold it, simply press Fold (see Mirrors).", "Press Fold to fold it."),
        ("Note: The cap (2) should be turned to the left.", "Turn the cap to the left."),
        ("You should also use the app, which is quicker.", "Use the app."),
        ("For the van, the payload is 900 kg.", "The payload for the van is 900 kg."),
        ("The jack is located under the floor.", "The jack is under the floor."),
    ],
)
def test_a_direct_rewording_is_offered_and_passes_the_check(sentence, candidate):
    assert candidate in make_candidates(sentence)
    assert find_fault(candidate, sentence) == ""


@pytest.mark.parametrize(
    "sentence", ["If fog, rain or snow falls, slow down.", "Use 32 psi (front) on a full load."]
)
def test_nothing_is_offered_that_moves_or_drops_a_condition(sentence):
    assert make_candidates(sentence) == [sentence]


@pytest.mark.parametrize(
    "sentence",
    [
        "The green lamp should be illuminated.",
        "You should receive a text message.",
        "A click should be heard.",
        "The key must be detected.",
        "The belt must be replaced by a dealer.",
    ],
)
def test_what_the_listener_is_not_to_do_becomes_no_order(sentence):
    assert make_candidates(sentence) == [sentence]
