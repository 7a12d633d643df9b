"""Fits `guide/retrieval/weights.py`, and shows what each part of the ranking is worth.

    python training/weights.py --fit BUNDLE QUESTIONS ... --test BUNDLE QUESTIONS ...

QUESTIONS are as for `jumpseat eval`. Those after --test are only scored.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import torch

from jumpseat.bundle.index import Index
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage, read_passages
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Answer
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.retrieval.retriever import Finder, Finding
from jumpseat.guide.retrieval.search import Search
from jumpseat.guide.retrieval.weights import Weights, weights_for
from jumpseat.models.defaults import default_reranker
from jumpseat.models.source import as_gguf
from jumpseat.studio.evaluation.questions import Question, read_questions
from jumpseat.studio.evaluation.scoring import Mark, mark
from jumpseat.text.languages.grammar import grammar_of

_DECLINED = 0.92  # the share of unanswerable questions at which the threshold is put
_PENALTY = 1.0  # on the square of each weight, in units of its sign's spread


@dataclass(frozen=True)
class Case:
    finder: Finder
    question: Question

    def find(self, weights: Weights) -> Finding:
        return replace(self.finder, weights=weights).find(self.question.text)

    def is_right(self, *passages: Passage) -> bool:
        answer = Answer("", " ".join(passage.quote for passage in passages), declined=False)
        return mark(self.question, answer, grammar_of(self.finder.search.language)) == Mark.RIGHT


def fitted(cases: list[Case], weights: Weights) -> Weights:
    """The choice that makes right passages likeliest, and then the trust in that choice."""
    names, groups = list(weights.choice), []
    for case in cases:
        candidates = case.find(replace(weights, rivals=0)).candidates
        right = torch.tensor([case.is_right(candidate.passage) for candidate in candidates])
        if right.any():
            groups.append((_table([c.signs for c in candidates], names), right))
    spread = torch.cat([signs for signs, _ in groups]).std(0)

    def surprise(w: torch.Tensor) -> torch.Tensor:
        return -sum((signs @ w).log_softmax(0)[right].logsumexp(0) for signs, right in groups)

    weights = replace(weights, choice=_least(surprise, names, spread))

    # A wrong answer to an answerable question says nothing of where the threshold belongs.
    findings = [(case, case.find(weights)) for case in cases]
    kept = [
        (finding.signs, case.question.answerable)
        for case, finding in findings
        if not case.question.answerable or case.is_right(finding.candidates[0].passage)
    ]
    signs = _table([signs for signs, _ in kept], list(weights.trust))
    known = torch.tensor([answerable for _, answerable in kept])

    def loss(w: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.softplus(torch.where(known, -1, 1) * (signs @ w)).sum()

    trust = _least(loss, list(weights.trust), signs.std(0))
    threshold = (signs[~known] @ torch.tensor([*trust.values()])).quantile(_DECLINED).item()
    return replace(weights, trust=trust | {"base": round(trust["base"] - threshold, 2)})


def _table(rows: list[dict[str, float]], names: list[str]) -> torch.Tensor:
    return torch.tensor([[float(row[name]) for name in names] for row in rows])


def _least(
    loss: Callable[[torch.Tensor], torch.Tensor], names: list[str], spread: torch.Tensor
) -> dict[str, float]:
    w = torch.zeros(len(names), requires_grad=True)
    optimizer = torch.optim.LBFGS([w], max_iter=80, line_search_fn="strong_wolfe")
    scale = torch.where(spread > 0, spread, 1)

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        total = loss(w / scale) + _PENALTY * w[spread > 0].square().sum()
        total.backward()
        return total

    optimizer.step(step)
    return {name: round(x, 2) for name, x in zip(names, (w / scale).tolist(), strict=True)}


def scores(cases: list[Case], weights: Weights) -> str:
    """Right if nothing were declined, right, and declined."""
    found = [(case, case.find(weights)) for case in cases]
    known = [(case, finding) for case, finding in found if case.question.answerable]
    shares = (
        [case.is_right(finding.candidates[0].passage) for case, finding in known],
        [case.is_right(*finding.passages) for case, finding in known],
        [not finding.passages for case, finding in found if not case.question.answerable],
    )
    return " ".join(f"{sum(share) / max(len(share), 1):.3f}" for share in shares)


def ablations(fit: list[Case], test: list[Case], weights: Weights) -> Iterator[tuple[str, str]]:
    """Each part is taken out in turn, and the rest is fitted again."""

    def without(names: set[str], cases: Callable[[list[Case]], list[Case]] = list) -> str:
        choice, trust = (
            {n: w for n, w in part.items() if n not in names}
            for part in (weights.choice, weights.trust)
        )
        return scores(cases(test), fitted(cases(fit), replace(weights, choice=choice, trust=trust)))

    def unadapted(cases: list[Case]) -> list[Case]:
        return [replace(case, finder=replace(case.finder, rerank=plain)) for case in cases]

    plain = _reranker(as_gguf(default_reranker(fit[0].finder.search.language), "q8_0"))
    yield "the adapter", without(set(), unadapted)
    with patch(
        "jumpseat.guide.retrieval.retriever.in_manuals_words", lambda question, uses: question
    ):
        yield "everyday words", without(set())
    models = {"base", "relevance", "nearness", "passage_cosine", "passage_words"}
    yield "the other signs for a passage", without(set(weights.choice) - models)
    yield "lacking words", without(set(weights.trust) - models)


@cache
def _reranker(path: Path) -> Callable[[str, str], float]:
    return cache(Reranker(path).score)


def _cases(folder: Path, questions: Path) -> list[Case]:
    bundle = Bundle(folder)
    language, index = bundle.manifest.language, Index.read(bundle.path(Part.INDEX))
    passages = read_passages(bundle.path(Part.PASSAGES))
    search = Search(passages, index, Embedder(bundle.path(Part.EMBEDDER)), language)
    weights = weights_for(language, index.of_passages)
    finder = Finder(search, _reranker(bundle.path(Part.RERANKER)), weights, Equipment())
    return [Case(finder, question) for question in read_questions(questions)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--fit", "--test"):
        parser.add_argument(flag, nargs="+", type=Path, required=True)
    fit, test = (
        [case for pair in zip(paths[::2], paths[1::2], strict=True) for case in _cases(*pair)]
        for paths in vars(parser.parse_args()).values()
    )
    print(best := fitted(fit, fit[0].finder.weights))
    print(f"Right with none declined, right, declined: {scores(test, best)}")
    for part, figures in ablations(fit, test, best):
        print(f"Without {part}: {figures}")
