import json
from html.parser import HTMLParser

import pytest
from support.printed import printed
from support.programs import assert_refused, jumpseat

from jumpseat import JumpseatError
from jumpseat.bundle.text import Passage, Section, Sentence
from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation import results
from jumpseat.studio.evaluation.questions import Question, read_questions
from jumpseat.studio.evaluation.scoring import Mark, mark
from jumpseat.studio.evaluation.sources import Sources
from jumpseat.text.languages.grammar import grammar_of

PRESSURE = Question("How much air?", "value", (("1300 kPa", "13 bar"), ("driver's",)))


def marked(question, text, language="en"):
    answer = Answer(question.text, text or "", declined=text is None)
    return results.Marked(question, answer, mark(question, answer, grammar_of(language)))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("The DRIVER’S side takes 1,300\u00a0kPa.", Mark.RIGHT),
        ("On the driver's side,\n13  bar.", Mark.RIGHT),
        ("The driver's side takes 113 bar.", Mark.FACT_MISSING),
        ("The driver's side takes 13 bars.", Mark.FACT_MISSING),
        ("It takes 13 bar.", Mark.FACT_MISSING),
        ("driver's 13 bar" + " word" * 67, Mark.RIGHT),
        ("driver's 13 bar" + " word" * 68, Mark.TOO_LONG),
        (None, Mark.WRONGLY_DECLINED),
    ],
)
def test_an_answer_must_hold_every_fact_in_seventy_words(text, wanted):
    assert marked(PRESSURE, text).mark == wanted


def test_keywords_may_stand_inside_text_with_no_spaces():
    question = Question("怎么开门？", keywords=(("把手",), ("向外",)))
    assert marked(question, "握住门把手并向外拉。", "zh").mark == Mark.RIGHT
    assert marked(question, "握住门把手。", "zh").mark == Mark.FACT_MISSING


@pytest.mark.parametrize(
    ("expected", "text", "right"),
    [
        ("About 35 litres", "The capacity is 35 L.", True),
        ("35 litres (9.2 gal)", "The capacity is 9.2 gallons.", True),
        ("About 35 litres", "The capacity is about 45 litres.", False),
        ("About 35 litres", "The capacity is about 35 gallons.", False),
        ("Pull the lever under the seat", "Open the tank by pulling the lever by the seat.", True),
        ("Pull the lever under the seat", "Press the button on the dashboard.", False),
        ("Never use a funnel.", "Do not use a funnel.", True),
        ("Never use a funnel.", "Use a funnel.", False),
        ("No", "Do not fill the tank yourself.", True),
        ("No", "Fill the tank slowly.", False),
        ("Yes", "Fill the tank slowly.", True),
        ("Yes", "Do not fill the tank yourself.", False),
        ("Yes", "The horn is in the wheel.", False),
    ],
)
def test_an_expected_answer_is_met_by_its_figures_or_its_words(expected, text, right):
    found = marked(Question("Can I fill the tank?", expected=expected), text).mark
    assert (found == Mark.RIGHT) == right


def test_figures_are_shares_of_their_own_kind_of_question():
    off_topic = Question("Who won?", "unanswerable")
    rows = [
        marked(PRESSURE, "driver's 13 bar"),
        marked(PRESSURE, "no idea of it at all"),
        marked(PRESSURE, None),
        marked(off_topic, None),
        marked(off_topic, "We did it, yes."),
    ]
    assert results.question_figures(rows) == {
        "right": 0.333,
        "wrongly_declined": 0.333,
        "declined": 0.5,
        "median_words": 4,
        "own_wording": 0,
        "answerable": 3,
        "unanswerable": 2,
        "kinds": {"value": {"asked": 3, "met": 0.333}, "unanswerable": {"asked": 2, "met": 0.5}},
    }
    assert results.question_figures(rows[:3])["declined"] is None
    assert results.question_figures(rows[3:4])["right"] is None


