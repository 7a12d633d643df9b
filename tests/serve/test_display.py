"""What a screen is told about a manual and its answers."""

import pytest

from jumpseat.bundle.passages import Passage, Section, Sentence
from jumpseat.guide.answer import Answer, Evidence
from jumpseat.guide.dialogue.reading import Reader
from jumpseat.guide.dialogue.state import Bookmark, DialogueState
from jumpseat.serve.display import name_product, split_answer


@pytest.mark.parametrize(
    ("files", "tops", "name"),
    [
        (["manual.md"], ["Orvane Tessel Owner’s Manual"], "Orvane Tessel"),
        (["a.pdf"], ["Bedienungsanleitung – Falke 3"], "Falke 3"),
        (["a.md"], ["云雀用户手册"], "云雀"),
        (["city_bike.pdf"], ["Brakes", "Gears"], "City Bike"),
        (["falke.pdf"], ["Owner's Manual"], "Falke"),
        (["manual.pdf"], ["Brakes", "Gears"], ""),
        (["brakes.md", "gears.md"], ["Brakes", "Gears"], ""),
    ],
)
def test_the_product_is_named_by_the_top_heading_or_else_the_file(files, tops, name):
    assert name_product([Section(file, (top,), ()) for file in files for top in tops]) == name


def test_what_the_guide_adds_stays_with_the_sentence_that_it_qualifies():
    sentences = (
        Sentence("Caution: Hot.", "warning", 0, None),
        Sentence("Wait.", "warning", 0, None),
        Sentence("Open it.", "text", 1, None),
    )
    text = "There are 2 steps. Caution: Hot. Wait. For GT only: 1. Open it. This needs a key."
    evidence = Evidence((Passage(Section("", (), sentences), (0, 1, 2)),), text=text)
    segments = split_answer(Answer("", f"{text} Say next.", False, evidence=evidence))
    assert [(each["kind"], each["text"].strip()) for each in segments] == [
        ("text", "There are 2 steps."),
        ("warning", "Caution: Hot. Wait."),
        ("step", "For GT only: 1. Open it."),
        ("text", "This needs a key."),
        ("prompt", "Say next."),
    ]


def test_every_turn_of_the_sample_keeps_its_words_and_marks_its_warnings(guide):
    pipeline, warnings = guide.pipeline, 0
    for unit in pipeline.search.units:
        script = pipeline.write_script([unit])
        for at in range(len(script.turns)):
            answer = Reader(pipeline, True).say(DialogueState(), Bookmark(script, at)).answer
            segments = split_answer(answer)
            assert "".join(each["text"] for each in segments) == answer.answer
            marked = "".join(each["text"] for each in segments if each["kind"] == "warning")
            for sentence in (each for own in answer.evidence.passages for each in own.sentences):
                warnings += sentence.kind == "warning"
                assert sentence.kind != "warning" or sentence.text in marked
    assert warnings
