"""A guide through the official client, against the guide by itself."""

from contextlib import closing
from dataclasses import asdict

import pytest
from support.serving import client_of, fetch, in_thread, said, send

from jumpseat.serve.routes import create_guide_app
from jumpseat.text.languages import LANGUAGES

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # as the client calls completions
NUTS, WHEEL = "How tight should the wheel nuts be?", "How do I change a wheel?"
UNSURE = "What does the manual say about the buckle?"


@pytest.fixture(scope="module")
def client(guide_address):
    return client_of(guide_address)


def chat(client, *turns, **settings):
    return client.chat.completions.create(model="any", messages=said(*turns), **settings)


def test_an_answer_is_the_guides_own_with_its_sources(client, guide):
    expected = guide.conversation().ask(NUTS)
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
    assert (opening.choices[0].message.content, opening.more) == (first, True)
    for reply in (unseen, chat(client, WHEEL, "", "next"), chat(client, WHEEL, "", "next")):
        assert reply.choices[0].message.content == second
    assert chat(client, "next").declined


def test_a_reply_and_every_chunk_say_what_the_reply_does(illustrated_worker, guide):
    with in_thread(create_guide_app(illustrated_worker, "guide", None)) as address:
        client, acts = client_of(address), []
        for question in (WHEEL, UNSURE, "The car is on fire!"):
            expected = guide.conversation().ask(question)
            acts.append(expected.act)
            for reply in (chat(client, question), *chat(client, question, stream=True)):
                assert (reply.act, reply.more) == (expected.act, expected.more)
                assert reply.confidence == expected.confidence
                assert reply.reply_choices == expected.choices
                assert reply.sources == [asdict(source) for source in expected.sources]
                assert "".join(each["text"] for each in reply.segments) == expected.answer
    assert acts == ["answer", "clarify", "emergency"]


def test_only_the_manifests_pictures_are_served_and_only_with_the_key(
    illustrated, illustrated_worker
):
    key, name = {"Authorization": "Bearer secret"}, illustrated.picture.name
    illustrated.picture.with_name("picture-ffffffffffff.webp").write_bytes(b"not listed")
    with in_thread(create_guide_app(illustrated_worker, "guide", "secret")) as address:
        reply = chat(client_of(address, "secret"), NUTS)
        assert reply.sources[0]["images"] == [name]
        assert reply.pictures == [
            {"path": name, "caption": "The <i>wheel</i>", "legend": ["1 Hub"]}
        ]
        with closing(send(address, f"/v1/pictures/{name}", **key)) as connection:
            picture = connection.getresponse()
            assert picture.getheader("Content-Type") == "image/webp"
            assert picture.read() == illustrated.picture.read_bytes()
        assert fetch(address, f"/v1/pictures/{name}")[0] == fetch(address, "/v1/guide")[0] == 401
        for other in ("picture-ffffffffffff.webp", "captions.json", f"..%2F{name}", "%00", ""):
            assert fetch(address, f"/v1/pictures/{other}", **key)[0] == 404


def test_tools_that_need_not_be_called_are_ignored(client):
    tools = [{"type": "function", "function": {"name": "get_time", "parameters": {}}}]
    expected = chat(client, NUTS).choices
    assert chat(client, NUTS, tools=tools).choices == expected
    assert chat(client, NUTS, tools=tools, tool_choice="auto").choices == expected


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("chat/completions", {"messages": said(" ")}, "empty"),
        ("chat/completions", {"messages": said("why " * 300)}, "too long"),
        ("chat/completions", {"messages": said("a", "b")}, "last message"),
        (
            "chat/completions",
            {"messages": said("a"), "tools": [{}], "tool_choice": "required"},
            "tool_choice",
        ),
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
