"""Fits the weights that group flagged questions, and scores them on the held-out wordings.

PYTHONPATH=tests python training/grouping/fit.py
"""

import json
from collections import Counter
from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from support.wordings import count_groups, read_queues

from jumpseat.cli.fleet import paraphrases
from jumpseat.fleet.review.clustering import MIN_NEIGHBOUR_COSINE
from jumpseat.models.defaults import default_embedder
from jumpseat.models.source import as_gguf

TRAINING = Path(__file__).with_name("wordings.txt")
HELD_OUT = Path(__file__).parents[2] / "tests/cli/fleet/wordings_held_out.txt"
_PENALTY, _RARE_PENALTY = 0.05, 0.4  # on a weight's square; "types: a b" and its like are rare

Example = tuple[dict[str, float], bool]  # a pair's features, and whether it is one question


def open_embedder(language: str) -> paraphrases.EngineQuestionEmbedder:
    return paraphrases.EngineQuestionEmbedder(as_gguf(default_embedder(language), "q8_0"), language)


def collect_examples(language: str, questions: list[list[str]]) -> list[Example]:
    analyze = open_embedder(language).analyze
    wordings = [(analyze(text), number) for number, own in enumerate(questions) for text in own]
    return [
        (features, first == second)
        for (a, first), (b, second) in combinations(wordings, 2)
        if first == second or a.vector @ b.vector >= MIN_NEIGHBOUR_COSINE
        if (features := paraphrases.extract_features(a, b))
    ]


def fit_weights(examples: list[Example]) -> dict[str, float]:
    names = sorted({name for features, _ in examples for name in features})
    x = np.array([[features.get(name, 0) for name in names] for features, _ in examples], float)
    y = np.array([is_same for _, is_same in examples], float)
    penalties = np.array([_RARE_PENALTY if ":" in n else _PENALTY * (n != "bias") for n in names])

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shrunk = x @ weights, penalties * weights
        loss = np.logaddexp(0, odds * (1 - 2 * y)).sum() + shrunk @ weights
        return loss, x.T @ (expit(odds) - y) + 2 * shrunk

    found = minimize(compute_loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {n: round(w, 2) for n, w in zip(names, found.tolist(), strict=True) if abs(w) >= 0.05}


def report_held_out() -> None:
    """With one wording of most questions, nearly every join is a mistake, so that is shown too."""
    totals: dict[tuple[str, str], Counter[str]] = {}
    for language, questions in read_queues(HELD_OUT):
        embedder = open_embedder(language)
        embedder.analyze = cache(embedder.analyze)
        sparse = [own if n % 3 == 0 else [own[n % 3]] for n, own in enumerate(questions)]
        for name, counts in {
            "all at once": count_groups(embedder, questions),
            "one at a time": count_groups(embedder, questions, 1),
            "two thirds with one wording": count_groups(embedder, sparse),
        }.items():
            totals.setdefault((language, name), Counter()).update(counts)
    for (language, name), counts in totals.items():
        print(f"{language}, {name}: {dict(counts)}")


if __name__ == "__main__":
    examples: dict[str, list[Example]] = {}
    for language, questions in read_queues(TRAINING):
        own = examples.setdefault(paraphrases.choose_weights(language), [])
        own += collect_examples(language, questions)
    weights = {name: fit_weights(own) for name, own in examples.items()}
    paraphrases.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n")
    report_held_out()
