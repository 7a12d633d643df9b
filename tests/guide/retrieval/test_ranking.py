import math
import random

import pytest
from support.texts import units_of

from jumpseat import Guide
from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.guide.probability import softmax
from jumpseat.guide.retrieval.ranking import Candidate, add_context, select_units
from jumpseat.manual import Block, BlockKind

FRONT, REAR = (Block(BlockKind.FACT, f"{axle} tires: 40 psi.") for axle in ("Front", "Rear"))
WEAR = Block(BlockKind.FACT, "Least tread depth of tires: 3 mm.")


def select(question, *likely):
    candidates = [Candidate(unit, {"reranker": 2}, 0, probability) for unit, probability in likely]
    return [unit.quote for unit in select_units(candidates, question, "en")]


@pytest.mark.parametrize(
    ("question", "other", "probability", "count"),
    [
        ("tire pressure", REAR, 0.1, 2),
        ("front tire pressure", REAR, 0.1, 1),
        ("tire pressure", REAR, 0.01, 1),
        ("tire pressure", WEAR, 0.1, 1),
    ],
    ids=["alike", "named", "unlikely", "another subject"],
)
def test_a_row_comes_with_those_that_the_question_does_not_tell_from_it(
    question, other, probability, count
):
    best, rival = units_of(FRONT, other)
    assert len(select(question, (best, 0.7), (rival, probability))) == count


def test_a_long_table_is_not_read_out():
    rows = units_of(*(Block(BlockKind.FACT, f"Tires of {n} inches: 40 psi.") for n in range(40)))
    said = " ".join(select("tire pressure", *((row, 0.02) for row in rows)))
    assert MAX_ANSWER_WORDS / 2 < len(said.split()) <= MAX_ANSWER_WORDS


def test_a_prohibition_is_heard_from_any_section_and_another_statement_only_if_it_is_close():
    (how,), (rule,), (other,) = map(
        units_of, ["The seat has anchors.", "Never put a child seat in front.", "Seats are grey."]
    )
    assert select("", (how, 0.5), (other, 0.1), (rule, 0.1)) == [how.quote, rule.quote]
    assert select("", (how, 0.5), (other, 0.3)) == [how.quote, other.quote]


def test_context_fills_an_answer_up_to_its_length_and_after_any_prohibition():
    first, second, third, rule = units_of(
        "The seat has anchors.", "Seats are grey.", "Belts are black.", "Never cut a belt."
    )
    assert add_context([first, rule], [second, third], 11) == [first, rule, second]
    assert add_context([first, second, rule], [third], 0) == [first, rule, second]


def test_softmax_agrees_with_the_c_library():
    rng = random.Random(0)
    for _ in range(50):
        scores = [rng.uniform(-30, 30) for _ in range(20)]
        total = sum(map(math.exp, scores))
        assert softmax(scores) == pytest.approx([math.exp(s) / total for s in scores], abs=1e-10)


def test_a_driver_hears_each_wheels_pressure_unless_they_name_one(sample_bundle):
    guide = Guide.open(sample_bundle)
    both = guide.ask("What pressure should the tires have?").answer
    assert "18-inch" in both and "20-inch" in both
    assert "18-inch" not in guide.ask("What pressure for 20-inch wheels?").answer
