import random
import threading

import pytest
from support.models import PROSE

from jumpseat import JumpseatError, Model
from jumpseat.engine import session as sessions
from jumpseat.engine.reply import stream_until_stop

COPY = f"Repeat this text exactly:\n\n{PROSE}"


@pytest.fixture(scope="module")
def model(smol_q4):
    return Model(smol_q4)


@pytest.fixture
def passes(monkeypatch):
    """The number of tokens in each forward pass."""
    counts, run = [], sessions.run_together

    def counted(program, states, batches):
        counts.append(sum(len(batch.tokens) for batch in batches))
        return run(program, states, batches)

    monkeypatch.setattr(sessions, "run_together", counted)
    return counts


def finish(reply):
    assert "".join(reply) == reply.text
    return reply.text, reply.tokens, reply.logprobs, reply.finish_reason


@pytest.mark.parametrize(
    "settings", [{}, {"temperature": 0.5, "seed": 3, "repetition_penalty": 1.02}]
)
def test_drafts_save_passes_and_change_nothing(model, passes, settings):
    prompt, settings = (
        f"{PROSE}\n\n{PROSE[:60]}",
        {"raw": True, "max_tokens": 40, "logprobs": 1, **settings},
    )
    plain = finish(model.generate(prompt, drafts=False, **settings))
    passes.clear()
    assert finish(model.generate(prompt, **settings)) == plain
    assert len(passes) < len(plain[1]) / 2


def test_wrong_drafts_change_nothing(tiny_q4, passes):
    model = Model(tiny_q4)
    for seed in range(10):
        settings = {"max_tokens": 150, "temperature": 0.3, "top_k": 2, "seed": seed}
        assert finish(model.generate("a a a a a", **settings)) == finish(
            model.generate("a a a a a", drafts=False, **settings)
        )
    assert 2 in passes


def test_a_shared_prefix_is_not_fed_again_and_changes_nothing(smol_q4, model, passes):
    cold = finish(Model(smol_q4).generate(f"{COPY} Why?", max_tokens=10))
    finish(model.generate(f"{COPY} How?", max_tokens=10))
    passes.clear()
    reply = model.generate(f"{COPY} Why?", max_tokens=10)
    assert finish(reply) == cold
    assert reply.reused_tokens > 80
    assert passes[0] < 15


def test_a_batch_shares_its_passes_and_gives_each_reply_as_alone(model, passes):
    prompts = [
        "Name a colour.",
        COPY,
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}],
    ]
    settings = {
        "max_tokens": 12,
        "temperature": 0.8,
        "seed": 1,
        "logprobs": 0,
        "stop": " the",
        "drafts": False,
    }
    together = model.generate_batch(prompts, **settings)
    assert len(passes) <= 13
    for reply, prompt in zip(together, prompts, strict=True):
        assert (reply.text, reply.tokens, reply.logprobs, reply.finish_reason) == finish(
            model.generate(prompt, **settings)
        )


def test_replies_that_are_read_in_turn_do_not_disturb_each_other(model):
    expected = [finish(model.generate(prompt, max_tokens=8))[0] for prompt in ("Count.", "Sing.")]
    replies = [model.generate(prompt, max_tokens=8) for prompt in ("Count.", "Sing.")]
    for _ in range(9):
        for reply in replies:
            next(reply, None)
    assert [reply.text for reply in replies] == expected


def test_a_reply_says_why_it_ended(model):
    question = "What is the capital of France? Answer in one word."
    text, *_, reason = finish(model.generate(question))
    assert reason == "stop"
    assert finish(model.generate(question, max_tokens=1))[-1] == "length"
    assert finish(model.generate(question, stop="aris"))[::3] == (
        text[: text.index("aris")],
        "stop",
    )


@pytest.mark.parametrize("allowed", [0, 1, 8])
def test_cancelling_stops_the_work_before_prefill_in_it_and_in_decode(tiny_q4, passes, allowed):
    class After(threading.Event):
        def is_set(self):
            return len(passes) >= allowed

    reply = Model(tiny_q4).generate(PROSE, cancel=After(), drafts=False)
    assert finish(reply)[-1] == "cancelled"
    assert len(passes) == allowed
    assert bool(reply.tokens) == (allowed == 8)


def test_a_closed_reply_does_no_more_work(model, passes):
    reply = model.generate("Tell a long story.")
    next(reply)
    reply.close()
    count = len(passes)
    assert (list(reply), reply.finish_reason, len(passes)) == ([], "cancelled", count)


def test_messages_need_a_template(tiny_q4):
    with pytest.raises(JumpseatError, match="need a chat template"):
        Model(tiny_q4).generate([{"role": "user", "content": "Hi"}])


def test_the_start_of_a_stop_string_is_held_back_and_comes_once():
    assert list(stream_until_stop(["Hi ", "Ali", "ce", "!", " Al"], ["Alice:"])) == [
        "Hi ",
        "Alice!",
        " ",
        "Al",
    ]


def test_where_a_text_stops_does_not_depend_on_its_pieces():
    choice = random.Random(0)
    for _ in range(2000):
        pieces = ["".join(choice.choices("ab", k=choice.randint(1, 4))) for _ in range(5)]
        text, stop = (
            "".join(pieces),
            ["".join(choice.choices("ab", k=choice.randint(2, 5))) for _ in range(2)],
        )
        cuts = [
            (end, end - len(s))
            for end in range(len(text) + 1)
            for s in stop
            if text[:end].endswith(s)
        ]
        assert "".join(stream_until_stop(pieces, stop)) == text[: min(cuts)[1] if cuts else None]
