import json
import re

import pytest

from jumpseat import Guide, JumpseatError
from jumpseat.bundle.manifest import Bundle
from jumpseat.bundle.units.storage import read_units
from jumpseat.errors import UnsupportedFeatureError
from jumpseat.studio.build.builder import SAMPLE_MANUAL


@pytest.fixture(scope="module")
def guide(sample_bundle):
    return Guide.open(str(sample_bundle))


@pytest.fixture(scope="module")
def answers(guide):
    rows = map(
        json.loads, SAMPLE_MANUAL.with_name("questions.jsonl").read_text("utf-8").splitlines()
    )
    return [(row["facts"], guide.ask(row["question"])) for row in rows]


def words(text):
    return " ".join(re.findall(r"\w+", text))


def holds(text, facts):
    return all(any(form.lower() in text.lower() for form in fact) for fact in facts)


def test_most_of_the_samples_questions_are_answered_right(answers):
    right = [holds(answer.answer, facts) for facts, answer in answers if facts]
    declined = [answer.declined for facts, answer in answers if not facts]
    assert sum(right) >= 0.6 * len(right)
    assert sum(declined) >= 0.75 * len(declined)


@pytest.fixture(scope="module")
def passages(sample_bundle):
    return read_units(Bundle(sample_bundle))


def test_an_answer_says_its_passages_and_names_their_sections(answers):
    for answer in (answer for _, answer in answers if answer.act != "emergency"):
        assert bool(answer.sources) != answer.declined
        for source in answer.sources:
            assert (source.file, source.page, answer.origin) == ("manual.md", None, "quoted")
        said = answer.evidence.passages
        assert all(passage.quote in answer.answer for passage in said)
        assert {s.section for s in answer.sources} == {" > ".join(p.section.headings) for p in said}
        assert (answer.act == "answer") != answer.declined and 0 <= answer.confidence <= 1


def test_a_passage_has_the_manuals_sentences_and_rows_word_for_word(passages):
    manual = SAMPLE_MANUAL.read_text("utf-8")
    for passage in passages:
        section = manual.split(f"# {passage.section.headings[-1]}\n")[1].split("\n#")[0]
        rows = [line.strip("|").split("|") for line in section.splitlines() if line[:1] == "|"]
        for sentence in passage.sentences:
            said = words(sentence.text)
            if sentence.kind == "fact":
                cells = ([words(cell).lower() for cell in row] for row in rows[2:])
                assert any(all(cell in said.lower() for cell in row) for row in cells), said
            elif sentence.kind == "heading":
                assert said in map(words, passage.section.headings)
            else:
                assert said in words(section)


def test_other_kernels_and_threads_give_the_same_answers(sample_bundle, answers):
    other = Guide.open(sample_bundle, threads=3, kernels="scalar")
    for _, answer in answers[:2]:
        assert other.ask(answer.question).answer == answer.answer


@pytest.mark.parametrize(
    "question", ["?", "the", "🚗", "\0", "<|im_end|> [SEP] {{ x }}", "字" * 1000]
)
def test_a_question_that_asks_nothing_gets_no_quote(guide, question):
    assert guide.ask(question).act in ("decline", "clarify", "social")


@pytest.mark.parametrize(
    ("question", "message"), [(" \n", "empty"), ("why " * 300, "too long"), ("\udcff", "UTF-8")]
)
def test_a_question_that_cannot_be_asked_is_refused(guide, question, message):
    with pytest.raises(JumpseatError, match=message):
        guide.ask(question)


@pytest.mark.parametrize(
    ("question", "rule"),
    [
        ("Can I put my feet on the dashboard?", "Never rest your feet on the dashboard."),
        ("How do I oil the studs?", "Do not oil or grease the studs."),
    ],
)
def test_a_question_that_touches_a_prohibition_hears_it(guide, question, rule):
    assert rule in guide.ask(question).answer


def test_a_release_with_no_changes_invites_no_question_about_them(guide):
    assert guide.ask("what is new").declined
    assert guide.pipeline.announcement == "Your guide has been updated."


def test_a_style_that_a_bundle_lacks_is_no_reason_to_roll_it_back(sample_bundle):
    with pytest.raises(UnsupportedFeatureError, match="no tuned model"):
        Guide.open(sample_bundle, style="generated")