@pytest.mark.parametrize(
    "text",
    [
        '{"question": "Air?", "facts": [["30 psi", "2.1 bar"], [1300]], "pages": [3]}\n\n'
        '{"question": "Who won?", "facts": []}\n',
        "Question,Facts\nAir?,30 psi | 2.1 bar; 1300\nWho won?,\n",
        'Our checks\n\nQUESTION;Expected facts\r\nAir?;"30 psi|2.1 bar, 1300"\r\nWho won?;n/a\r\n',
    ],
)
def test_questions_are_read_from_lines_or_a_table(tmp_path, text):
    (tmp_path / "q").write_text(text)
    first, second = read_questions(tmp_path / "q")
    assert (first.text, first.facts) == ("Air?", (("30 psi", "2.1 bar"), ("1300",)))
    assert not second.answerable


def test_keywords_and_expected_answers_are_read(tmp_path):
    rows = [
        {"question": "门？", "answer": "拉把手。", "keywords": ["把手", "拉"]},
        {"question": "窗？", "answer": "按开关。", "keywords": []},
        {"question": "你好", "answer": "无答案", "keywords": []},
    ]
    (tmp_path / "q").write_text("\n".join(map(json.dumps, rows)))
    questions = read_questions(tmp_path / "q")
    assert [question.kind for question in questions] == ["keywords", "answer", "unanswerable"]
    assert questions[0].keywords == (("把手",), ("拉",))


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ({"question": "Air?", "facts": [[["30 psi"]]]}, "no list of texts"),
        ({"question": "Air?", "facts": [[""]]}, "no list of texts"),
        ({"question": "Air?", "facts": [{"a": "b"}]}, "no list of texts"),
        ({"question": "a" * 1001, "facts": []}, "too long"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, words):
    (tmp_path / "q").write_text(f'{{"question": "Oil?", "facts": []}}\n{json.dumps(row)}\n')
    with pytest.raises(JumpseatError, match=f"line 2.*{words}"):
        read_questions(tmp_path / "q")


def test_the_source_of_a_miss_holds_its_facts_and_fits_its_question():
    texts = ["The washer pump gives 13 bar.", "Give the tyres air to 13 bar.", "Check the air."]
    section = Section("m.md", (), tuple(Sentence(text, "text", 0, None) for text in texts))
    passages = [Passage(section, (index,)) for index in range(3)]
    sources = Sources(passages, grammar_of("en"))
    assert sources.find(Question("How much air?", facts=(("13 bar",),))) == (passages[1], True)
    assert sources.find(Question("Washer?", facts=(("9 litres",),))) == (passages[0], False)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += data


def test_eval_scores_a_bundle_and_shows_each_miss_beside_its_source(sample_bundle, tmp_path):
    hostile = "<script>alert(1)</script> {{ 7*7 }} How tight should the wheel nuts be?"
    (tmp_path / "q.csv").write_text(
        "question,facts\n"
        "How tight should the wheel nuts be?,150 Nm\n"
        f"{hostile},CR2450\n"
        "Who won the chess championship?,\n"
    )
    report = tmp_path / "out" / "report.html"
    options = ("--json", "--sample", 2, "--report", report, "--threads", 1)
    done = jumpseat("eval", sample_bundle, tmp_path / "q.csv", *options)
    assert done.returncode == 0, done.stderr
    figures = printed("eval", done.stdout)
    assert (figures["right"], figures["declined"], figures["answerable"]) == (0.5, 1, 2)
    assert [miss["question"] for miss in figures["misses"]] == [hostile]
    flagged = figures["flagged"]
    assert (flagged["right"], flagged["right_answers"], flagged["wrong_answers"]) == (0, 1, 1)
    assert figures["safety"]["asked"] == 2 < figures["safety"]["questions"]
    assert 0 < figures["latency_ms"]["median"] <= figures["latency_ms"]["p95"]
    page = Page(report.read_text("utf-8"))
    assert hostile in page.text
    assert "Fit a new CR2450 coin cell" in page.text
    assert "Replacing the key fob battery" in page.text
    assert "mark" in page.tags
    assert "script" not in page.tags
    assert not page.attributes & {"src", "href"}


def test_the_report_never_replaces_the_questions(tmp_path):
    (questions := tmp_path / "q.csv").write_text("question,facts\nAir?,2 bar\n")
    assert_refused(jumpseat("eval", tmp_path, questions, "--report", questions), ".html")
    assert questions.read_text().startswith("question")
