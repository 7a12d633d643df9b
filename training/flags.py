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
from jumpseat.guide.quality import WEIGHTS, signs_of
from jumpseat.studio.evaluation.questions import read_questions
from jumpseat.studio.evaluation.scoring import Mark, mark
from jumpseat.text.languages.grammar import grammar_of

_PENALTY = 2.0  # on the square of each weight, in units of its sign's spread

Cases = tuple[NDArray[np.float64], NDArray[np.bool_]]  # each answer's signs, and if it is right


def cases(paths: list[Path]) -> Cases:
    signs, right = [], []
    for folder, questions in zip(paths[::2], paths[1::2], strict=True):
        bundle = Bundle(folder)
        guide, grammar = Guide(bundle), grammar_of(bundle.manifest.language)
        for question in read_questions(questions):
            answer = guide.ask(question.text)
            if not answer.declined and answer.evidence.finding:
                found = signs_of(answer.evidence.finding, guide.pipeline)
                signs.append([found[name] for name in WEIGHTS])
                right.append(mark(question, answer, grammar) == Mark.RIGHT)
    return np.array(signs), np.array(right)


def chances(signs: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    return 1 / (1 + np.exp(-signs @ weights))


def fitted(signs: NDArray[np.float64], right: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Logistic regression, by Newton's method."""
    weights, penalty = np.zeros(len(WEIGHTS)), _PENALTY * np.diag(signs.var(0))
    for _ in range(12):
        chance = chances(signs, weights)
        curvature = (signs.T * (chance * (1 - chance))) @ signs + penalty
        weights += np.linalg.solve(curvature, signs.T @ (right - chance) - penalty @ weights)
    return weights.round(2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--fit", "--test"):
        parser.add_argument(name, nargs="+", type=Path, required=True)
    arguments = parser.parse_args()
    sets = cases(arguments.fit), cases(arguments.test)
    weights = fitted(*sets[0])
    print(dict(zip(WEIGHTS, weights.tolist(), strict=True)))
    print("Threshold, and the shares of wrong and right answers under it: fitted, then tested")
    for threshold in np.arange(0.6, 0.85, 0.01):
        under = [
            np.mean(chances(signs[which], weights) < threshold)
            for signs, right in sets
            for which in (~right, right)
        ]
        print(*(f"{figure:.2f}" for figure in (threshold, *under)))


if __name__ == "__main__":
    main()
