"""A language model through the official client, against the engine by itself."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

import openai
import pytest
from support.fleet import wait_for
from support.programs import assert_refused, jumpseat
from support.serving import client_of, fetch, in_thread, said, send, started

from jumpseat import JumpseatError, Model
from jumpseat.engine import generation
from jumpseat.serve import middleware, scheduler
from jumpseat.serve.model_backend import ModelBackend
from jumpseat.serve.routes import create_model_app

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # as the client calls completions

PATH = "/v1/completions"
UNFINISHED = {"Content-Length": "2"}
ENDLESS = {"prompt": "tyre", "max_tokens": 4000, "logit_bias": {"100": 100}}


@contextmanager
def served(model, key=None):
    backend = ModelBackend(model)
    with (
        closing(backend.scheduler),
        in_thread(create_model_app(backend, "some/model", key)) as address,
    ):
        yield address


@pytest.fixture(scope="module")
def tiny(tiny_q4):
    return Model(tiny_q4, threads=1)


@pytest.fixture(scope="module")
def address(tiny):
    with served(tiny) as address:
        yield address


@pytest.fixture(scope="module")
def client(address):
    return client_of(address)


class Passes:
    """Lets forward passes through one at a time, and notes how many sequences each had."""

    def __init__(self, advance):
        self.sizes, self._advance, self._allowed = [], advance, threading.Semaphore(0)

    def __call__(self, writers, cancel):
        self.sizes.append(len(writers))
        self._allowed.acquire()
        self._advance(writers, cancel)

    def allow(self, count=1):
        for _ in range(count):
            self._allowed.release()


@pytest.fixture
def passes(monkeypatch, address):
    monkeypatch.setattr(scheduler, "advance", passes := Passes(scheduler.advance))
    yield passes
    monkeypatch.undo()
    passes.allow(2)
    wait_for(lambda: load(address) == 0, "an idle server")


def load(address):
    health = fetch(address, "/health")[1]
    return health["running"] + health["waiting"]


def complete(client, prompt="Check the tyre", **settings):
    return client.completions.create(model="any", prompt=prompt, **settings)


def test_chat_with_a_real_model(smol_q4):
    model = Model(smol_q4, threads=1)
    turns = [{"role": "system", "content": "Be brief."}, *said("Say 打开车门")]
    alone = model.generate(turns, max_tokens=10, logprobs=2)
    text = "".join(alone)
    parts = [{"type": "text", "text": "Say "}, {"type": "text", "text": "打开车门"}]
    request = {
        "model": "gpt-4o",
        "messages": [{"role": "developer", "content": "Be brief.", "name": None}, *said(parts)],
        "max_completion_tokens": 10,
        "logprobs": True,
        "top_logprobs": 2,
        "stop": None,
    }
    with served(model) as address:
        chat = client_of(address).chat.completions
        whole = chat.create(**request)
        *chunks, last = chat.create(**request, stream=True, stream_options={"include_usage": True})
        later = chat.create(model="", messages=[*turns, *said("", text, "Why?")[1:]], max_tokens=1)
        with pytest.raises(openai.BadRequestError, match="context holds 8,192") as refused:
            chat.create(model="", messages=said("word " * 9000), stream=True)
    assert refused.value.code == "context_length_exceeded"
    choice = whole.choices[0]
    assert (choice.message.content, choice.finish_reason) == (text, alone.finish_reason)
    entries = choice.logprobs.content
    assert [each.logprob for each in entries] == [each.logprob for each in alone.logprobs]
    assert b"".join(bytes(each.bytes) for each in entries).decode(errors="replace") == text
    assert {len(each.top_logprobs) for each in entries} == {2}

    streamed = [chunk.choices[0] for chunk in chunks]
    assert streamed[0].delta.role == "assistant"
    assert "".join(each.delta.content or "" for each in streamed) == text
    assert [e for each in streamed if each.logprobs for e in each.logprobs.content] == entries
    assert [each.finish_reason for each in streamed if each.finish_reason] == [alone.finish_reason]
    assert (last.choices, last.usage.completion_tokens) == ([], len(alone.tokens))
    assert last.usage.prompt_tokens_details.cached_tokens == whole.usage.prompt_tokens - 1
    assert later.usage.prompt_tokens_details.cached_tokens >= whole.usage.prompt_tokens


def test_streams_stops_and_seeds_agree_with_the_engine(client, tiny):
    """The random model writes broken characters all the time."""
    chance = random.Random(0)
    for seed in range(12):
        settings = {"max_tokens": 30, "temperature": 1.5, "top_p": 0.9, "seed": seed}
        free = "".join(tiny.generate("Check the tyre", **settings))
        at = chance.randrange(len(free))
        settings["stop"] = [free[at : at + 3], free[:2] + "never"]
        expected = tiny.generate("Check the tyre", **settings)
        text = "".join(expected)
        whole = complete(client, logprobs=1, **settings)
        choice = whole.choices[0]
        assert (choice.text, choice.finish_reason) == (text, expected.finish_reason)
        assert whole.usage.completion_tokens == len(expected.tokens)
        assert all(offset < len(text) for offset in choice.logprobs.text_offset)
        chunks = complete(client, stream=True, **settings)
        assert "".join(chunk.choices[0].text for chunk in chunks) == text


def test_eight_clients_share_passes_and_get_what_they_would_alone(client, address, tiny, passes):
    asked = [
        ("soft tyre " * (1 + 9 * n), {"max_tokens": 40 + n, "temperature": n % 2, "seed": n})
        for n in range(11)
    ]
    with ThreadPoolExecutor(len(asked)) as pool:
        replies = [pool.submit(complete, client, prompt, **own) for prompt, own in asked]
        wait_for(lambda: load(address) == len(asked), "every client")
        passes.allow(1000)
    alone = ["".join(tiny.generate(prompt, **own)) for prompt, own in asked]
    assert [reply.result().choices[0].text for reply in replies] == alone
    assert max(passes.sizes) == 8


def test_several_prompts_and_choices(client, tiny):
    ids = tiny.prompt_ids("door", raw=True)
    reply = complete(client, ["tyre", "door"], n=2, temperature=1, seed=3, echo=True)
    texts = [choice.text for choice in reply.choices]
    assert [choice.index for choice in reply.choices] == [0, 1, 2, 3]
    assert len(set(texts)) == 4
    assert texts[2] == "door" + complete(client, ids, temperature=1, seed=3).choices[0].text


def test_bias_and_penalties_steer_the_pick(client, tiny):
    one, other = (str(tiny.encode(letter)[0]) for letter in "ab")
    biased = {"max_tokens": 40, "logit_bias": {one: 100, other: 70}}
    assert complete(client, **biased).choices[0].text == "a" * 40
    assert set(complete(client, frequency_penalty=2, **biased).choices[0].text) == {"a", "b"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("stage", ["queue", "prefill", "decode"])
def test_a_client_that_leaves_stops_its_work(address, passes, monkeypatch, stage, stream):
    jobs, submit = [], scheduler.Scheduler.submit
    monkeypatch.setattr(
        scheduler.Scheduler, "submit", lambda self, job: (submit(self, job), jobs.append(job))
    )
    with ExitStack() as clients:
        if stage == "queue":
            clients.enter_context(closing(send(address, PATH, ENDLESS | {"n": 8})))
            wait_for(lambda: len(jobs) == 8, "full slots")
        earlier, prompt = len(jobs), [50 + stream] * 3000 if stage == "prefill" else "tyre"
        with closing(send(address, PATH, ENDLESS | {"prompt": prompt, "stream": stream})):
            wait_for(lambda: len(jobs) > earlier, "the request")
            passes.allow(2)
            wait_for(lambda: len(passes.sizes) == 3, "a third pass")
        wait_for(jobs[-1].disconnected.is_set, "the disconnect")
        passes.allow()
        wait_for(lambda: load(address) == earlier, "its work to end")
        assert earlier or len(passes.sizes) == 3


def test_a_full_queue_is_429_until_someone_leaves(address, client, passes):
    with ExitStack() as clients:
        for _ in range(middleware.MAX_REQUESTS):
            clients.enter_context(closing(send(address, PATH, ENDLESS)))
        wait_for(lambda: load(address) == middleware.MAX_REQUESTS, "a full queue")
        with pytest.raises(openai.RateLimitError) as refused:
            complete(client, stream=True)
        assert refused.value.response.headers["retry-after"] == "1"
        assert client.models.list().data[0].id == "some/model"
    wait_for(lambda: fetch(address, PATH, {})[0] == 400, "room")


@pytest.mark.parametrize(
    ("error", "words"),
    [(MemoryError("private"), "The server failed"), (JumpseatError("It overflowed."), "overflow")],
)
def test_the_server_outlives_a_failed_pass(client, monkeypatch, error, words):
    def fail(*_):
        raise error

    monkeypatch.setattr(scheduler, "advance", fail)
    with pytest.raises(openai.InternalServerError):
        complete(client)
    with pytest.raises(openai.APIError, match=words):
        list(complete(client, stream=True))
    monkeypatch.undo()
    assert complete(client).choices[0].text


def test_a_sequence_that_fails_spares_those_in_its_pass(client, address, passes, monkeypatch):
    harmful, feed, failed = [77] * 3, generation.feed_together, []

    def overflow(sessions, ids, keeps):
        if harmful in ids:
            failed.append(len(sessions))
            raise JumpseatError("It overflowed.")
        return feed(sessions, ids, keeps)

    monkeypatch.setattr(generation, "feed_together", overflow)
    prompts = [[70, 71], list(range(18, 118)) * 3]  # one is writing by then, and one still reading
    request = {"max_tokens": 20, "temperature": 1, "seed": 1}
    with ThreadPoolExecutor(2) as pool:
        others = pool.submit(complete, client, prompts, **request)
        wait_for(lambda: load(address) == 2 and passes.sizes, "the others")
        culprit = pool.submit(complete, client, harmful)
        wait_for(lambda: load(address) == 3, "the one that fails")
        passes.allow(200)
    assert isinstance(culprit.exception(), openai.InternalServerError)
    assert failed == [3, 1]
    undisturbed = complete(client, prompts, **request)
    assert others.result().choices == undisturbed.choices


def test_failed_passes_spare_those_who_wait(client, address, passes, monkeypatch):
    def fail_the_first(writers, cancel):
        if any(writer._settings.max_tokens == 99 for writer in writers):
            raise MemoryError
        generation.advance(writers, cancel)

    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(complete, client, "a", n=8, max_tokens=99)
        wait_for(lambda: load(address) == 8 and passes.sizes, "full slots")
        second = pool.submit(complete, client, seed=1)
        wait_for(lambda: load(address) == 9, "one who waits")
        monkeypatch.setattr(scheduler, "advance", fail_the_first)
        passes.allow()
    assert isinstance(first.exception(), openai.InternalServerError)
    assert second.result().choices == complete(client, seed=1).choices


def test_a_job_that_cannot_be_admitted_fails_alone(client, monkeypatch):
    def fail(*_):
        monkeypatch.undo()
        raise MemoryError

    monkeypatch.setattr(scheduler, "GenerationSequence", fail)
    with pytest.raises(openai.InternalServerError):
        complete(client)
    assert complete(client).choices[0].text


def test_uploads_wait_their_turn_unread(address, monkeypatch):
    reading, read = [], middleware._read_body
    monkeypatch.setattr(
        middleware, "_read_body", lambda request: reading.append(1) or read(request)
    )
    with ExitStack() as clients:
        links = [
            clients.enter_context(
                closing(send(address, middleware.TRANSCRIPTIONS_PATH, "a", **UNFINISHED))
            )
            for _ in range(6)
        ]
        wait_for(lambda: len(reading) >= 4, "four uploads")
        assert (fetch(address, PATH, {})[0], len(reading)) == (400, 4 + 1)
        for link in links:
            link.send(b"b")
        assert [link.getresponse().status for link in links] == [400] * 6


def test_a_prefix_is_read_once_and_evicts_no_conversation(client, tiny):
    def cached(prompt):
        return complete(client, prompt, max_tokens=1).usage.prompt_tokens_details.cached_tokens

    header, talk = [60] * 100, [60] * 100 + [61] * 200
    prompts = [[*header, 18 + n] for n in range(8)]
    reply = complete(client, prompts)
    assert reply.usage.prompt_tokens_details.cached_tokens == 7 * len(header)
    for prompt, choice in zip(prompts, reply.choices, strict=True):
        writing = tiny.generate(tiny.decode(prompt), max_tokens=16)
        assert (tiny.encode(tiny.decode(prompt)), "".join(writing)) == (prompt, choice.text)
    assert (cached(talk), cached([*header, 62]), cached([*talk, 63])) == (100, 100, 300)


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        (PATH, "{", "not JSON"),
        (PATH, "[]", "object"),
        (PATH, "[" * 100_000, "not JSON"),
        (PATH, '{"prompt": "\\ud800"}', "not JSON"),
        (PATH, '{"prompt": "a", "temperature": NaN}', "temperature"),
        (PATH, {}, "prompt: Field required"),
        (PATH, {"prompt": []}, "empty"),
        (PATH, {"prompt": [1, 99999]}, "ids run from 0 to 332"),
        (PATH, {"prompt": [1] * 4096}, "4,096 tokens"),
        (PATH, {"prompt": "a" * 1_000_000}, "1,000,000 characters"),
        (PATH, {"prompt": "a" * middleware.MAX_BODY_BYTES}, "bytes"),
        (PATH, {"prompt": "a", "max_tokens": -1}, "max_tokens"),
        (PATH, {"prompt": "a", "top_p": 2}, "top_p"),
        (PATH, {"prompt": "a", "stop": [""]}, "stop"),
        (PATH, {"prompt": "a", "logit_bias": {"-1": 1}}, "ids run"),
        (PATH, {"prompt": ["a"] * 5, "n": 4}, "16 at most"),
        (PATH, {"prompt": "a", "echo": True, "logprobs": 0}, "echo"),
        ("/v1/chat/completions", {"messages": []}, "messages"),
        ("/v1/chat/completions", {"messages": said("a")}, "chat template"),
        ("/v1/chat/completions", {"messages": said("a"), "tools": [{}]}, "support tools"),
        ("/v1/chat/completions", {"messages": said([{"type": "image_url"}])}, "0.content.0.type"),
        ("/v1/embeddings", {"input": "a"}, "needs a guide"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_permanent_error_is_400_in_the_shape_of_the_api(address, path, body, words):
    status, reply = fetch(address, path, body)
    assert (status, set(reply["error"])) == (400, {"message", "type", "param", "code"})
    assert words in reply["error"]["message"]


def test_a_body_with_no_stated_length_is_bounded_too(address):
    assert fetch(address, PATH, iter([b" " * middleware.MAX_BODY_BYTES, b"{}"]))[1]["error"][
        "code"
    ] == ("too_large")


def test_models_and_wrong_paths(client, address):
    assert client.models.retrieve("some/model").id == "some/model"
    with pytest.raises(openai.NotFoundError, match="some/model"):
        client.models.retrieve("other")
    status, reply = fetch(address, "/v1/responses", {})
    assert (status, "/v1/chat/completions" in reply["error"]["message"]) == (404, True)
    assert fetch(address, PATH)[0] == 405


def test_no_web_page_can_use_a_server_with_no_key(address):
    body = {"prompt": "a", "max_tokens": 1}
    for headers, status in [
        ({"Origin": f"http://{address}"}, 200),
        ({"Host": "LocalHost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "site.example", "Origin": "http://site.example"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
    ]:
        assert fetch(address, PATH, body, **headers)[0] == status, headers
    assert fetch(address, "/health", Host="site.example")[0] == 403


def test_a_key_guards_the_api_under_any_name(tiny):
    with served(tiny, "secret") as address:
        assert complete(client_of(address, "secret")).choices
        with pytest.raises(openai.AuthenticationError):
            client_of(address, "wrong").models.list()
        assert fetch(address, "/v1/models", Authorization="Bearer é")[0] == 401
        assert fetch(address, "/v1/models", Authorization="Bearer secret", Host="pi")[0] == 200
        assert fetch(address, "/health")[0] == 200


def test_the_command_serves_until_ctrl_c(tiny_q4):
    with started("serve", tiny_q4, "--context", 64) as (address, process):
        assert complete(client_of(address), max_tokens=99).usage.total_tokens <= 64
        assert_refused(jumpseat("serve", tiny_q4, "--port", address.split(":")[1]), "--port")
        with closing(send(address, PATH, "{", **UNFINISHED)):
            fetch(address, "/health")
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130


def test_the_command_needs_a_key_beyond_loopback(tiny_q4):
    assert_refused(jumpseat("serve", tiny_q4, "--host", "0.0.0.0", JUMPSEAT_API_KEY=""), "API key")
