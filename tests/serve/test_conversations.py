"""A chat's state is found from its messages, against one conversation that is never interrupted."""

import asyncio
from contextlib import closing

import pytest

from jumpseat.serve import conversations
from jumpseat.serve.conversations import Exchange
from jumpseat.serve.worker import GuideWorker

WHEEL, FOB = "How do I change a wheel?", "How do I replace the key fob battery?"
SIDE = "What is the maximum roof load?"
TURNS = [WHEEL, *["next", SIDE, "back", "back"] * 7, "next", "next"]


@pytest.fixture
def worker(device):
    with closing(GuideWorker(device, 1)) as worker:
        yield worker


@pytest.fixture
def history(guide, searches):
    conversation = guide.conversation()
    exchanges = [Exchange(turn, conversation.ask(turn).answer) for turn in TURNS]
    assert conversation.procedure.script.procedure.section.headings[-1] == "Changing a wheel"
    searches.clear()
    return exchanges


def reply(worker, question, history):
    return asyncio.run(worker.answer_after(question, history)).answer.answer


@pytest.mark.parametrize("window", [len(TURNS), 2])
def test_a_long_procedure_searches_once_for_each_question(worker, history, searches, window):
    for at, (question, expected) in enumerate(history):
        assert reply(worker, question, history[:at][-window:]) == expected
    assert len(searches) == 1 + TURNS.count(SIDE)


def test_an_unseen_history_is_replayed_whole_and_only_once(worker, history, searches):
    unusable = [Exchange("", ""), Exchange("x" * 2000, "")]
    for at in (-2, -1, -2):
        assert reply(worker, history[at].question, unusable + history[:at]) == history[at].reply
    assert len(searches) == 1 + TURNS.count(SIDE)


def test_an_emergency_does_not_wait_for_a_replay(worker, history, searches):
    alarm = Exchange("The car is on fire!", "")
    assert asyncio.run(worker.answer_after(alarm.question, history)).answer.act == "emergency"
    assert reply(worker, "repeat", [*history, alarm]).endswith("what the manual has.")
    assert not searches


def test_a_window_that_fits_two_procedures_gets_neither(worker, searches):
    for job in (WHEEL, FOB):
        opening = Exchange(job, reply(worker, job, []))
        thanks = Exchange("thanks", reply(worker, "thanks", [opening]))
    assert reply(worker, "next", [thanks]).startswith("Ask me something")


def test_the_store_and_a_replay_are_bounded(worker, history, searches, monkeypatch):
    monkeypatch.setattr(conversations, "MAX_CONVERSATIONS", 2)
    monkeypatch.setattr(conversations, "MAX_REPLAYED_TURNS", 5)
    reply(worker, "next", history)
    assert len(searches) == 1
    for stranger in ("hello", "thanks"):
        reply(worker, stranger, [])
    reply(worker, "next", history)
    assert len(searches) == 2
