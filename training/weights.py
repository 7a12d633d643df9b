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

from jumpseat.bundle.index import SearchIndex
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage, read_passages
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.answer import Answer
from jumpseat.guide.equipment import Equipment
from jumpseat.guide.retrieval.retriever import RetrievalResult, Retriever
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.guide.retrieval.weights import RankingWeights, weights_for
from jumpseat.models.defaults import default_reranker
from jumpseat.models.source import as_gguf
from jumpseat.studio.evaluation.questions import EvalQuestion, read_questions
from jumpseat.studio.evaluation.scoring import Grade, grade_answer
from jumpseat.text.languages.grammar import grammar_of

_TARGET_DECLINED = 0.92  # the share of unanswerable questions that the threshold is set to decline
_PENALTY = 1.0  # on the square of each weight, in units of its feature's spread


@dataclass(frozen=True)
class LabelledQuestion:
    """A question with its expected answer, and the retriever for its manual."""

    retriever: Retriever
    question: EvalQuestion

    def retrieve(self, weights: RankingWeights) -> RetrievalResult:
        return replace(self.retriever, weights=weights).retrieve(self.question.text)

    def is_right(self, *passages: Passage) -> bool:
        answer = Answer("", " ".join(passage.quote for passage in passages), declined=False)
        return (
            grade_answer(self.question, answer, grammar_of(self.retriever.search.language))
            == Grade.RIGHT
        )


def fit_weights(cases: list[LabelledQuestion], weights: RankingWeights) -> RankingWeights:
    """Fits the ranking to make right passages likeliest, and then the confidence."""
    names, groups = list(weights.ranking), []
    for case in cases:
        candidates = case.retrieve(replace(weights, max_rivals=0)).candidates
        right = torch.tensor([case.is_right(candidate.passage) for candidate in candidates])
        if right.any():
            groups.append((_to_tensor([c.features for c in candidates], names), right))
    spread = torch.cat([features for features, _ in groups]).std(0)

    def ranking_loss(w: torch.Tensor) -> torch.Tensor:
        return -sum((features @ w).log_softmax(0)[right].logsumexp(0) for features, right in groups)

    weights = replace(weights, ranking=_minimize(ranking_loss, names, spread))

    # A wrong answer to an answerable question says nothing of where the threshold belongs.
    retrievals = [(case, case.retrieve(weights)) for case in cases]
    kept = [
        (retrieval.features, case.question.answerable)
        for case, retrieval in retrievals
        if not case.question.answerable or case.is_right(retrieval.candidates[0].passage)
    ]
    features = _to_tensor([features for features, _ in kept], list(weights.confidence))
    known = torch.tensor([answerable for _, answerable in kept])

    def loss(w: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.softplus(torch.where(known, -1, 1) * (features @ w)).sum()

    confidence = _minimize(loss, list(weights.confidence), features.std(0))
    threshold = (
        (features[~known] @ torch.tensor([*confidence.values()])).quantile(_TARGET_DECLINED).item()
    )
    return replace(
        weights, confidence=confidence | {"base": round(confidence["base"] - threshold, 2)}
    )


def _to_tensor(rows: list[dict[str, float]], names: list[str]) -> torch.Tensor:
    return torch.tensor([[float(row[name]) for name in names] for row in rows])


def _minimize(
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


def evaluate(cases: list[LabelledQuestion], weights: RankingWeights) -> str:
    """Returns three shares: right if nothing were declined, right, and unanswerable declined."""
    found = [(case, case.retrieve(weights)) for case in cases]
    known = [(case, retrieval) for case, retrieval in found if case.question.answerable]
    shares = (
        [case.is_right(retrieval.candidates[0].passage) for case, retrieval in known],
        [case.is_right(*retrieval.passages) for case, retrieval in known],
        [not retrieval.passages for case, retrieval in found if not case.question.answerable],
    )
    return " ".join(f"{sum(share) / max(len(share), 1):.3f}" for share in shares)


def run_ablations(
    fit: list[LabelledQuestion], test: list[LabelledQuestion], weights: RankingWeights
) -> Iterator[tuple[str, str]]:
    """Takes out each part in turn, fits the rest again, and yields the part with its scores."""

    def evaluate_without(
        names: set[str], cases: Callable[[list[LabelledQuestion]], list[LabelledQuestion]] = list
    ) -> str:
        ranking, confidence = (
            {n: w for n, w in part.items() if n not in names}
            for part in (weights.ranking, weights.confidence)
        )
        return evaluate(
            cases(test),
            fit_weights(cases(fit), replace(weights, ranking=ranking, confidence=confidence)),
        )

    def remove_adapter(cases: list[LabelledQuestion]) -> list[LabelledQuestion]:
        return [replace(case, retriever=replace(case.retriever, rerank=plain)) for case in cases]

    plain = _load_reranker(as_gguf(default_reranker(fit[0].retriever.search.language), "q8_0"))
    yield "the adapter", evaluate_without(set(), remove_adapter)
    with patch("jumpseat.guide.retrieval.retriever.expand_query", lambda question, _: question):
        yield "everyday words", evaluate_without(set())
    models = {"base", "relevance", "nearness", "passage_cosine", "passage_words"}
    yield "the other signs for a passage", evaluate_without(set(weights.ranking) - models)
    yield "lacking words", evaluate_without(set(weights.confidence) - models)


@cache
def _load_reranker(path: Path) -> Callable[[str, str], float]:
    return cache(Reranker(path).score)


def _load_cases(folder: Path, questions: Path) -> list[LabelledQuestion]:
    bundle = Bundle(folder)
    language, index = bundle.manifest.language, SearchIndex.read(bundle.path(Part.INDEX))
    passages = read_passages(bundle.path(Part.PASSAGES))
    search = HybridSearch(passages, index, Embedder(bundle.path(Part.EMBEDDER)), language)
    weights = weights_for(language, index.of_passages)
    retriever = Retriever(search, _load_reranker(bundle.path(Part.RERANKER)), weights, Equipment())
    return [LabelledQuestion(retriever, question) for question in read_questions(questions)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag in ("--fit", "--test"):
        parser.add_argument(flag, nargs="+", type=Path, required=True)
    fit, test = (
        [case for pair in zip(paths[::2], paths[1::2], strict=True) for case in _load_cases(*pair)]
        for paths in vars(parser.parse_args()).values()
    )
    print(best := fit_weights(fit, fit[0].retriever.weights))
    print(f"Right with none declined, right, declined: {evaluate(test, best)}")
    for part, figures in run_ablations(fit, test, best):
        print(f"Without {part}: {figures}")
