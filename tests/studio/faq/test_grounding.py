from jumpseat.bundle.approved import GroundingPassage
from jumpseat.studio.faq.grounding import find_number_conflict


def test_a_conflict_is_found_however_its_unit_is_spelled():
    grounds = [
        GroundingPassage("manual.md", (), (None,), ("The tank holds 35 litres.", "It has 5 seats."))
    ]
    assert find_number_conflict("It holds 40 L.", grounds) == "says 40 l, but the manual says 35 l"
    assert (
        find_number_conflict("It has 7 seats.", grounds)
        == "says 7 seats, but the manual says 5 seats"
    )
    assert not find_number_conflict("It holds 35 L.", grounds)
