import re

import pytest

from jumpseat import Guide
from jumpseat.text.languages import LANGUAGES

SAYS = LANGUAGES["en"].phrases
WHEEL = "How do I change a wheel?"


@pytest.fixture(scope="module")
def guide(sample_bundle):
    return Guide.open(sample_bundle)


def steps_in(answer):
    return [int(number) for number in re.findall(r"(?:^| )(\d)\. ", answer.answer)]


def read_to_the_end(talk, question):
    turns = [talk.ask(question)]
    while turns[-1].more:
        turns.append(talk.ask("next"))
    return turns


@pytest.mark.parametrize(("question", "count"), [(WHEEL, 5), ("How do I use cruise control?", 4)])
def test_a_procedure_comes_whole_a_step_or_two_at_a_time(guide, question, count):
    turns = read_to_the_end(guide.conversation(), question)
    assert turns[0].answer.startswith(f"There are {count} steps.")
    assert [step for turn in turns for step in steps_in(turn)] == list(range(1, count + 1))
    assert [turn.answer.endswith(SAYS.say_next) for turn in turns] == [turn.more for turn in turns]
    assert all(turn.sources and len(steps_in(turn)) <= 2 for turn in turns)


def test_the_gravest_warning_comes_before_the_first_step(guide):
    said = " ".join(turn.answer for turn in read_to_the_end(guide.conversation(), WHEEL))
    assert said.index("supported only by a jack") < said.index("1. ")


def test_a_driver_moves_about_in_a_procedure(guide):
    talk = guide.conversation()
    first, second = talk.ask(WHEEL), talk.ask("next")
    assert talk.ask("say that again").answer == second.answer
    assert talk.ask("go back").answer == first.answer
    assert 4 in steps_in(talk.ask("step four"))
    assert re.search(r"step [45] of 5", talk.ask("how many are left?").answer)
    assert "Changing a wheel" in talk.ask("what page is that on?").answer
    assert talk.ask("step nine").act == "clarify"
    assert talk.ask("start over").answer == first.answer


@pytest.mark.parametrize("aside", ["how tight?", "Who won the cup final?", "thanks", "stop"])
def test_a_procedure_goes_on_after_anything_else(guide, aside):
    talk, other = guide.conversation(), guide.conversation()
    for each in (talk, other):
        each.ask(WHEEL)
    reply = talk.ask(aside)
    assert ("111 lb-ft" in reply.answer) == (aside == "how tight?")
    assert reply.more == (aside != "stop")
    rest = [turn.answer for turn in read_to_the_end(other, "next")]
    assert [turn.answer for turn in read_to_the_end(talk, "next")][-len(rest) :] == rest


def test_one_step_leads_to_its_whole_procedure_from_the_start(guide):
    turns = read_to_the_end(guide.conversation(), "How tight should the wheel nuts be?")
    assert "111 lb-ft" in turns[0].answer
    assert [step for turn in turns[1:] for step in steps_in(turn)] == [1, 2, 3, 4, 5]


def test_tell_me_more_adds_to_the_answer(guide):
    talk = guide.conversation()
    first, more = talk.ask("How often should I rotate the tires?"), talk.ask("Tell me more")
    assert (more.sources, more.declined) == (first.sources, False)
    assert first.evidence.text not in more.answer


@pytest.mark.parametrize(
    ("turns", "fact"),
    [
        (["How often should I replace the brake fluid?", "And the cabin filter?"], "2 years"),
        (["How do I use the tire repair kit?", "how fast can I drive with it?"], "50 mph"),
        (["What pressure for 20-inch wheels?", "and 18 inch?"], "39 psi"),
        (["How do I open the hood?", "Which battery does the key fob take?"], "CR2450"),
        (["What pressure for 20-inch wheels?", "Who wrote Hamlet?", "and 18 inch?"], "39 psi"),
    ],
    ids=["ellipsis", "pronoun", "figure", "new subject", "after a decline"],
)
def test_a_follow_up_is_understood_from_the_questions_before_it(guide, turns, fact):
    talk = guide.conversation()
    assert fact in [talk.ask(turn) for turn in turns][-1].answer


def test_two_questions_in_one_get_both_answers(guide):
    asked = "Which battery does the key fob take, and how often should I replace the brake fluid?"
    assert re.search("CR2450.*3 years", guide.ask(asked).answer)


@pytest.mark.parametrize(
    ("said", "kind"),
    [
        ("There's a fire in the car", "fire"),
        ("There's smoke coming from the bonnet", "fire"),
        ("My brakes have failed!", "brakes"),
        ("my baby is locked in the car", "trapped"),
    ],
)
def test_an_emergency_gets_its_fixed_text_and_drops_what_was_under_way(guide, said, kind):
    talk = guide.conversation()
    talk.ask(WHEEL)
    answer = talk.ask(said)
    assert (answer.act, answer.declined, answer.sources) == ("emergency", False, [])
    assert answer.answer == f"{LANGUAGES['en'].emergencies[kind].text} {SAYS.say_next_when_safe}"
    assert "jack" not in talk.ask("next").answer


def test_a_command_is_not_claimed_to_be_done_and_the_manuals_way_is_offered(guide):
    talk = guide.conversation()
    answer = talk.ask("Please open the charge port")
    assert (answer.act, answer.more) == ("command", True)
    assert answer.answer.startswith(SAYS.command)
    assert "charge port" in talk.ask("yes").answer.lower()


def test_a_vague_question_is_asked_back_and_the_reply_narrows_it(guide):
    talk = guide.conversation()
    assert (talk.ask("a light came on").answer, talk.ask("repeat").act) == (
        SAYS.which_lamp,
        "clarify",
    )
    assert "tire pressure" in talk.ask("amber, like a horseshoe").answer.lower()


def test_preparing_changes_nothing(guide):
    talk = guide.conversation()
    talk.ask(WHEEL)
    second = talk.prepare("next").answer
    talk.prepare("How do I open the hood?")
    assert talk.ask("next").answer == second
    assert talk.ask("next").answer != second


@pytest.mark.parametrize("text", ["next", "repeat", "tell me more", "go back"])
def test_questions_outside_a_conversation_stand_alone(guide, text):
    assert guide.ask(WHEEL).answer.endswith(SAYS.more_follows)
    answer = guide.ask(text)
    assert (answer.answer, answer.declined) == (SAYS.nothing_asked, True)


def test_a_first_edition_has_no_news(guide):
    assert guide.ask("What's new?").answer == SAYS.nothing_new
