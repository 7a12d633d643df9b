"""Fits the sentence classifier, and scores it on sentences that it did not see.

    python training/roles.py

Those are the held-out manuals, and the last quarter of the German and the Chinese one.
"""

import json
from collections import Counter
from typing import Any

import numpy as np
from corpus import FOLDER, HELD_OUT, language_of, list_manuals, read_annotations
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from jumpseat.text.roles import WEIGHTS, Role, classify_sentence, extract_features

_PENALTY = 0.15
_OTHER_WORDS_IN_STEPS = 0.25
_SCALE = 20  # integer steps in one logit
_LEAST_KEPT = 3  # a feature whose weights are all smaller is dropped
# A missed prohibition is dangerous, and a sentence that is taken for boilerplate is never said.
_THRESHOLDS = {Role.PROHIBITION: -1.8, Role.BOILERPLATE: 1.0, Role.DEPENDENT: -2.0, Role.STEP: -0.7}

Row = dict[str, Any]


def split_rows() -> tuple[list[Row], dict[str, list[Row]]]:
    """Returns the rows to train on, and those to test on by language."""
    train, test = [], dict[str, list[Row]]()
    for name in list_manuals():
        rows = [row for row in read_annotations(name) if "labels" in row]
        language = language_of(name)
        cut = 0 if name in HELD_OUT else len(rows) if language == "en" else len(rows) * 3 // 4
        train += rows[:cut]
        test.setdefault(language, []).extend(rows[cut:])
    for path in sorted(FOLDER.with_name("sentences").glob("*.jsonl")):
        rows = list(map(json.loads, path.read_text("utf-8").splitlines()))
        (test.setdefault(path.stem, []) if path.stem.startswith("test") else train).extend(rows)
    return train, test


def describe(row: Row) -> tuple[str, str, str]:
    return row["text"], row.get("kind", "text"), row.get("section", "")


def fit_logistic(inputs: csr_matrix, targets: np.ndarray) -> np.ndarray:
    """Returns the weights, with the bias last."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ weights[:-1] + weights[-1]
        errors = expit(logits) - targets
        value = (np.logaddexp(0, logits) - targets * logits).sum()
        gradient = np.append(inputs.T @ errors + _PENALTY * weights[:-1], errors.sum())
        return value + _PENALTY / 2 * weights[:-1] @ weights[:-1], gradient

    return minimize(loss, np.zeros(inputs.shape[1] + 1), jac=True, method="L-BFGS-B").x


def fit(rows: list[Row]) -> dict[str, Any]:
    features = [extract_features(*describe(row)) for row in rows]
    counts = Counter(name for own in features for name in own)
    names = sorted(name for name, count in counts.items() if count > 1)
    columns = {name: at for at, name in enumerate(names)}
    cells = [(at, columns[n]) for at, own in enumerate(features) for n in own if n in columns]
    inputs = csr_matrix((np.ones(len(cells)), tuple(zip(*cells, strict=True))))
    fitted = []
    for role in Role:
        targets = np.array([role in row["labels"] for row in rows], float)
        # Scaling each feature by how one-sided it is lets rare, telling phrases count (NBSVM).
        shares = [
            (inputs.T @ side + 1) / (inputs.T @ side + 1).sum() for side in (targets, 1 - targets)
        ]
        ratios = 0.5 * np.abs(np.log(shares[0] / shares[1])) + 0.2
        if role is Role.STEP:  # an order shows in how a clause opens, however long the rest is
            ratios *= np.array([1 if "=" in name else _OTHER_WORDS_IN_STEPS for name in names])
        weights = fit_logistic(inputs.multiply(ratios).tocsr(), targets)
        fitted.append(np.append(weights[:-1] * ratios, weights[-1] - _THRESHOLDS.get(role, 0)))
    *table, biases = np.rint(np.array(fitted).T * _SCALE).astype(int).tolist()
    kept = {
        n: row for n, row in zip(names, table, strict=True) if max(map(abs, row)) >= _LEAST_KEPT
    }
    return {"biases": biases, "weights": kept}


def report(name: str, rows: list[Row]) -> None:
    found = [classify_sentence(*describe(row)) for row in rows]
    for role in Role:
        pairs = [(role in own, role in row["labels"]) for own, row in zip(found, rows, strict=True)]
        both, said, true = sum(map(all, pairs)), *map(sum, zip(*pairs, strict=True))
        if true:
            precision = both / max(said, 1)
            print(f"{name} {role}: recall {both / true:.3f} of {true}, precision {precision:.3f}")


if __name__ == "__main__":
    train, tests = split_rows()
    WEIGHTS.write_text(json.dumps(fit(train), ensure_ascii=False, separators=(",", ":")), "utf-8")
    for name, rows in tests.items():
        report(name, rows)
