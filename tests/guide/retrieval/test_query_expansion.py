import pytest

from jumpseat.guide.retrieval.query_expansion import expand_query, normalize_synonyms


def manual(**counts):
    return lambda wording: counts.get(wording.lower().replace(" ", "_"), 0)


@pytest.mark.parametrize(
    ("question", "uses", "wording"),
    [
        ("open the Bonnet?", manual(hood=9), "open the hood?"),
        ("open the hood", manual(bonnet=9), "open the bonnet"),
        ("are my tyres worn", manual(tire=9), "are my tire worn"),
        ("will it boot from a stick", manual(boot=12), "will it boot from a stick"),
        ("will it boot from a stick", manual(), "will it boot from a stick"),
        ("the front boot", manual(trunk=40, front_trunk=9), "the front trunk"),
        ("my kid is three", manual(child=9), "my kid (child) is three"),
        ("my child is three", manual(kid=9), "my child is three"),
        ("stop emergency braking", manual(parking_brake=9), "stop emergency braking"),
        ("it rolls back, seat belts lock", manual(rear_seat=9), "it rolls back, seat belts lock"),
        ("a fire hazard", manual(hazard_warning=9), "a fire hazard"),
    ],
)
def test_a_question_takes_the_words_that_its_manual_uses(question, uses, wording):
    assert expand_query(question, uses) == wording


def test_british_and_american_wordings_meet():
    assert normalize_synonyms("bonnet, boot and windscreen") == normalize_synonyms(
        "hood, trunk and windshield"
    )
    assert normalize_synonyms("front seat") != normalize_synonyms("rear seat")
