"""Trains the embedder to find the unit that answers a question.

    python training/embedder.py FOLDER [--base MODEL] [--epochs N] [--share OF_THE_MANUALS]

A batch is a few runs of neighbouring units with all their questions, so each unit is encoded once
for several questions, and its neighbours are its hard negatives. The rest of the manual is there
too, as the vectors that it had when it was last encoded.
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch
from batches import Optimizer, run_sorted
from corpus import HELD_OUT, PracticeManual, list_training_manuals, load_manual
from transformers import AutoModel, AutoTokenizer

from jumpseat.models.defaults import ENGLISH_EMBEDDER
from jumpseat.models.source import locate

_RUN, _RUNS_A_BATCH = 6, 6
_SCALE = 25.0  # from a cosine to a logit
_LONGEST = 128  # tokens


class TextEncoder:
    """A sentence-transformers checkpoint in torch."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        self.model = AutoModel.from_pretrained(folder, dtype=torch.float32).eval()  # no dropout
        self._pooling = (folder / "1_Pooling/config.json").read_text()
        self._takes_first = json.loads(self._pooling)["pooling_mode_cls_token"]

    def encode(self, texts: list[str]) -> torch.Tensor:
        def forward(batch: dict[str, torch.Tensor]) -> torch.Tensor:
            states = self.model(**batch).last_hidden_state
            pooled = (states * batch["attention_mask"][..., None]).sum(1)
            return torch.nn.functional.normalize(states[:, 0] if self._takes_first else pooled)

        rows = [dict(self.tokenizer(text, truncation=True, max_length=_LONGEST)) for text in texts]
        return run_sorted(forward, rows, self.tokenizer.pad_token_id)

    @torch.no_grad()
    def encode_units(self, manual: PracticeManual) -> torch.Tensor:
        return self.encode([unit.search_text for unit in manual.units])

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        (folder / "1_Pooling").mkdir(exist_ok=True)
        (folder / "1_Pooling/config.json").write_text(self._pooling)


def make_batches(manual: PracticeManual, rng: random.Random) -> Iterator[list[int]]:
    count, shift = len(manual.units), rng.randrange(_RUN)
    runs = [range(max(at, 0), min(at + _RUN, count)) for at in range(-shift, count, _RUN)]
    rng.shuffle(runs)
    for start in range(0, len(runs), _RUNS_A_BATCH):
        yield [at for run in runs[start : start + _RUNS_A_BATCH] for at in run]


def train(encoder: TextEncoder, manuals: list[PracticeManual], epochs: int, rate: float) -> None:
    rng = random.Random(0)
    by_unit = defaultdict(list)
    for manual in manuals:
        for example in manual.examples:
            by_unit[manual.name, example.unit].append(example)
    plans = [[(m, batch) for m in manuals for batch in make_batches(m, rng)] for _ in range(epochs)]
    optimizer, step = Optimizer(encoder.model, rate, sum(map(len, plans))), 0
    remembered = {manual.name: encoder.encode_units(manual) for manual in manuals}
    for epoch, plan in enumerate(plans, 1):
        rng.shuffle(plan)
        for manual, batch in plan:
            step += 1
            if not (examples := [each for at in batch for each in by_unit[manual.name, at]]):
                continue
            fresh = encoder.encode([manual.units[at].search_text for at in batch])
            queries = encoder.encode([example.query for example in examples])
            # Old vectors could be told from fresh ones by their age, so they only pick rivals.
            with torch.no_grad():
                cosines = queries @ remembered[manual.name].T
                cosines[:, batch] = -1
                rivals = cosines.argmax(1).unique()[torch.randperm(len(cosines.argmax(1).unique()))]
                rivals = rivals[: len(batch) * 2 // 3].tolist()
            units = batch + rivals
            vectors = torch.cat(
                [fresh, encoder.encode([manual.units[n].search_text for n in rivals])]
            )
            remembered[manual.name][units] = vectors.detach()
            logits = _SCALE * queries @ vectors.T
            hidden = [[n != e.unit and n in e.also_right for n in units] for e in examples]
            targets = torch.tensor([units.index(example.unit) for example in examples])
            loss = torch.nn.functional.cross_entropy(logits - 1e4 * torch.tensor(hidden), targets)
            optimizer.step(loss, step - 1)
        print(f"epoch {epoch}: {evaluate(encoder)}", flush=True)


@torch.no_grad()
def evaluate(encoder: TextEncoder) -> dict[str, float]:
    """Returns the share of held-out questions with a right unit among the nearest 1 and 16."""
    ranks = []
    for manual in map(load_manual, HELD_OUT):
        examples = [example for example in manual.examples if example.unit is not None]
        cosines = encoder.encode([each.query for each in examples]) @ encoder.encode_units(manual).T
        for example, row in zip(examples, cosines, strict=True):
            ranks.append(int((row > row[list(example.also_right)].max()).sum()))
    return {f"top {k}": round(sum(rank < k for rank in ranks) / len(ranks), 3) for k in (1, 16)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--base", default=ENGLISH_EMBEDDER)
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--rate", type=float, default=1.5e-4)
    parser.add_argument("--share", type=float, default=1)
    options = parser.parse_args()
    torch.manual_seed(0)
    names = list_training_manuals()
    names = random.Random(0).sample(names, round(options.share * len(names)))
    trained = TextEncoder(locate(options.base))
    print(f"untrained: {evaluate(trained)}", flush=True)
    train(trained, list(map(load_manual, names)), options.epochs, options.rate)
    trained.save(options.folder)
