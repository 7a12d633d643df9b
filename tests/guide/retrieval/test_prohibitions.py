import pytest
from support.texts import passages_of

from jumpseat.bundle.passages import MAX_ANSWER_WORDS, as_single_sentences
from jumpseat.guide.retrieval.prohibitions import append_prohibition, find_prohibition
from jumpseat.guide.retrieval.ranking import Candidate
from jumpseat.manual import Block, BlockKind

CAP = "Never remove the radiator cap while the engine is hot."
LIST = (
    "Never do any of these:",
    Block(BlockKind.ITEM, "Smoke."),
    Block(BlockKind.ITEM, "Fill a can indoors."),
)


def rule_for(question, *blocks, language="en"):
    passages = passages_of(*blocks)
    candidates = [Candidate(passage, passage, {}, 0) for passage in passages]
    found = find_prohibition(
        question,
        candidates,
        {line.search_text: 0 for line in as_single_sentences(passages)},
        language,
    )
    return found and found[0].quote


@pytest.mark.parametrize(
    ("question", "blocks", "language", "rule"),
    [
        ("how do I remove the radiator cap", ["Turn the radiator cap.", CAP], "en", CAP),
        ("is it OK to fill a can indoors", LIST, "en", f"{LIST[0]} Fill a can indoors."),
        (
            "can I touch the fan",
            ["Do not do any of the following.", Block(BlockKind.ITEM, "Touch the fan.")],
            "en",
            "Do not do any of the following. Touch the fan.",
        ),
        ("what is the oil level", ["If the oil level is low, do not drive."], "en", None),
        ("what colour is the radiator grille", [CAP], "en", None),
        ("how do I remove the cap", ["Remove the cap if the lamps do not work."], "en", None),
        (
            "Darf ich den Filter waschen?",
            ["Den Filter nie waschen."],
            "de",
            "Den Filter nie waschen.",
        ),
        ("可以拆卸电池吗？", ["请勿拆卸电池。"], "zh", "请勿拆卸电池。"),
    ],
)
def test_a_question_in_a_rules_words_touches_it(question, blocks, language, rule):
    assert rule_for(question, *blocks, language=language) == rule


def test_an_answer_makes_room_for_the_rule_but_keeps_its_point():
    (rule,) = passages_of(CAP)
    passage = passages_of(" ".join(f"Step {'word ' * 14}number {n}." for n in "ABCD"))[0]
    first, *_, last = as_single_sentences([passage])
    shortened, heard = append_prohibition(Candidate(passage, first, {}, 0), rule)
    assert (shortened.indices, heard) == ((0, 1, 2), rule)
    assert len(f"{shortened.quote} {CAP}".split()) <= MAX_ANSWER_WORDS
    assert append_prohibition(Candidate(passage, last, {}, 0), rule) is None
