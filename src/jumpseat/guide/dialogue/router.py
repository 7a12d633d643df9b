"""The router, a small classifier that tells what an utterance is before anything is searched.

It is a linear model over the utterance's words, their letters, and its embedding. Its weights are
integers, and `training/router.py` fits them.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.index import VECTOR_UNIT
from jumpseat.guide.probability import softmax
from jumpseat.text.length import HAN

WEIGHT_UNIT = 256  # integer steps in one logit
ROUTERS = Path(__file__).with_name("routers")

_TOKEN = re.compile(rf"[{HAN}]|[^\W{HAN}]+")
_EMERGENCY_ABOVE = 0.3  # a missed emergency costs more than a false alarm
_OTHER_ABOVE = 0.6  # a question that is taken for something else is not answered at all


class Route(StrEnum):
    """The kinds of utterance."""

    QUESTION = "question"
    HOW_TO = "how_to"  # wants a whole procedure
    FOLLOW_UP = "follow_up"  # leans on an earlier question
    VAGUE = "vague"
    VAGUE_LAMP = "vague_lamp"
    COMMAND = "command"

    FIRE = "fire"
    CRASH = "crash"
    BRAKES = "brakes"
    STEERING = "steering"
    ACCELERATOR = "accelerator"
    FUMES = "fumes"
    WATER = "water"
    TRAPPED = "trapped"
    DANGER = "danger"  # any other emergency

    GREETING = "greeting"
    THANKS = "thanks"
    GOODBYE = "goodbye"
    CAPABILITIES = "capabilities"
    CHAT = "chat"

    NEXT = "next"
    MORE = "more"
    BACK = "back"
    REPEAT = "repeat"
    RESTART = "restart"
    GOTO = "goto"
    REMAINING = "remaining"
    SOURCE = "source"
    STOP = "stop"
    YES = "yes"
    NO = "no"
    NEWS = "news"
    UNHELPFUL = "unhelpful"


def _list_routes(first: Route, last: Route) -> tuple[Route, ...]:
    routes = list(Route)
    return tuple(routes[routes.index(first) : routes.index(last) + 1])


QUESTIONS = _list_routes(Route.QUESTION, Route.FOLLOW_UP)
VAGUE = _list_routes(Route.VAGUE, Route.VAGUE_LAMP)
EMERGENCIES = _list_routes(Route.FIRE, Route.DANGER)
SMALL_TALK = _list_routes(Route.GREETING, Route.CHAT)
CONTROLS = _list_routes(Route.NEXT, Route.UNHELPFUL)


@dataclass(frozen=True)
class Routing:
    """An utterance's route, and the probability of each."""

    route: Route
    probabilities: dict[Route, float]

    def chance_of(self, *routes: Route) -> float:
        return math.fsum(self.probabilities[route] for route in routes)


class Router:
    """The weights of one safetensors file, which fit one embedder."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        names = arrays["features"].tobytes().decode().split("\n")
        self._rows = {name: row for row, name in enumerate(names)}
        self._weights, self._embedding = arrays["weights"], arrays["embedding"].astype(np.int64)

    def classify(self, text: str, vector: NDArray[np.int16]) -> Routing:
        """`vector` is the embedding of `normalize_utterance(text)`."""
        rows = [self._rows[name] for name in extract_features(text) if name in self._rows]
        sums = self._weights[rows].sum(axis=0, dtype=np.int64)
        sums += vector @ self._embedding // VECTOR_UNIT
        scores = [total / WEIGHT_UNIT for total in sums.tolist()]
        return choose_route(dict(zip(Route, softmax(scores), strict=True)))


def find_router(language: str) -> Path:
    """Returns the weights that ship for a language's default embedder."""
    return ROUTERS / ("english.safetensors" if language == "en" else "multilingual.safetensors")


def choose_route(probabilities: dict[Route, float]) -> Routing:
    """Leans towards an emergency first, and then towards a question."""
    routing = Routing(Route.QUESTION, probabilities)
    groups = VAGUE, (Route.COMMAND,), SMALL_TALK, CONTROLS
    if routing.chance_of(*EMERGENCIES) >= _EMERGENCY_ABOVE:
        group = EMERGENCIES
    elif routing.chance_of(*QUESTIONS) > 1 - _OTHER_ABOVE:
        group = QUESTIONS
    else:
        group = max((QUESTIONS, *groups), key=lambda routes: routing.chance_of(*routes))
    return Routing(max(group, key=probabilities.__getitem__), probabilities)


def normalize_utterance(text: str) -> str:
    """Drops case and punctuation, which a recogniser writes as it pleases."""
    return " ".join(re.findall(r"\w+", re.sub("['’]", "", text.casefold())))


def extract_features(text: str) -> set[str]:
    words = _TOKEN.findall(re.sub(r"\d+", "0", normalize_utterance(text)))
    marked = ["<", *words, ">"]
    found = {"", f"length={min(len(words), 12)}", f"whole={' '.join(words[:8])}", *words}
    found |= {*map(" ".join, pairwise(marked)), " ".join(marked[:3]), " ".join(marked[:4])}
    return found | {f"#{word[at : at + 4]}" for word in words for at in range(len(word) - 3)}
