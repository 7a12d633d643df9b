"""The matcher's rates on model-labelled questions. `pytest -s` prints them."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest

from jumpseat.bundle.approved import ApprovedAnswer
from jumpseat.bundle.index import to_fixed_point
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.faq.matcher import FaqMatcher
from jumpseat.models.defaults import default_embedder
from jumpseat.models.source import as_gguf
from jumpseat.text.languages import LANGUAGES


@dataclass
class Case:
    question: str
    answer: str
    asked: dict[str, list[str]] = field(default_factory=dict)


def products(half, language):
    found = []
    for line in Path(__file__).with_name(f"paraphrases_{half}.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            found.append((line.split()[-1], []))
        elif line.startswith(("+", "-")):
            found[-1][1][-1].asked[line[0]] = line[2:].split(" | ")
        elif line and not line.startswith("#"):
            found[-1][1].append(Case(*line.split(" | ")))
    return [cases for own, cases in found if own == language]


def outcomes(cases, embedder, language):
    """Yields (kind, whether it went right, the question, the approved question that it got)."""
    vector = cache(lambda text: to_fixed_point(embedder.embed(text)))
    entries = [ApprovedAnswer(c.question, c.answer, vector(c.question).tobytes()) for c in cases]
    every = FaqMatcher(entries, embedder, language)
    for case, entry in zip(cases, entries, strict=True):
        others = FaqMatcher([e for e in entries if e is not entry], embedder, language)
        for kind, answers, sign, wanted in (
            ("paraphrases answered", every, "+", entry),
            ("other meanings refused", every, "-", None),
            ("paraphrases refused once their answer is gone", others, "+", None),
        ):
            for question in case.asked[sign]:
                got = answers.match(question, vector(question))
                yield kind, got is wanted, question, got and got.question


@pytest.mark.long
@pytest.mark.parametrize("half", ["tuning", "held_out"])
@pytest.mark.parametrize("language", LANGUAGES)
def test_most_paraphrases_are_answered_and_few_other_questions(half, language):
    embedder = Embedder(as_gguf(default_embedder(language), "q8_0"), threads=1)
    results = [r for cases in products(half, language) for r in outcomes(cases, embedder, language)]
    asked = Counter(kind for kind, *_ in results)
    right = Counter(kind for kind, went_right, *_ in results if went_right)
    for kind in asked:
        print(f"\n{language}, {half}: {right[kind]} of {asked[kind]} {kind}", end="")
        assert right[kind] / asked[kind] >= (0.7 if kind == "paraphrases answered" else 0.9)
