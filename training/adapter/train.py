"""Trains the starting adapter, src/jumpseat/studio/tuning/starting.gguf. It resumes after a kill.

    python training/adapter/train.py SQUAD2.json CLINC150.jsonl CHECKPOINT

The examples beside this file are model-written, about invented products. A blank line ends a
passage's group, each question has its answer after " => ", and "-" is a refusal. SQuAD 2.0
(Rajpurkar, Jia and Liang; CC BY-SA 4.0) adds sentences to pick and questions to refuse, and
CLINC150 (Larson and others; CC BY 3.0) adds requests that no manual answers.
"""

import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from jumpseat.engine.cpus import default_threads
from jumpseat.engine.model import Model
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.generation.prompt import Prompt
from jumpseat.models.defaults import LANGUAGE_MODEL
from jumpseat.models.source import as_gguf
from jumpseat.studio.tuning.adapters import STARTING_ADAPTER, write_adapter
from jumpseat.studio.tuning.collate import encode_example, make_batches
from jumpseat.studio.tuning.training import train

Triple = tuple[str, str, str]  # passage, question, answer

FROM_SQUAD, FROM_CLINC = 16, 12  # SQuAD answers (plus half as many refusals); CLINC refusals


def read_examples() -> Iterator[Triple]:
    """Yields the model-written examples beside this file."""
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for group in path.read_text("utf-8").strip().split("\n\n"):
            passage, *lines = group.splitlines()
            for question, answer in (line.split(" => ") for line in lines):
                yield passage, question, "" if answer == "-" else answer


def read_squad(path: Path) -> Iterator[Triple]:
    """Yields examples from the paragraphs that open with two short sentences.

    The answer is the sentence that contains the answer span.
    """
    for article in json.loads(path.read_text("utf-8"))["data"]:
        for paragraph in article["paragraphs"]:
            two = re.split(r"(?<=[a-z]{3}\.) (?=[A-Z])", paragraph["context"])[:2]
            if len(two) < 2 or max(len(sentence.split()) for sentence in two) > 22:
                continue
            passage = f"{article['title'].replace('_', ' ')}: {' '.join(two)}"
            for asked in paragraph["qas"]:
                if asked["is_impossible"]:
                    yield passage, asked["question"], ""
                elif (start := asked["answers"][0]["answer_start"]) < len(" ".join(two)):
                    yield passage, asked["question"], two[start > len(two[0])]


def main(squad_file: Path, clinc_file: Path, checkpoint: Path) -> None:
    rng, own, found = random.Random(0), list(read_examples()), list(read_squad(squad_file))
    public = rng.sample([triple for triple in found if triple[2]], FROM_SQUAD)
    public += rng.sample([triple for triple in found if not triple[2]], FROM_SQUAD // 2)
    requests = map(json.loads, clinc_file.read_text("utf-8").splitlines())
    off_topic = rng.sample([row["text"] for row in requests if not row["automotive"]], FROM_CLINC)
    public += [(rng.choice(own)[0], text, "") for text in off_topic]

    model = as_gguf(LANGUAGE_MODEL, "q4_0")
    prompt = Prompt(Model(model))
    examples = [encode_example(prompt, *triple) for triple in own]
    examples += [encode_example(prompt, *triple, asks=False) for triple in public]
    print(f"{len(examples)} examples, {sum(len(one.ids) for one in examples)} tokens", flush=True)
    steps = make_batches(examples, 0)
    trained = train(
        model, {}, steps, checkpoint, 0, default_threads(), lambda *done: print(*done, flush=True)
    )
    write_adapter(STARTING_ADAPTER, GgufFile(model), trained.updates)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
