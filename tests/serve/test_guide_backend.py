"""A guide through the official client, against the guide by itself."""

from dataclasses import asdict

import pytest
from support.serving import client_of, fetch, said

from jumpseat.serve.guide_backend import select_turns_to_replay
from jumpseat.text.languages import LANGUAGES

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # as the client calls completions
NUTS, WHEEL = "How tight should the wheel nuts be?", "How do I change a wheel?"


@pytest.fixture(scope="module")
def client(guide_address):
    return client_of(guide_address)


def chat(client, *turns, **settings):
    return client.chat.completions.create(model="any", messages=said(*turns), **settings)


def test_an_answer_is_the_guides_own_with_its_sources(client, guide):
    expected = guide.ask(NUTS)
    sources = [asdict(source) for source in expected.sources]
    reply = chat(client, NUTS, n=2, logprobs=True)
    assert [choice.message.content for choice in reply.choices] == [expected.answer] * 2
    assert (reply.sources, reply.declined, reply.origin) == (sources, False, "quoted")
    assert 2 * len(reply.choices[0].logprobs.content) == reply.usage.completion_tokens
    chunks = list(chat(client, NUTS, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == expected.answer
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].sources) == ("stop", sources)
    assert client.completions.create(model="", prompt=NUTS).choices[0].text == expected.answer

    word = expected.answer.split()[3]
    assert (
        chat(client, NUTS, stop=word).choices[0].message.content
        == (expected.answer.partition(word)[0])
    )
    cut = chat(client, NUTS, max_tokens=3)
    assert (cut.choices[0].finish_reason, cut.usage.completion_tokens) == ("length", 3)
    declined = chat(client, "Who painted the Mona Lisa?")
    assert (declined.declined, declined.sources) == (True, [])


def test_follow_ups_lean_on_the_history_whether_or_not_the_server_saw_it(client, guide):
    conversation, prompt = guide.conversation(), f" {LANGUAGES['en'].phrases.say_next}"
    first, second = (conversation.ask(turn).answer for turn in (WHEEL, "next"))
    assert first.endswith(prompt)
    unseen = chat(client, WHEEL, "anything", "next")
    opening = chat(client, WHEEL)
    assert (opening.choices[0].message.content + prompt, opening.more) == (first, True)
    for reply in (unseen, chat(client, WHEEL, "", "next"), chat(client, WHEEL, "", "next")):
        assert reply.choices[0].message.content == second.removesuffix(prompt)
    assert chat(client, "next").declined


def test_a_long_history_is_replayed_from_its_last_questions():
    questions = [f"What is fuse {number}?" for number in range(9)]
    turns = [*questions, "", "x" * 2000, *["next"] * 10]
    assert select_turns_to_replay(turns) == [*questions[3:], *["next"] * 10]


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("chat/completions", {"messages": said(" ")}, "empty"),
        ("chat/completions", {"messages": said("why " * 300)}, "too long"),
        ("chat/completions", {"messages": said("a", "b")}, "last message"),
        ("completions", {"prompt": [1, 2]}, "one question"),
        ("embeddings", {"input": [[1, 2]]}, "as text"),
        ("embeddings", {"input": ["a", ""]}, "empty"),
        ("embeddings", {"input": "word " * 600}, "Split it"),
        ("embeddings", {"input": "a", "dimensions": 3}, "384"),
        ("audio/speech", {"input": "a" * 4097}, "4096"),
        ("audio/speech", {"input": "a", "response_format": "midi"}, "'mp3'"),
        ("audio/transcriptions", {}, "multipart"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_permanent_error_is_400(guide_address, path, body, words):
    status, reply = fetch(guide_address, f"/v1/{path}", body)
    assert status == 400
    assert words in reply["error"]["message"]
