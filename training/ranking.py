"""Fits the ranking parameters of a bundle's search embedder and reranker, on held-out manuals.

    python training/ranking.py BUNDLE TABLE [--questions N]

BUNDLE is any bundle with those models, and TABLE is the file to update in `bundle/rankings/`. Its
thresholds and its settings for search stay.
"""

import argparse
import random
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import torch
from corpus import HELD_OUT, Example, language_of, list_manuals, load_manual

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.ranking import RankingParameters
from jumpseat.bundle.units.unit import Unit
from jumpseat.engine.cpus import default_threads
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.guide.dialogue.router import Route
from jumpseat.guide.pipeline import Pipeline
from jumpseat.guide.retrieval import ranking
from jumpseat.guide.retrieval.query import Query
from jumpseat.guide.retrieval.retriever import Retriever
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.guide.vehicle.equipment import Equipment
from jumpseat.progress import ignore_progress
from jumpseat.studio.build.indexing import make_index

_FEATURES = ["reranker", "cosine", "bm25", "procedure", "procedure_wanted", "section_under_way"]


@dataclass(frozen=True)
class Case:
    """A question with its candidates, and the units that would be right."""

    query: Query
    found: list[tuple[Unit, dict[str, float]]]
    right: list[Unit]  # the best first; none if the manual has no answer
    language: str


def collect(bundle: Bundle, name: str, start: RankingParameters, count: int) -> list[Case]:
    manual, language = load_manual(name), language_of(name)
    examples, units = random.Random(0).sample(manual.examples, len(manual.examples)), manual.units
    embedder = bundle.path(
        Part.SEARCH_EMBEDDER if bundle.has(Part.SEARCH_EMBEDDER) else Part.EMBEDDER
    )
    index = make_index(units, embedder, language, default_threads(), ignore_progress(""))
    search = HybridSearch(units, index, Embedder(embedder), language, start.bm25_per_cosine)
    retriever = Retriever(
        search, cache(Reranker(bundle.path(Part.RERANKER)).score), start, Equipment()
    )
    pipeline = Pipeline(bundle, None, None, ())

    def make_case(example: Example) -> Case:
        section = (
            search.find_hits(" ".join(example.earlier), 1)[0].unit.section
            if example.earlier
            else None
        )
        wants = pipeline.route(example.question).chance_of(Route.HOW_TO)
        query = Query(example.question, example.earlier, section, wants)
        right = sorted(example.also_right, key=lambda number: number != example.unit)
        return Case(query, retriever.score_units(query), [units[n] for n in right], language)

    return list(map(make_case, examples[:count]))


def minimize(loss: Callable[[torch.Tensor], torch.Tensor], size: int) -> list[float]:
    weights = torch.zeros(size, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def closure() -> torch.Tensor:
        optimizer.zero_grad()
        (value := loss(weights) + 0.01 * weights.square().sum()).backward()
        return value

    optimizer.step(closure)
    return [round(weight, 3) for weight in weights.tolist()]


def fit_choice(cases: list[Case], names: list[str]) -> tuple[dict[str, float], float]:
    """Fits the softmax. Where search missed every right unit, "none of these" is the right pick."""
    width = max(len(case.found) for case in cases)
    inputs = torch.zeros(len(cases), width + 1, len(names) + 1, dtype=torch.float64)
    offsets = torch.full((len(cases), width + 1), -1e4, dtype=torch.float64)
    right = torch.zeros(len(cases), width + 1, dtype=torch.bool)
    inputs[:, -1, -1], offsets[:, -1] = 1, 0
    for row, case in enumerate(cases):
        for at, (unit, features) in enumerate(case.found):
            inputs[row, at, :-1] = torch.tensor([float(features[name]) for name in names])
            offsets[row, at] = 0
            right[row, at] = any(unit is each for each in case.right)
    right[:, -1] = ~right.any(1)

    def loss(weights: torch.Tensor) -> torch.Tensor:
        shares = (inputs @ weights + offsets).log_softmax(1)
        return -shares.masked_fill(~right, -1e4).logsumexp(1).sum()

    *weights, none = minimize(loss, len(names) + 1)
    return dict(zip(names, weights, strict=True)), none


def judge(case: Case, parameters: RankingParameters) -> tuple[dict[str, float], bool]:
    """Returns the confidence's features, and whether what is said holds the answering sentence."""
    candidates = ranking.rank_candidates(case.found, parameters)
    chosen = ranking.select_units(candidates, case.query.text, case.language)
    is_right = bool(case.right) and ranking.is_said(case.right[0], chosen)
    return ranking.describe_choice(candidates, chosen), is_right


def fit_confidence(cases: list[Case], parameters: RankingParameters) -> dict[str, float]:
    rows, right = zip(*(judge(case, parameters) for case in cases), strict=True)
    inputs = torch.tensor([list(row.values()) for row in rows], dtype=torch.float64)
    loss = torch.nn.BCEWithLogitsLoss(reduction="sum")
    weights = minimize(lambda w: loss(inputs @ w, torch.tensor(right).double()), len(rows[0]))
    return dict(zip(rows[0], weights, strict=True))


def report(cases: list[Case], parameters: RankingParameters) -> None:
    judged = [(case, *judge(case, parameters)) for case in cases]
    rows = [
        (
            bool(case.right),
            right,
            ranking.may_answer(features, parameters),
        )
        for case, features, right in judged
    ]
    known = [(right, said) for answerable, right, said in rows if answerable]
    shares = {
        "right, never declining": [right for right, _ in known],
        "right": [right and said for right, said in known],
        "wrong": [said and not right for right, said in known],
        "declined": [not said for answerable, _, said in rows if not answerable],
    }
    print({key: round(statistics.fmean(values), 3) for key, values in shares.items()})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=lambda name: Bundle(Path(name)))
    parser.add_argument("table", type=Path)
    parser.add_argument("--questions", type=int, default=400, help="for each manual")
    options = parser.parse_args()
    table, english = RankingParameters.read(options.table), options.bundle.manifest.language == "en"
    manuals = HELD_OUT if english else [n for n in list_manuals() if language_of(n) != "en"]
    asked = [x for name in manuals for x in collect(options.bundle, name, table, options.questions)]
    fitted, none = fit_choice(asked, _FEATURES)
    table = replace(table, weights=fitted, none=none)
    table = replace(table, confidence=fit_confidence(asked, table))
    table.write(options.table)
    report(asked, table)
