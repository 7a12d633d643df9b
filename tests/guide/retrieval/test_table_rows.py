import pytest

from jumpseat import Guide
from jumpseat.bundle.passages import MAX_ANSWER_WORDS, Passage, Section, Sentence
from jumpseat.guide.generation.rewording import shorten_passage
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.guide.retrieval.table_rows import merge_similar_rows
from jumpseat.text.length import spoken_words

FRONT, REAR = (Sentence(f"{axle} tires: 40 psi.", "fact", 0, None) for axle in ("Front", "Rear"))
WEAR = Sentence("Least tread depth of tires: 3 mm.", "fact", 0, None)
TEXT = Sentence("For a trailer, use these.", "text", 0, None)


def said(question, sentences, scores):
    """`scores` go by the sentences' places, from the best."""
    section = Section("manual.md", ("Tires",), tuple(sentences))
    passages = {index: Passage(section, (index,)) for index in scores}
    found = [Candidate(passage, passage, {}, scores[at]) for at, passage in passages.items()]
    return merge_similar_rows(found, question, "en").passage


def test_rows_that_answer_alike_come_in_the_manuals_order():
    assert said("tire pressure", [FRONT, REAR], {1: 10, 0: 9}).indices == (0, 1)


@pytest.mark.parametrize(
    ("question", "sentences", "scores"),
    [
        ("front tire pressure", [FRONT, REAR], {0: 10, 1: 10}),
        ("tire pressure", [FRONT, REAR], {0: 10, 1: 5}),
        ("tire pressure", [FRONT, WEAR], {0: 10, 1: 10}),
        ("tire pressure", [FRONT, TEXT, REAR], {0: 10, 2: 10, 1: 10}),
        ("tire pressure", [FRONT, Sentence(REAR.text, "fact", 1, None, ("GT",))], {0: 10, 1: 10}),
    ],
    ids=["named", "worse", "another subject", "another table", "another variant"],
)
def test_a_row_stays_alone(question, sentences, scores):
    assert said(question, sentences, scores).indices == (0,)


def test_a_generated_answer_keeps_every_row():
    both = said("tire pressure", [FRONT, REAR], {0: 10, 1: 9})
    rows = [Passage(both.section, (index,)) for index in both.indices]
    assert shorten_passage(both, rows[0], lambda row: -5.0 * row.indices[0], rows) == both


def test_a_long_table_is_not_read_out():
    passage = said("tire pressure", [FRONT] * 40, dict.fromkeys(range(40), 10))
    assert MAX_ANSWER_WORDS / 2 < spoken_words(passage.quote) <= MAX_ANSWER_WORDS


def test_a_driver_hears_each_wheels_pressure_unless_they_name_one(sample_bundle):
    guide = Guide.open(sample_bundle)
    both = guide.ask("What pressure should the tires have?").answer
    assert both.index("18-inch") < both.index("20-inch")
    assert "18-inch" not in guide.ask("What pressure for 20-inch wheels?").answer
