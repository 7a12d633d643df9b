"""Fits the routers, and scores them on utterances that they did not see.

    python training/router.py

Emergencies, commands, small talk and controls come from `utterances/`. Questions and follow-ups
also come from the invented manuals.
"""

import random
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
import torch
from corpus import HELD_OUT, language_of, list_manuals, read_annotations
from safetensors.numpy import load_file, save

from jumpseat.bundle.index import VECTOR_UNIT, to_fixed_point
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.dialogue import router
from jumpseat.guide.dialogue.router import Route, Router, extract_features, normalize_utterance
from jumpseat.models.defaults import default_embedder
from jumpseat.models.source import as_gguf

FOLDER = Path(__file__).with_name("utterances")
_FROM_MANUALS = {Route.QUESTION: 9000, Route.HOW_TO: 1500, Route.FOLLOW_UP: 2500}
_WORD_PENALTY, _EMBEDDING_PENALTY = 0.15, 0.012
_DOUBTFUL = 0.7
_SHORT = 3  # words of an utterance that is known by heart, even if it is in the data only once
_WRITTEN_WEIGHT, _DOCUMENTED_WEIGHT = 2.0, 12.0  # beside 1 for a question about a manual
_GROUPS = {
    "emergency": router.EMERGENCIES,
    "question": router.QUESTIONS,
    "vague": router.VAGUE,
    "command": (Route.COMMAND,),
    "small talk": router.SMALL_TALK,
    "control": router.CONTROLS,
}

Utterance = tuple[str, Route]


def read_utterances(pattern: str) -> list[Utterance]:
    found = []
    for path in sorted(FOLDER.glob(pattern)):
        for line in filter(None, map(str.strip, path.read_text("utf-8").splitlines())):
            if line.startswith("# "):
                route = Route(line[2:])
            else:
                found.append((line, route))
    return found


def sample_questions(names: list[str]) -> list[Utterance]:
    rows = [row for name in names for row in read_annotations(name)]
    keys = {
        Route.QUESTION: ("questions", "unanswerable"),
        Route.HOW_TO: ("procedure_questions",),
        Route.FOLLOW_UP: ("follow_ups", "procedure_follow_ups", "unanswerable_follow_ups"),
    }
    found = []
    for route, count in _FROM_MANUALS.items():
        asked = [each for row in rows for key in keys[route] for each in row.get(key, ())]
        texts = [each if isinstance(each, str) else each[-1] for each in asked]
        found += [(text, route) for text in random.Random(0).sample(texts, min(count, len(texts)))]
    return found


def embed(embedder: Embedder, texts: list[str]) -> np.ndarray:
    return np.stack([embed_one(embedder, text) for text in texts])


@cache
def embed_one(embedder: Embedder, text: str) -> np.ndarray:
    return to_fixed_point(embedder.embed(normalize_utterance(text)))


def fit(
    utterances: list[Utterance], embedder: Embedder, weights: list[float]
) -> dict[str, np.ndarray]:
    texts, routes = zip(*utterances, strict=True)
    features = list(map(extract_features, texts))
    counts = Counter(name for own in features for name in own)
    short = {name for name in counts if name.startswith("whole=") and name.count(" ") < _SHORT}
    names = sorted(short | {name for name, count in counts.items() if count > 2})
    rows = {name: row for row, name in enumerate(names)}
    bags = [sorted(rows[name] for name in own if name in rows) for own in features]
    flat = torch.tensor([row for bag in bags for row in bag])
    offsets = torch.tensor(np.cumsum([0, *map(len, bags[:-1])]))
    vectors = torch.tensor(embed(embedder, list(texts)) / VECTOR_UNIT, dtype=torch.float32)
    targets = torch.tensor([list(Route).index(route) for route in routes])
    words = torch.zeros(len(names), len(Route), requires_grad=True)
    embedding = torch.zeros(vectors.shape[1], len(Route), requires_grad=True)
    optimizer = torch.optim.LBFGS(
        [words, embedding], max_iter=250, history_size=12, line_search_fn="strong_wolfe"
    )

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        logits = torch.nn.functional.embedding_bag(flat, words, offsets, mode="sum")
        errors = torch.nn.functional.cross_entropy(
            logits + 4 * vectors @ embedding, targets, reduction="none"
        )
        loss = errors @ torch.tensor(weights) + _WORD_PENALTY * words.square().sum()
        loss = loss + 16 * _EMBEDDING_PENALTY * embedding.square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    arrays = {"weights": words, "embedding": 4 * embedding}
    stored = {
        n: (a * router.WEIGHT_UNIT).round().detach().numpy().astype(np.int16)
        for n, a in arrays.items()
    }
    return stored | {"features": np.frombuffer("\n".join(names).encode(), np.uint8)}


def report(name: str, utterances: list[Utterance], fitted: Router, embedder: Embedder) -> None:
    vectors = embed(embedder, [text for text, _ in utterances])
    pairs = [
        (route, fitted.classify(text, v).route)
        for (text, route), v in zip(utterances, vectors, strict=True)
    ]
    shares = []
    for group, routes in _GROUPS.items():
        if own := [(true, found) for true, found in pairs if true in routes]:
            right = sum(
                found == true if group == "control" else found in routes for true, found in own
            )
            shares.append(f"{group} {right / len(own):.3f} of {len(own)}")
    alarms = [found in router.EMERGENCIES for true, found in pairs if true in router.QUESTIONS]
    print(f"{name}: {', '.join(shares)}; questions taken for emergencies {np.mean(alarms):.3f}")


def train(languages: tuple[str, ...]) -> None:
    embedder = Embedder(as_gguf(default_embedder(languages[0]), "q8_0"))
    names = [n for n in list_manuals() if language_of(n) in languages and n not in HELD_OUT]
    # The multilingual embedder carries what it learns in English over to the other languages.
    written = [each for code in {*languages, "en"} for each in read_utterances(f"{code}-*.txt")]
    written.sort()
    # The manuals' writers did not avoid orders, such as "open the boot", or a driver's alarm.
    first = Router(fit(written, embedder, [1.0] * len(written)))
    asked = sample_questions(names)
    vectors = embed(embedder, [text for text, _ in asked])
    asked = [
        (text, route)
        for (text, route), vector in zip(asked, vectors, strict=True)
        if first.classify(text, vector).chance_of(Route.COMMAND, *router.EMERGENCIES) < _DOUBTFUL
    ]
    documented = {each for code in languages for each in read_utterances(f"{code}-controls.txt")}
    weights = [_DOCUMENTED_WEIGHT if each in documented else _WRITTEN_WEIGHT for each in written]
    path = router.find_router(languages[0])
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(save(fit(written + asked, embedder, weights + [1.0] * len(asked))))
    for code in languages:
        report(code, read_utterances(f"test-{code}.txt"), Router(load_file(path)), embedder)
    if "en" in languages:
        report(
            "held-out manuals", sample_questions(list(HELD_OUT)), Router(load_file(path)), embedder
        )


if __name__ == "__main__":
    train(("en",))
    train(("de", "zh"))
