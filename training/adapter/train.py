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
from jumpseat.studio.tuning.adapters import STARTING, write_adapter
from jumpseat.studio.tuning.collate import batches, lesson
from jumpseat.studio.tuning.training import train

Triple = tuple[str, str, str]  # passage, question, answer

FROM_SQUAD, FROM_CLINC = 16, 12  # answers, with half as many refusals; and refusals


def written() -> Iterator[Triple]:
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for group in path.read_text("utf-8").strip().split("\n\n"):
            passage, *lines = group.splitlines()
            for question, answer in (line.split(" => ") for line in lines):
                yield passage, question, "" if answer == "-" else answer


def squad(path: Path) -> Iterator[Triple]:
    """From paragraphs that open with two short sentences; the answer is the one with the span."""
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
    chance, own, found = random.Random(0), list(written()), list(squad(squad_file))
    public = chance.sample([triple for triple in found if triple[2]], FROM_SQUAD)
    public += chance.sample([triple for triple in found if not triple[2]], FROM_SQUAD // 2)
    requests = map(json.loads, clinc_file.read_text("utf-8").splitlines())
    strays = chance.sample([row["text"] for row in requests if not row["automotive"]], FROM_CLINC)
    public += [(chance.choice(own)[0], text, "") for text in strays]

    model = as_gguf(LANGUAGE_MODEL, "q4_0")
    prompt = Prompt(Model(model))
    lessons = [lesson(prompt, *triple) for triple in own]
    lessons += [lesson(prompt, *triple, asks=False) for triple in public]
    print(f"{len(lessons)} examples, {sum(len(one.ids) for one in lessons)} tokens", flush=True)
    steps = batches(lessons, 0)
    trained = train(
        model, {}, steps, checkpoint, 0, default_threads(), lambda *done: print(*done, flush=True)
    )
    write_adapter(STARTING, GgufFile(model), trained.updates)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
