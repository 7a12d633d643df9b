import json

import pytest

from jumpseat import JumpseatError
from jumpseat.studio.evaluation.questions import read_questions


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
