"""Scores whether two flagged questions ask the same thing, for grouping them.

An embedding alone joins a cup holder to a pen holder, and parts "Where is the jack?" from "Is there
a jack?". So a logistic model also weighs the words that only one question has, and what the lexicon
says of their types and actions. `training/grouping/fit.py` fits it. Rules only veto: opposites,
such as front and rear or on and off, and unlike numbers.
"""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.encoders import Embedder
from jumpseat.guide.faq.question_parser import (
    ACTION,
    MEASURE,
    NEGATION,
    NUMBER,
    THING,
    UNLISTED,
    QuestionTerm,
    parse_question,
)

WEIGHTS_FILE = Path(__file__).with_suffix(".json")
_MAX_TERMS = 12  # of one question, since each is embedded
_MAX_CACHED_TERMS = 20_000
_OPEN_AXES = {ACTION, MEASURE, NEGATION, THING, UNLISTED}  # on any other, two senses are opposites
_OPPOSITE_ACTIONS = (
    *({"on", "off"}, {"open", "close"}, {"lock", "unlock"}, {"connect", "disconnect"}),
    *({"raise", "lower"}, {"fold", "unfold"}, {"install", "remove"}),
)
_LOOSE_TYPES = {"may", "where", "how"}  # a driver uses these for one another

Vector = NDArray[np.float32]


@dataclass(frozen=True)
class ScorableQuestion:
    """A question's types and terms, with its embeddings. It is the fleet's `ComparableQuestion`."""

    vector: Vector
    content: Vector  # of its terms alone
    types: frozenset[str]
    terms: Mapping[QuestionTerm, Vector]
    weights: Mapping[str, float]

    def score(self, other: "ScorableQuestion") -> float:
        features = extract_features(self, other)
        if features is None:
            return -math.inf
        return sum(self.weights.get(name, 0) * value for name, value in features.items())


class EngineQuestionEmbedder:
    """Embeds and analyzes questions with a bundle's embedder and its language's lexicon."""

    def __init__(self, model: Path, language: str) -> None:
        self._embedder, self._language = Embedder(model, threads=1), language
        self._weights = json.loads(WEIGHTS_FILE.read_text("utf-8"))[choose_weights(language)]
        self._term_vectors: dict[bytes, Vector] = {}  # by hash, so that no word outlives a wipe

    def embed(self, text: str) -> Vector:
        return self._embedder.embed(text)

    def analyze(self, question: str) -> ScorableQuestion:
        parsed, vector = parse_question(question, self._language), self.embed(question)
        words = parsed.words.replace(" ", "") if self._language == "zh" else parsed.words
        terms = {term: self._embed_term(term.text) for term in parsed.terms[:_MAX_TERMS]}
        content = self._embed_term(words) if words else vector
        return ScorableQuestion(vector, content, parsed.types, terms, self._weights)

    def _embed_term(self, text: str) -> Vector:
        if (key := hashlib.sha256(text.encode()).digest()) not in self._term_vectors:
            if len(self._term_vectors) == _MAX_CACHED_TERMS:
                self._term_vectors.clear()
            self._term_vectors[key] = self.embed(text)
        return self._term_vectors[key]


def choose_weights(language: str) -> str:
    """Returns the name of the weights for the language's default embedder."""
    return "english" if language == "en" else "multilingual"


def extract_features(a: ScorableQuestion, b: ScorableQuestion) -> dict[str, float] | None:
    """Returns what the model weighs, or None if a rule says that the questions differ."""
    only_a, only_b = _list_unshared(a, b), _list_unshared(b, a)
    axes_a, axes_b = ({term.axis for term in terms} for terms in (only_a, only_b))
    swapped, added = axes_a & axes_b, axes_a ^ axes_b
    if swapped - _OPEN_AXES or any(_are_opposite(x, y) for x in only_a for y in only_b):
        return None
    sides = (only_a, a, b), (only_b, b, a)
    strays = sorted(_measure_stray(*side) for side in sides)
    gaps = sorted(_measure_gap(*side) for side in sides)
    nouns = (([t for t in only if t.axis in (THING, UNLISTED)], x, y) for only, x, y in sides)
    required = {term.axis for term in (*only_a, *only_b) if term.required}
    features = {
        "bias": 1,
        "whole": float(a.vector @ b.vector),
        "content": float(a.content @ b.content),
        "crossed": float(a.vector @ b.content + b.vector @ a.content) / 2,
        "lesser stray": math.sqrt(strays[0]),
        "greater stray": math.sqrt(strays[1]),
        "lesser stray noun": min(_measure_stray(*side) for side in nouns),
        "lesser gap": gaps[0],
        "greater gap": gaps[1],
        "overlap": 1 - (len(only_a) + len(only_b)) / max(len(a.terms) + len(b.terms), 1),
        "covered": not (only_a and only_b),
        "action swapped": ACTION in swapped,
        "action added": ACTION in added,
        "thing swapped": THING in swapped,
        "thing added": THING in added,
        "measure swapped": MEASURE in swapped,
        "side added": bool(added - _OPEN_AXES),
        "required added": bool(required - swapped - {NEGATION, NUMBER}),
    }
    for term in (*only_a, *only_b) if ACTION in added else ():
        if term.axis == ACTION:
            features |= {f"added: {sense}": 1 / len(term.senses) for sense in term.senses}
    return features | _compare_types(a.types, b.types)


def _compare_types(a: frozenset[str], b: frozenset[str]) -> dict[str, float]:
    features = {"same type": float(bool(a & b))}
    if a != b:
        one, other = sorted("/".join(sorted(types)) or "none" for types in (a, b))
        features[f"types: {one} {other}"] = 1
    if a and b and not a & b:
        features["loose clash" if a & _LOOSE_TYPES and b & _LOOSE_TYPES else "type clash"] = 1
        features |= {f"clash: {name}": 1 for name in a | b}
    return features


def _list_unshared(own: ScorableQuestion, other: ScorableQuestion) -> list[QuestionTerm]:
    senses = {sense for term in other.terms for sense in term.senses}
    return [term for term in own.terms if not term.senses & senses]


def _are_opposite(one: QuestionTerm, other: QuestionTerm) -> bool:
    both = one.axis == other.axis == ACTION
    return both and any(pair & one.senses and pair & other.senses for pair in _OPPOSITE_ACTIONS)


def _measure_stray(
    terms: Sequence[QuestionTerm], own: ScorableQuestion, other: ScorableQuestion
) -> float:
    """How much nearer the most telling of these terms is to its own question than to the other."""
    apart = own.vector - other.vector
    return max([0.0, *(float(own.terms[term] @ apart) for term in terms)])


def _measure_gap(
    terms: Sequence[QuestionTerm], own: ScorableQuestion, other: ScorableQuestion
) -> float:
    """How far the least well matched of these terms is from every term of the other question."""
    theirs = np.array([other.content, *other.terms.values()])
    return max([0.0, *(1 - float((theirs @ own.terms[term]).max()) for term in terms)])
