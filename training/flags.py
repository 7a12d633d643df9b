"""Fits the weights in `guide/quality.py`, and shows what each threshold would flag.

    python training/flags.py --fit BUNDLE QUESTIONS ... --test BUNDLE QUESTIONS ...

QUESTIONS are as for `jumpseat eval`. Those after --test are only scored.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.manifest import Bundle
from jumpseat.guide.guide import Guide
from jumpseat.guide.quality import WEIGHTS, extract_features
from jumpseat.studio.evaluation.questions import read_questions
from jumpseat.studio.evaluation.scoring import Grade, grade_answer
from jumpseat.text.languages.grammar import grammar_of

_PENALTY = 2.0  # on the square of each weight, in units of its feature's spread

Examples = tuple[
    NDArray[np.float64], NDArray[np.bool_]
]  # each answer's features, and if it is right


def collect_examples(paths: list[Path]) -> Examples:
    """Asks every question. `paths` alternates between a bundle and its questions."""
    features, right = [], []
    for folder, questions in zip(paths[::2], paths[1::2], strict=True):
        bundle = Bundle(folder)
        guide, grammar = Guide(bundle), grammar_of(bundle.manifest.language)
        for question in read_questions(questions):
            answer = guide.ask(question.text)
            if not answer.declined and answer.evidence.retrieval:
                found = extract_features(answer.evidence.retrieval, guide.pipeline)
                features.append([found[name] for name in WEIGHTS])
                right.append(grade_answer(question, answer, grammar) == Grade.RIGHT)
    return np.array(features), np.array(right)


def predict(features: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-features @ weights))


def fit_weights(features: NDArray[np.float64], right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Fits a logistic regression by Newton's method."""
    weights, penalty = np.zeros(len(WEIGHTS)), _PENALTY * np.diag(features.var(0))
    for _ in range(12):
        probability = predict(features, weights)
        hessian = (features.T * (probability * (1 - probability))) @ features + penalty
        weights += np.linalg.solve(hessian, features.T @ (right - probability) - penalty @ weights)
    return weights.round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--fit", "--test"):
        parser.add_argument(name, nargs="+", type=Path, required=True)
    arguments = parser.parse_args()
    sets = collect_examples(arguments.fit), collect_examples(arguments.test)
    weights = fit_weights(*sets[0])
    print(dict(zip(WEIGHTS, weights.tolist(), strict=True)))
    print("Threshold, and the shares of wrong and right answers under it: fitted, then tested")
    for threshold in np.arange(0.6, 0.85, 0.01):
        under = [
            np.mean(predict(features[which], weights) < threshold)
            for features, right in sets
            for which in (~right, right)
        ]
        print(*(f"{figure:.2f}" for figure in (threshold, *under)))


if __name__ == "__main__":
    main()
