"""Trains the reranker to pick the answering unit from what search finds, or none of them.

    python training/reranker.py FOLDER [--embedder MODEL] [--base MODEL] [--lists N]

The loss is listwise. Each list holds the right unit, if there is one, some of search's best
mistakes, and a fixed logit for "none of these". A run that is stopped goes on from its checkpoint.
"""

import argparse
import random
import time
from dataclasses import dataclass, replace
from pathlib import Path

import bm25s
import torch
from batches import Optimizer, run_sorted
from corpus import HELD_OUT, Example, PracticeManual, list_training_manuals, load_manual
from embedder import TextEncoder
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from jumpseat.models.defaults import ENGLISH_EMBEDDER, ENGLISH_RERANKER
from jumpseat.models.source import locate
from jumpseat.text.analyzer import search_words

_POOL, _NEGATIVES = 20, 4
_LISTS_A_STEP = 12
_LONGEST = 144  # tokens
_NONE = 0.0  # the logit of "none of these"
_SHARE_WITH_STALE_TURN = 0.08  # so that an earlier question on another subject is ignored
_STEPS_A_CHECKPOINT = 300


@dataclass(frozen=True)
class RankingList:
    """An example with search's best units for it."""

    manual: PracticeManual
    example: Example
    found: list[int]


@torch.no_grad()
def search(encoder: TextEncoder, manual: PracticeManual, rng: random.Random) -> list[RankingList]:
    examples = [
        replace(example, earlier=(rng.choice(manual.examples).question,))
        if not example.earlier and rng.random() < _SHARE_WITH_STALE_TURN
        else example
        for example in manual.examples
    ]
    scores = encoder.encode([each.query for each in examples]) @ encoder.encode_units(manual).T
    bm25 = bm25s.BM25(k1=1.2, b=0.6)
    bm25.index([search_words(unit.search_text) for unit in manual.units], show_progress=False)
    for row, example in zip(scores, examples, strict=True):
        row += torch.tensor(bm25.get_scores(search_words(example.query) or ["the"])) / 50
    best = scores.topk(_POOL).indices.tolist()
    return [RankingList(manual, *row) for row in zip(examples, best, strict=True)]


class CrossEncoder:
    """A sequence classifier with one output, in torch."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModelForSequenceClassification.from_pretrained(folder).eval()

    def score(self, lists: list[RankingList]) -> list[torch.Tensor]:
        queries, texts = zip(
            *((x.example.query, x.manual.units[n].search_text) for x in lists for n in x.found),
            strict=True,
        )
        batch = self.tokenizer(list(queries), list(texts), truncation=True, max_length=_LONGEST)
        rows = [dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)]
        logits = run_sorted(lambda inputs: self.model(**inputs).logits[:, 0], rows)
        return list(logits.split([len(each.found) for each in lists]))


def sample_list(full: RankingList, rng: random.Random) -> RankingList:
    """Returns the right unit first, and then mistakes, the better ones more often."""
    example, units = full.example, full.manual.units
    right = [] if example.unit is None else [example.unit]
    said = {units[n].sentence.text for n in right if not units[n].steps}
    wrong = [
        n
        for n in full.found
        if n not in example.also_right and (units[n].steps or units[n].sentence.text not in said)
    ]
    drawn = sorted(range(len(wrong)), key=lambda rank: rng.expovariate(1 / (rank + 1.5)))
    count = _NEGATIVES if right else _NEGATIVES - 1
    return replace(full, found=right + [wrong[rank] for rank in drawn[:count]])


def train(
    reranker: CrossEncoder,
    lists: list[RankingList],
    tests: list[RankingList],
    options: argparse.Namespace,
) -> None:
    rng = random.Random(options.seed)
    epochs = (rng.sample(lists, len(lists)) for _ in range(options.lists // len(lists) + 1))
    stream = [sample_list(each, rng) for epoch in epochs for each in epoch][: options.lists]
    steps, checkpoint = len(stream) // _LISTS_A_STEP, options.folder / "checkpoint.pt"
    optimizer, first = Optimizer(reranker.model, options.rate, steps), 0
    if checkpoint.exists():
        first, weights, moments = torch.load(checkpoint)
        reranker.model.load_state_dict(weights)
        optimizer.adam.load_state_dict(moments)
    for step in range(first, steps):
        batch = stream[step * _LISTS_A_STEP : (step + 1) * _LISTS_A_STEP]
        losses = [
            -torch.cat([logits, torch.tensor([_NONE])]).log_softmax(0)[
                -1 if each.example.unit is None else 0
            ]
            for each, logits in zip(batch, reranker.score(batch), strict=True)
        ]
        optimizer.step(torch.stack(losses).mean(), step)
        if (step + 1) % _STEPS_A_CHECKPOINT == 0 or step + 1 == steps:
            reranker.model.save_pretrained(options.folder)
            reranker.tokenizer.save_pretrained(options.folder)
            state = step + 1, reranker.model.state_dict(), optimizer.adam.state_dict()
            torch.save(state, partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            print(
                time.strftime("%X"),
                f"{step + 1}/{steps}: {evaluate(reranker, tests):.3f}",
                flush=True,
            )


@torch.no_grad()
def evaluate(reranker: CrossEncoder, lists: list[RankingList]) -> float:
    """Returns the share of questions for which the reranker alone picks a right unit."""
    picks = (
        each.found[int(logits.argmax())]
        for each, logits in zip(lists, reranker.score(lists), strict=True)
    )
    return sum(n in each.example.also_right for n, each in zip(picks, lists, strict=True)) / len(
        lists
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--embedder", default=ENGLISH_EMBEDDER, help="finds the negatives")
    parser.add_argument("--base", default=ENGLISH_RERANKER)
    parser.add_argument("--lists", type=int, default=14_400, help="how many to train on")
    parser.add_argument("--rate", type=float, default=8e-5)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    finder, seeded = TextEncoder(locate(arguments.embedder)), random.Random(0)
    held_out = [x for name in HELD_OUT for x in search(finder, load_manual(name), seeded)]
    held_out = seeded.sample([x for x in held_out if x.example.unit is not None], 400)
    held_out = [replace(each, found=each.found[:8]) for each in held_out]
    practice = [
        x for name in list_training_manuals() for x in search(finder, load_manual(name), seeded)
    ]
    trained = CrossEncoder(locate(arguments.base))
    print(f"untrained: {evaluate(trained, held_out):.3f}", flush=True)
    train(trained, practice, held_out, arguments)
