import re

import pytest

from jumpseat import Guide
from jumpseat.text.languages import LANGUAGES

SAYS = LANGUAGES["en"].phrases
WHEEL = "How do I change a wheel?"


@pytest.fixture(scope="module")
def guide(sample_bundle):
    return Guide.open(sample_bundle)


def test_a_procedure_comes_a_few_steps_at_a_time(guide):
    talk = guide.conversation()
    turns = [talk.ask(WHEEL)]
    while not turns[-1].declined:
        turns.append(talk.ask("next"))
    steps = [re.findall(r"(?:^| )(\d)\. ", turn.answer) for turn in turns]
    assert [step for turn in steps for step in turn] == list("12345")
    assert turns[0].answer.endswith(SAYS.say_next)
    assert SAYS.say_next not in turns[-2].answer
    assert all(turn.sources for turn in turns[:-1])
    assert "supported only by a jack" in turns[-2].answer
    assert turns[-1].answer == SAYS.nothing_more


def test_repeat_says_the_same_and_keeps_the_place(guide):
    talk, other = guide.conversation(), guide.conversation()
    first = talk.ask(WHEEL)
    again = talk.ask("Repeat that")
    assert (again.question, again.answer) == ("Repeat that", first.answer)
    other.ask(WHEEL)
    assert talk.ask("next").answer == other.ask("next").answer != first.answer


def test_tell_me_more_adds_to_the_answer(guide):
    talk = guide.conversation()
    first, more = talk.ask("Which battery does the key fob take?"), talk.ask("Tell me more")
    assert "CR2450" in first.answer
    assert (more.sources, more.declined) == (first.sources, False)
    assert "CR2450" not in more.answer


def test_a_follow_up_keeps_the_question_and_changes_its_subject(guide):
    talk = guide.conversation()
    assert "3 years" in talk.ask("How often should I replace the brake fluid?").answer
    assert "2 years" in talk.ask("And the cabin filter?").answer


def test_after_a_declined_question_only_next_returns_to_the_earlier_one(guide):
    talk = guide.conversation()
    talk.ask(WHEEL)
    assert talk.ask("Who won the cup final?").declined
    assert talk.ask("Tell me more").declined
    assert "star pattern" in talk.ask("next").answer


def test_preparing_changes_nothing(guide):
    talk = guide.conversation()
    talk.ask(WHEEL)
    second = talk.prepare("next").answer
    talk.prepare("How do I open the hood?")
    assert talk.ask("next").answer == second
    assert talk.ask("next").answer != second


@pytest.mark.parametrize("text", ["next", "repeat", "tell me more"])
def test_questions_outside_a_conversation_stand_alone(guide, text):
    assert SAYS.say_next not in guide.ask(WHEEL).answer
    answer = guide.ask(text)
    assert (answer.answer, answer.declined) == (SAYS.nothing_asked, True)


def test_a_first_edition_has_no_news(guide):
    assert guide.ask("What's new?").answer == SAYS.nothing_new
