from collections import Counter
from pathlib import Path

import pytest
from support.wordings import count_groups, read_queues

from jumpseat.cli.fleet.paraphrases import EngineQuestionEmbedder
from jumpseat.fleet.review.clustering import QuestionClusterer
from jumpseat.models.defaults import default_embedder
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.model

HELD_OUT = Path(__file__).with_name("wordings_held_out.txt")


def open_embedder(language):
    return EngineQuestionEmbedder(as_gguf(default_embedder(language), "q8_0"), language)


def test_paraphrases_are_grouped_and_opposites_share_only_a_topic():
    clusterer = QuestionClusterer(open_embedder("en"))
    questions = {
        "front": "What is the front tire pressure?",
        "again": "what pressure should the front tyres have",
        "rear": "What is the rear tire pressure?",
        "seats": "How do I turn on the massage seats?",
    }
    clusterer.update(questions)
    leaders = clusterer.list_question_leaders()
    assert leaders["front"] == leaders["again"] and len({*leaders.values()}) == 3
    assert [*clusterer.list_topic_leaders().values()] == ["front", "front", "front", "seats"]


@pytest.mark.long
def test_held_out_wordings_of_one_question_make_one_group():
    embedder, counts = open_embedder("en"), Counter()
    for language, questions in read_queues(HELD_OUT):
        if language == "en":
            counts += count_groups(embedder, questions)
    print(dict(counts))
    assert counts["whole"] >= 0.85 * counts["questions"]
    assert counts["mixed"] < 0.05 * counts["groups"]
