import re

import pytest
from support.programs import ROOT

from jumpseat import Guide
from jumpseat.guide.dialogue import router
from jumpseat.guide.dialogue.router import Route


@pytest.fixture(scope="module")
def route(sample_bundle):
    pipeline = Guide.open(sample_bundle).pipeline
    return lambda text: pipeline.route(text).route


def read_utterances(name):
    parts = re.split(r"(?m)^# (\w+)\n", (ROOT / "training/utterances" / name).read_text("utf-8"))
    pairs = zip(parts[1::2], parts[2::2], strict=True)
    return [(text, Route(label)) for label, lines in pairs for text in lines.split("\n") if text]


def test_every_documented_control_is_understood(route):
    wrong = [
        (text, route(text))
        for text, meant in read_utterances("en-controls.txt")
        if route(text) not in (router.QUESTIONS if meant in router.QUESTIONS else [meant])
    ]
    assert wrong == []


@pytest.mark.parametrize(
    ("group", "least"),
    [
        (router.EMERGENCIES, 0.95),
        (router.QUESTIONS, 0.95),
        (router.SMALL_TALK, 0.85),
        ((Route.COMMAND,), 0.85),
        (router.VAGUE, 0.8),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else value,
)
def test_utterances_that_it_never_saw_are_routed(route, group, least):
    found = [
        route(text) in group for text, meant in read_utterances("test-en.txt") if meant in group
    ]
    assert sum(found) >= least * len(found)
